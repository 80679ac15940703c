"""The panels of `posenc plot`. Every curve is the library's own output."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..attention import T5, Alibi, Temperature
from ..config import Config
from ..embeddings import Sinusoidal
from ..errors import UnsupportedError
from ..relative import Relative
from . import models
from .dumps import spread
from .pairing import Options, handle
from .precision import Values
from .wording import SCALING_NAMES, brief, listed

Panel = Callable[[Axes], None]
Curves = list[tuple[str, str, Options]]  # a label, a colour and a rotation
_FALLBACK_LENGTH = 2048


def _rotations(options: Options, longest: int) -> Curves:
    plain = models.unscaled(options)
    if plain == options or "frequencies" in options:
        return [("unscaled", "C0", options)]
    name = SCALING_NAMES.get(options.get("scaling", ""), "frequency factors")
    if options.get("factor", 1) != 1:
        name += f", factor {brief(options['factor'])}"
    curves = [("before scaling", "0.6", plain)]
    if options.get("scaling") == "longrope":
        curves.append(("LongRoPE, short sequences", "C1", options))
    if models.depends_on_length(options):
        name += f", {longest:,} tokens"
    return [*curves, (name, "C0", options | {"sequence_length": longest})]


def _mark_lengths(line: Callable[..., object], lengths: dict[str, int]) -> None:
    for (name, length), style in zip(lengths.items(), ("--", ":"), strict=False):
        line(length, color="C3", linestyle=style, linewidth=1, label=f"{name}, {length:,}")


def _wavelengths(curves: Curves, lengths: dict[str, int], axes: Axes) -> None:
    for label, colour, options in curves:
        frequencies = np.abs(handle(options).describe().frequencies)
        wavelengths = np.where(frequencies > 0, 2 * np.pi / frequencies, np.nan)
        axes.semilogy(wavelengths, ".", color=colour, label=label)
    _mark_lengths(axes.axhline, lengths)
    still = np.count_nonzero(frequencies == 0)
    axes.set(xlabel=f"pair ({still} do not turn)" if still else "pair")
    axes.set(ylabel="wavelength, in positions")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(fontsize="small", loc="lower right")


def _scores(curves: Curves, lengths: dict[str, int], longest: int, axes: Axes) -> None:
    distances = np.unique(np.geomspace(1, max(longest - 1, 2), 500).round())
    for label, colour, options in curves:
        rope = handle(options)
        served = distances
        if models.depends_on_length(options) and "sequence_length" not in options:
            served = distances[distances < options["original_length"]]
        ids = np.repeat(np.append(0, served)[None, :, None], rope.describe().axis_count, axis=2)
        rotated = rope.apply(np.ones((ids.shape[1], options["dim"]), np.float32), ids=ids)
        scores = rotated @ rotated[0]
        axes.semilogx(served, scores[1:] / scores[0], color=colour, linewidth=0.9, label=label)
    _mark_lengths(axes.axvline, lengths)
    axes.set(xlabel="distance", ylabel="q·k for q = k, relative to distance 0")


def _by_head(axes: Axes, distances: Values, bias: Values) -> None:
    heads = spread(len(bias), 8)
    for head, shade in zip(heads, np.linspace(0, 0.9, len(heads)), strict=True):
        axes.plot(distances, bias[head], color=colormaps["viridis"](shade), label=f"head {head}")
    axes.legend(fontsize="small", ncols=2)


def _alibi(options: Options, longest: int, axes: Axes) -> None:
    distances = np.unique(np.geomspace(1, longest, 200).astype(np.int64))
    bias = np.empty((1, options["heads"], 1, len(distances)), np.float32)
    Alibi(**options).fill(bias, offset=0, key_ids=-distances)
    _by_head(axes, distances, bias[0, :, 0])
    # Lower than this, a key gets no weight to speak of.
    axes.set(xscale="log", ylim=(-20, 0.5), xlabel="distance", ylabel="ALiBi's bias")


def _t5(options: Options, table: Values | None, axes: Axes) -> None:
    reach = min(options.get("max_distance", 128) * 5 // 4, 2**16)
    distances = np.arange(-reach, reach + 1 if options.get("bidirectional") else 1)
    buckets = np.arange(options.get("buckets", 32), dtype=np.float32)[:, None]
    heads = 1 if table is None else options["heads"]
    bias = np.empty((1, heads, 1, len(distances)), np.float32)
    options = options | {"heads": heads}
    T5(buckets if table is None else table, **options).fill(bias, offset=0, key_ids=distances)
    if table is None:
        axes.step(distances, bias.ravel(), where="mid")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    else:
        _by_head(axes, distances, bias[0, :, 0])
    label = "the bucket of T5's learned bias" if table is None else "T5's bias"
    axes.set(xlabel="key's position minus query's", ylabel=label)


def _relative(options: Options, axes: Axes) -> None:
    reach = min(options.get("max_distance", 512) * 5 // 4, 2**16)
    limits = options.get("lowest", 0), options.get("highest", 0)
    span = np.clip(limits, -reach, reach) if options["map"] == "clipped" else (-reach, reach)
    distances, handle = np.arange(span[0], span[1] + 1), Relative(**options)
    table = np.arange(handle.rows, dtype=np.float32)[:, None]
    rows = np.empty((1, 1, 1, len(distances)), "f4")
    handle.fill(rows, table=table, offset=0, key_ids=-distances)
    axes.step(distances, rows.ravel(), where="mid")
    axes.set(xlabel="query's position minus key's", ylabel="the row of the relative terms")


def _temperature(options: Options, longest: int, axes: Axes) -> None:
    positions = np.unique(np.geomspace(1, longest, 1000).astype(np.int64))
    ones = np.ones((len(positions), 1), np.float32)
    axes.semilogx(positions, Temperature(**options).apply(ones, ids=positions))
    axes.set(xlabel="position", ylabel="temperature: the query's factor")


def _sinusoids(options: Options, axes: Axes) -> None:
    ids = np.repeat(np.arange(128)[None, :, None], options.get("axis_count", 1), axis=2)
    table = Sinusoidal(**options).fill(np.empty((128, options["dim"]), np.float32), ids=ids)
    axes.imshow(table, aspect="auto", cmap="RdBu_r", vmin=-1, vmax=1, interpolation="nearest")
    axes.set(xlabel="channel (red is 1, blue is -1)", ylabel="position")
    axes.grid(False)


def _panels(config: Config, layer: int, table: Values | None) -> Iterator[Panel]:
    encodings, advertised = config.describe_layer(layer).encodings, config.describe().max_positions
    longest = min(advertised or _FALLBACK_LENGTH, 2**31)
    if "rope" in encodings:
        options: Options = dict(config.rope_options(layer))
        trained = options.get("original_length", 0)
        if options.get("scaling") == "dynamic_ntk":
            longest = max(longest, round(trained * max(options["factor"], 2)))
        lengths = {"trained length": trained} if trained else {}
        if advertised and advertised not in lengths.values():
            lengths["advertised length"] = advertised
        curves = _rotations(options, longest)
        yield partial(_wavelengths, curves, lengths)
        yield partial(_scores, curves, lengths, longest)
    if "alibi" in encodings:
        yield partial(_alibi, dict(config.alibi_options(layer)), longest)
    if "t5" in encodings:
        yield partial(_t5, dict(config.t5_options(layer)), table)
    if "relative" in encodings and "t5" not in encodings:
        relative: Options = dict(config.relative_options(layer))
        if relative["map"] != "window" and "spatial_buckets" not in relative:  # so one axis
            yield partial(_relative, relative)
    if "temperature" in encodings:
        yield partial(_temperature, dict(config.temperature_options(layer)), longest)


def draw(config: Config, groups: list[list[int]], table: Values | None) -> Figure:
    """A row of panels for each group of layers that has an encoding."""
    rows = {listed("layer", g, 4): list(_panels(config, g[0], table)) for g in groups}
    if sinusoids := models.added_encodings(config).get("sinusoidal"):
        rows["added to the embeddings"] = [partial(_sinusoids, sinusoids)]
    if not (rows := {title: panels for title, panels in rows.items() if panels}):
        raise UnsupportedError(
            "there is nothing to draw: no rotation, bias on one axis or sinusoids"
        )
    if len(rows) > 12:
        raise UnsupportedError(f"there are {len(rows)} kinds of layer; choose one with --layer")
    width = max(7, 5.2 * max(map(len, rows.values())))
    figure = Figure((width, 3.9 * len(rows)), layout="constrained")
    strips = figure.subfigures(len(rows), squeeze=False)[:, 0]
    for strip, (title, panels) in zip(strips, rows.items(), strict=True):
        strip.suptitle(f"{config.describe().family}: {title}")
        for axes, panel in zip(
            strip.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
        ):
            axes.grid(alpha=0.25)
            panel(axes)
    return figure
