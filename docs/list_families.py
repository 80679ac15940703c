"""Writes families.md from src/config/catalogue. Other scripts read the catalogue through it."""

import re
import textwrap
from functools import cache
from pathlib import Path
from typing import NamedTuple

PAGE = Path(__file__).with_name("families.md")
CATALOGUE = Path(__file__).parents[1] / "src/config/catalogue"
HEADER = """# Families

<!-- docs/list_families.py writes this page from src/config/catalogue. -->

These are the names that [libposenc-config](models.md) knows. `posenc_config_family()` gives the
model types, and [The catalogue](catalogue.md) tells how to add one.
"""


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


def paragraph(names: list[str]) -> str:
    listed = ", ".join(f"`{name}`" for name in names)
    return textwrap.fill(f"{listed}.", 100, break_on_hyphens=False)


def refusals(table: str) -> str:
    rows = [f"| {', '.join(f'`{n}`' for n in e.names)} | {e.rules} |" for e in entries()[table]]
    return "\n".join(["| Name | Reason |", "| --- | --- |", *rows])


def page() -> str:
    parts = [HEADER.rstrip()]
    for table, title in TITLES.items():
        parts += [f"## {title}", paragraph(names_in(table))]
    parts += ["## Refused model types", refusals("refused_types")]
    parts += ["## GGUF architectures", paragraph(names_in("architectures"))]
    parts += ["## Refused GGUF architectures", refusals("refused_architectures")]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
