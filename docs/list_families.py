"""Writes families.md from src/config/catalogue. Other scripts read the catalogue through it."""

import contextlib
import json
import re
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from posenc import Config

PAGE = Path(__file__).with_name("families.md")
CATALOGUE = Path(__file__).parents[1] / "src/config/catalogue"
HEADER = """# Families

<!-- docs/list_families.py writes this page from src/config/catalogue. -->

These are the names that [libposenc-config](models.md) knows. `posenc_config_family()` gives the
model types, and [The catalogue](catalogue.md) tells how to add one.

Each row says what the library makes of a config that has only the model type, and perhaps its
sizes. A real config may differ: it may have a scaling, or turn on a relative encoding as DeBERTa's
does. A rotation covers a whole head, and the softmax scale is 1/√dim, unless the row says
otherwise. Semicolons separate kinds of layer.

Each type is checked by running its own code in transformers or diffusers. The models that ship
their own code were only read, and so were any others that are marked with †.
"""
# Types of transformers or diffusers whose code no test runs.
ONLY_READ = [
    "BriaFibo2Transformer2DModel",
    "EasyAnimateTransformer3DModel",
    "HunyuanVideoFramepackTransformer3DModel",
    "WanAnimateTransformer3DModel",
    "qwen3_omni_moe_code2wav",
    "vjepa2_predictor",
]
SIZES = {"hidden_size": 4096, "num_attention_heads": 32, "num_hidden_layers": 8}
# A type's config gets the first of these that makes it a model.
LEAST_KEYS: list[dict[str, Any]] = [
    {},
    SIZES,
    SIZES | {"rope_theta": 1e4, "max_position_embeddings": 4096},
]


class Entry(NamedTuple):
    names: list[str]
    rules: str


@cache
def entries() -> dict[str, list[Entry]]:
    """The entries of each table, by its name in C without "pcfg_"."""
    found = {}
    for path in sorted(CATALOGUE.glob("*.c")):
        source = re.sub(r"/\*.*?\*/", "", path.read_text(encoding="utf-8"), flags=re.S)
        for table, body in re.findall(
            r"^const pcfg_entry pcfg_(\w+)\[\] = (.*?)\{0\}\};", source, re.M | re.S
        ):
            found[table] = [
                Entry(re.findall(r'"(.*?)"', names), "".join(re.findall(r'"(.*?)"', rules)))
                for names, rules in re.findall(
                    r'\{NAMES\((.*?)\),((?:\s*"[^"]*")+)\s*\}', body, re.S
                )
            ]
    return found


def names_in(table: str) -> list[str]:
    return sorted(name for entry in entries()[table] for name in entry.names)


TITLES = {
    "text_families": "Text models that rotate, bias their scores or have no encoding",
    "embedding_families": "Models that add a table or sinusoids",
    "vision_families": "Vision encoders that rotate",
    "audio_families": "Speech and audio models",
    "relative_families": "Models with a relative encoding",
    "diffusion_families": "Diffusion models",
    "wrappers": "Models that hold a text model",
    "remote_families": "Models that ship their own code, and publishers' own files",
}


def model_types() -> list[str]:
    return [name for table in TITLES for name in names_in(table)]


@cache
def rules_of(name: str) -> str:
    """The rules of a model type or a trait, with those of all that it is like."""
    tables = ["facts", "traits", "gguf_traits", *TITLES]
    rules = next(e.rules for table in tables for e in entries()[table] if name in e.names)
    return re.sub(r"\blike ([\w-]+);", lambda liked: rules_of(liked[1]), rules)


def listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" + "†" * (name in ONLY_READ) for name in names)


def paragraph(names: list[str]) -> str:
    return textwrap.fill(f"{listed(names)}.", 100, break_on_hyphens=False)


def rotation_words(rope: Any) -> Iterator[str]:
    yield f"{rope['layout']} pairs"
    if rope["rotary_dim"] < rope["dim"]:
        rotated, dim = rope["rotary_dim"], rope["dim"]
        fraction = Fraction(rotated, dim)
        extent = fraction if fraction.denominator <= 8 else f"{rotated} of {dim} channels"
        yield "in the last channels" if rope.get("rotary_start") else f"in the first {extent}"
    if "axis_count" in rope:
        yield f"on {rope['axis_count']} axes"
    if rope.get("scaling") == "explicit":
        yield "with frequencies of its own"


def layer_words(config: "Config", index: int) -> str:
    layer = config.describe_layer(index)
    if not layer.attends:
        return "no attention"
    rope = config.rope_options(index)
    words = [" ".join(rotation_words(rope))] if "rope" in layer.encodings else []
    names = {"alibi": "ALiBi", "t5": "T5's bias", "relative": "a relative encoding"}
    words += [names.get(e, e.replace("_", " ")) for e in sorted(layer.encodings) if e != "rope"]
    return ", ".join(words or ["no encoding"])


def layers_words(config: "Config") -> str:
    firsts = {config.describe_layer(i).same_as for i in range(config.describe().layers)}
    return "; ".join(sorted({layer_words(config, index) for index in firsts}))


def embedding_words(config: "Config", refusal: type[Exception]) -> str:
    for name, query in ("table", config.learned_options), ("sinusoids", config.sinusoidal_options):
        with contextlib.suppress(refusal):
            options: Any = query()
            offset = options.get("row_offset") or options.get("position_offset")
            notes = [f"from row {offset}"] * bool(offset)
            notes += ["with padding"] * ("has_padding" in options)
            notes += [f"resampled ({options.get('interpolation')})"] * ("grid_width" in options)
            return " ".join([name, *notes])
    return ""


def row_of(name: str) -> tuple[str, str] | None:
    """A type's layers and its embedding, or None if it needs more keys than its sizes."""
    # The scripts that only read the catalogue run before the library is built.
    import posenc  # noqa: PLC0415

    for keys in LEAST_KEYS:
        with contextlib.suppress(posenc.Error), warnings.catch_warnings(action="ignore"):
            config = posenc.Config.parse(json.dumps({"model_type": name} | keys))
            if (layers := layers_words(config)) == "no attention":
                return None
            layers += ". Its own softmax scale" * ("SOFTMAX_SCALE" in rules_of(name))
            with contextlib.suppress(posenc.Error):
                indexer = layers_words(config.tower("indexer")).replace("; no attention", "")
                layers += f". Indexer: {indexer}" * (indexer != "no attention")
            return layers[0].upper() + layers[1:], embedding_words(config, posenc.Error)
    return None


def section(table: str) -> Iterator[str]:
    rows = defaultdict(list)
    for name in names_in(table):
        rows[None if table == "wrappers" else row_of(name)].append(name)
    others = rows.pop(None, [])
    if rows:
        lines = sorted(
            f"| {row[0]} | {row[1]} | {listed(names)} |" for row, names in rows.items() if row
        )
        yield "\n".join(["| Layers | Added to embeddings | Types |", "| --- | --- | --- |", *lines])
    if others:
        yield from ["These depend on further keys of their configs:"] * bool(rows)
        yield paragraph(others)


def refusals(table: str) -> str:
    rows = [f"| {listed(e.names)} | {e.rules} |" for e in entries()[table]]
    return "\n".join(["| Name | Reason |", "| --- | --- |", *rows])


def page() -> str:
    parts = [HEADER.rstrip()]
    for table, title in TITLES.items():
        parts += [f"## {title}", *section(table)]
    parts += ["## Refused model types", refusals("refused_types")]
    parts += ["## GGUF architectures", paragraph(names_in("architectures"))]
    parts += ["## Refused GGUF architectures", refusals("refused_architectures")]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
