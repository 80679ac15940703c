"""Numbers, indices and options as text."""

import textwrap
from collections.abc import Iterable

import numpy as np

from .pairing import Options, Pairing

SCALING_NAMES = {
    "linear": "linear",
    "ntk": "NTK",
    "dynamic_ntk": "dynamic NTK",
    "stepped_ntk": "stepped NTK",
    "llama3": "Llama 3",
    "yarn": "YaRN",
    "longrope": "LongRoPE",
    "proportional": "proportional",
    "explicit": "explicit",
}
LAYOUT_NOTE = (
    "the layout belongs to the weights. llama.cpp's converter permutes Q and K of some models, "
    "whose GGUF is then rightly interleaved."
)
BACKWARD = "pairs turn backward"
ORDER_NOTE = "swapped files look like this too: give the one from before the encoding first."


def listed(noun: str, indices: Iterable[int], most: int | None = 6) -> str:
    """As "head 3" or "heads 0-4, 6", with at `most` so many ranges."""
    values = np.fromiter(indices, int)
    if not values.size:
        return f"every {noun}"
    ranges = np.split(values, np.flatnonzero(np.diff(values) != 1) + 1)
    texts = [f"{r[0]}-{r[-1]}" if len(r) > 1 else f"{r[0]}" for r in ranges]
    shown = texts if not most or len(texts) <= most else [*texts[:most], "..."]
    return f"{noun}{'s' * (values.size > 1)} {', '.join(shown)}"


def layout_phrase(layout: str) -> str:
    phrases = {"half": "pairs are split into halves", "interleaved": "pairs are interleaved"}
    return phrases.get(layout, f"the layout is {layout}")


def range_phrase(pairing: Pairing) -> str:
    return f"channels {pairing.start}-{pairing.start + pairing.width - 1}"


def pairing_phrase(pairing: Pairing) -> str:
    return f"{layout_phrase(pairing.layout)} over {range_phrase(pairing)}"


def terms(options: Options) -> str:
    return ", ".join(f"{name} {brief(value)}" for name, value in options.items())


def frequency_phrase(options: Options) -> str:
    """The options that choose the frequencies. Zero is an option's default, and goes unsaid."""
    skipped = *Pairing.of(options).changes(), "sequence_length", "amplitude"
    return terms({name: value for name, value in options.items() if value and name not in skipped})


def shift_phrase(shift: int) -> str:
    size = "one" if abs(shift) == 1 else abs(shift)
    return f"positions are {size} too {'high' if shift > 0 else 'low'}"


def brief(value: object) -> str:
    """An option's value, with a long list cut short."""
    if isinstance(value, list | tuple):
        if len(value) > 8:
            return f"[{brief(value[0])}, {brief(value[1])}, ... {brief(value[-1])}] ({len(value)})"
        return f"[{', '.join(map(brief, value))}]"
    if value is None:
        return "none"
    return f"{value:.9g}" if isinstance(value, float) else str(value)


def _filled(words: Iterable[str]) -> str:
    """Lines of a comma-separated list, broken only between its items."""
    text = ", ".join(word.replace(" ", "\0") for word in words)
    indent = " " * 4
    lines = textwrap.fill(text, 96, initial_indent=indent, subsequent_indent=indent)
    return lines.replace("\0", " ")


def as_python(options: Options, offset: int, dims: str) -> str:
    keywords = [f"{name}={value!r}".replace("'", '"') for name, value in options.items()]
    lines = []
    if frequencies := options.get("frequencies"):
        lines.append(f"frequencies = [\n{_filled(map(repr, frequencies))}]")
        keywords[list(options).index("frequencies")] = "frequencies=frequencies"
    lines.append(f"rope = posenc.Rope(\n{_filled(keywords)})")
    lines.append(f'after = rope.apply(before, dims="{dims}", offset={offset})')
    return "\n".join(lines)


def as_c(options: Options, offset: int) -> str:
    lines, fields = [], [".size = sizeof options"]
    for name, value in options.items():
        if isinstance(value, list):
            lines.append(f"static const double {name}[] = {{\n{_filled(map(repr, value))}}};")
            fields += [f".{name} = {name}", f".pair_count = {len(value)}"]
        elif isinstance(value, str):
            fields.append(f".{name} = POSENC_{name.upper()}_{value.upper()}")
        else:
            fields.append(f".{name} = {int(value) if isinstance(value, bool) else value!r}")
    lines.append(f"posenc_rope_options options = {{\n{_filled(fields)}}};")
    lines.append(f"int64_t offset = {offset};")
    return "\n".join(lines)
