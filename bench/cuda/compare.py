"""Times the fused step on a GPU beside a copy, an empty kernel and its peers.

The targets are 85% of the copy's bandwidth from 4,096 tokens on, and at most 1.5 times the empty
kernel for 1 to 64 tokens in a graph. On every shape, the step should also beat torch.compile, and
be 3 times as fast as eager.
"""

import argparse
import statistics
import sys
import warnings
from collections.abc import Callable
from copy import copy
from functools import partial

import patched
import torch
from layer import FLOORS, PEERS, Layer, Maker, Step, eager, libposenc

CACHES = {"bfloat16": torch.bfloat16, "fp8": torch.float8_e4m3fn}
OURS = "libposenc"
CALLS, ROUNDS = 32, 21
NO_GPU = 77  # the exit status
# A large step takes turns over this many bytes of layers, so that none stays in L2.
LARGE_BYTES, FOOTPRINT = 16 << 20, 1 << 30


def agrees(make: Maker, tokens: int, cache: torch.dtype, device: str) -> bool:
    """Peers round between their stages, so each value may be a few steps of its type away."""
    layers = [Layer.random(tokens, cache, device) for _ in range(2)]
    steps = [make(layers[0]), eager(layers[1])]
    for step in steps:
        step()
    return all(
        torch.allclose(
            ours.float(), theirs.float(), rtol=2 * torch.finfo(ours.dtype).eps, atol=0.06
        )
        for ours, theirs in zip(layers[0].outputs(), layers[1].outputs(), strict=True)
    )


def sound_makers(
    makers: dict[str, Maker], tokens: int, cache: torch.dtype, device: str
) -> dict[str, Maker]:
    """A peer that is absent, fails or disagrees is reported and left out."""
    if not agrees(libposenc, tokens, cache, device):
        sys.exit(f"libposenc disagrees with PyTorch at {tokens} tokens to {cache}.")
    sound: dict[str, Maker] = {OURS: libposenc}
    for name, make in list(makers.items()):
        try:
            if not agrees(make, tokens, cache, device):
                raise ArithmeticError("it disagrees with PyTorch")
            sound[name] = make
        except ImportError:
            print(f"Skipped {name}: it is not installed.", file=sys.stderr)
            del makers[name]
        except Exception as error:
            print(f"Skipped {name} at {tokens} tokens to {cache}: {error}", file=sys.stderr)
    return sound


def in_turn(steps: list[Step]) -> None:
    for call in range(CALLS):
        steps[call % len(steps)]()


def captured(steps: list[Step]) -> Step:
    in_turn(steps)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        in_turn(steps)
    return graph.replay


def microseconds(calls: Step) -> float:
    new_event: Callable[..., torch.cuda.Event] = torch.cuda.Event
    start, end = (new_event(enable_timing=True) for _ in range(2))
    calls()  # keeps the GPU busy while the host enqueues the rest
    start.record()
    calls()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) * 1000 / CALLS


def median_times(
    makers: dict[str, Maker], tokens: int, cache: torch.dtype, mode: str
) -> dict[str, float]:
    """All take turns in each round, so that a change of clock speed falls on all alike."""
    layers = [Layer.random(tokens, cache, "cuda")]
    moved = layers[0].bytes_moved()
    count = min(CALLS, FOOTPRINT // moved + 1) if moved >= LARGE_BYTES else 1
    layers += [Layer.random(tokens, cache, "cuda") for _ in range(count - 1)]
    # A graph keeps nothing alive that its steps refer to.
    steps = {name: [make(copy(layer)) for layer in layers] for name, make in makers.items()}
    calls = {
        name: captured(each) if mode == "graph" else partial(in_turn, each)
        for name, each in steps.items()
    }
    rounds = [{name: microseconds(each) for name, each in calls.items()} for _ in range(ROUNDS)]
    return {name: statistics.median(times[name] for times in rounds) for name in calls}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/cuda/run", description=__doc__)
    parser.add_argument("--tokens", type=int, nargs="+", default=[1, 8, 64, 512, 4096, 16384])
    parser.add_argument("--without", nargs="+", default=[], choices=PEERS, metavar="PEER")
    parser.add_argument(
        "--check", action="store_true", help="compare the results, and time nothing"
    )
    parser.add_argument("--patched", action="store_true", help=patched.__doc__)
    parser.add_argument("--stand-in", action="store_true", help="for the tests' stand-in driver")
    options = parser.parse_args()
    if options.stand_in and not (options.check or options.patched):
        parser.error("the stand-in has no GPU to time, so --stand-in needs --check or --patched")
    if not options.stand_in and not torch.cuda.is_available():
        parser.exit(NO_GPU, "Skipped: PyTorch finds no GPU.\n")

    if options.stand_in:
        warnings.filterwarnings("ignore", "CUDA initialization")  # PyTorch finds the stand-in too
    device = "cpu" if options.stand_in else "cuda"
    if options.patched:
        patched.report(device)
        return
    peers = {name: make for name, make in PEERS.items() if name not in options.without}
    columns = [*FLOORS, *peers]
    if not options.check:
        print(f"{torch.cuda.get_device_name()}. Times are multiples of libposenc's.\n")
        print("| tokens | cache | calls | libposenc, µs | " + " | ".join(columns) + " |")
        print("| --- " * (4 + len(columns)) + "|")
    for tokens in options.tokens:
        for cache_name, cache in CACHES.items():
            torch.compiler.reset()
            makers = sound_makers(peers, tokens, cache, device)
            if options.check:
                print(f"{tokens} tokens to {cache_name}: {', '.join(makers)} agree.")
                continue
            for mode in "graph", "eager":
                times = median_times(makers | FLOORS, tokens, cache, mode)
                ratios = [
                    f"{times[name] / times[OURS]:.2f}" if name in times else "" for name in columns
                ]
                print(
                    "|",
                    " | ".join([str(tokens), cache_name, mode, f"{times[OURS]:.2f}", *ratios]),
                    "|",
                )


if __name__ == "__main__":
    main()
