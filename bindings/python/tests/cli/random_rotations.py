"""Seeded random rotations for `identify`. As a script: python random_rotations.py FIRST LAST."""

import sys
import time

import ml_dtypes
import numpy as np
import posenc
from posenc._cli.dumps import Dump
from posenc._cli.estimate import NothingFits, explain

LAYOUTS = ["half", "interleaved"] * 4 + [
    f"compat_{n}" for n in ("swapped", "roll", "gather", "tiled")
]
SCALINGS = "none", "linear", "ntk", "llama3", "yarn", "yarn", "longrope", "proportional", "explicit"
DTYPES = np.float32, np.float16, ml_dtypes.bfloat16


def random_case(seed):
    """Options, an offset, and the tensors before and after, as [1, seq, heads, dim]."""
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    def between(low, high):
        """Half of the numbers are round, and half are in nobody's list."""
        value = np.exp(random.uniform(np.log(low), np.log(high)))
        return float(f"{value:.{pick(2, 9)}g}")

    dim = pick(32, 64, 64, 80, 96, 128, 128, 256)
    width = pick(dim, dim, dim, dim // 2, max(dim // 8 * 2, 16))
    scaling = pick(*SCALINGS)
    options = {"layout": pick(*LAYOUTS), "dim": dim, "rotary_dim": width, "scaling": scaling}
    options |= {"rotary_start": pick(0, 0, dim - width), "base": between(1e3, 1e7)}
    if scaling in ("linear", "ntk", "llama3", "yarn", "longrope"):
        options["factor"] = between(1.5, 40)
    if scaling in ("llama3", "yarn", "longrope"):
        options["original_length"] = pick(2048, 4096, 8192, 32768, int(between(1000, 20000)))
    if scaling == "llama3":
        options["high_frequency_factor"] = pick(4, 4, between(2, 8))
    if scaling == "yarn":
        options |= {"no_truncate": pick(False, False, True), "beta_fast": pick(32, 32, 32, 16)}
    if scaling == "longrope":
        factors = np.sort(random.uniform(1, 30, width // 2))
        options |= {"short_factors": factors, "long_factors": factors, "sequence_length": 2**21}
    if scaling == "proportional":
        options["fraction"] = pick(0.25, 0.5, 0.75)
    if scaling == "explicit":
        options |= {"base": 0, "frequencies": np.exp(random.uniform(-8, 0.5, width // 2))}
    if random.random() < 0.2:
        options["amplitude"] = between(0.5, 2)
    options["float32_angles"] = pick(False, True)
    offset = pick(0, int(between(1, 100)), int(between(100, 1e4)), int(between(1e4, 1e6)))

    shape = 1, pick(64, 256, 256), pick(1, 2, 4), dim
    channel_sizes = np.exp(random.normal(size=dim))
    before = (random.normal(size=shape) * channel_sizes).astype(pick(*DTYPES))
    after = posenc.Rope(**options, cache_positions=-1).apply(before, dims="bshd", offset=offset)
    return options, offset, before, after


def verdict(seed):
    """ "right", "undecided: ..." if it says that what differs is left open, or "wrong"."""
    options, offset, before, after = random_case(seed)
    try:
        with np.errstate(all="ignore"):
            found = explain(Dump.of(before.astype(np.float32), after.astype(np.float32)))
    except NothingFits as reason:
        return f"wrong: nothing fits: {reason}"

    def channel_frequencies(options):
        """Equal for all spellings of one rotation, such as still pairs and a narrower range."""
        frequencies = np.zeros(options["dim"] // 2)
        info = posenc.Rope(**options).describe()
        frequencies[: len(info.frequencies)] = info.frequencies
        return frequencies, info.amplitude

    ours, our_amplitude = channel_frequencies(found.options)
    true, true_amplitude = channel_frequencies(options)
    names = {"ntk": "none", "longrope": "explicit"}
    scaling = names.get(options["scaling"], options["scaling"])
    respelled = scaling == "proportional" and options["layout"] in ("interleaved", "compat_roll")
    width = found.options.get("rotary_dim", found.options["dim"])
    differences = {
        "pairing": found.options["layout"] != options["layout"]
        or found.options.get("rotary_start", 0) != options["rotary_start"]
        or (width != options["rotary_dim"] and not respelled),
        "offset": found.offset != offset,
        "amplitude": abs(our_amplitude / true_amplitude - 1) > found.dump.noise + 1e-6,
        "frequencies": not np.allclose(ours, true, rtol=0.01, atol=0),
        "scaling": found.options.get("scaling", "none") != scaling and not respelled,
    }
    if differences["scaling"] and scaling != "explicit" and np.allclose(ours, true, 1e-5, 0):
        # A ramp that starts beyond the last pair, say, is rightly no scaling at all.
        differences["scaling"] = found.options.get("scaling") == "explicit"
    differing = [name for name, differs in differences.items() if differs]
    if not differing:
        return "right"
    doubts = " ".join(found.undecided)
    slow = any(word in doubts for word in ("too slow", "to within", "factor", "other frequencies"))
    admitted = {
        "pairing": "pairing" in doubts or "too slow" in doubts,
        "offset": "offset" in doubts,
    }
    admitted |= {
        "frequencies": slow,
        "scaling": (slow or "scaling" in doubts) and found.options.get("scaling") != "explicit",
    }
    word = "undecided" if all(admitted.get(name) for name in differing) else "wrong"
    return f"{word}: {', '.join(differing)}"


if __name__ == "__main__":
    counts = {"right": 0, "undecided": 0, "wrong": 0}
    slowest = 0.0
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        started = time.process_time()
        result = verdict(seed)
        slowest = max(slowest, time.process_time() - started)
        counts[result.partition(":")[0]] += 1
        if result != "right":
            print(seed, result, flush=True)
    print(counts, f"slowest {slowest:.1f} s")
