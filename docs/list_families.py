"""Rewrites the lists at the end of models.md from the tables in src/config."""

import re
import textwrap
from pathlib import Path

PAGE = Path(__file__).with_name("models.md")
FAMILIES = Path(__file__).parents[1] / "src/config/families"
ARCHITECTURES = FAMILIES.with_name("gguf") / "architectures.c"
HEADING = "## Known model types\n"


def tables() -> dict[str, tuple[str, list[str]]]:
    """By the name of each table's file: its first sentence, and its model types."""
    found = {}
    for path in sorted(FAMILIES.glob("*.c")):
        source = path.read_text(encoding="utf-8")
        if table := re.search(r"^const pcfg_(?:family|wrapper) \w+\[\] = .*", source, re.M | re.S):
            comment = source[: source.index("*/")].removeprefix("/* ").replace("\n * ", " ")
            names = re.findall(r'^    \{"(.+?)"', table[0], re.M)
            found[path.stem] = comment.partition(". ")[0], sorted(names)
    return found


def paragraph(names: list[str]) -> str:
    listed = ", ".join(f"`{name}`" for name in names)
    return textwrap.fill(f"{listed}.", 100, break_on_hyphens=False)


def architectures() -> list[str]:
    """The paragraphs for GGUF. A comment starts each group of the table's rows."""
    table = ARCHITECTURES.read_text(encoding="utf-8").partition("architectures[] =")[2]
    parts = ["## Known GGUF architectures"]
    for title, rows in re.findall(r"/\* (.+?)\. \*/\n(.+?)\n\n", table, re.S):
        refusals = re.findall(r'\{"([^"]+)",\s+\.refusal = "(.+?)"', rows)
        reasons = "\n".join(f"- `{name}`: {reason}." for name, reason in refusals)
        parts += [f"{title}:", reasons or paragraph(re.findall(r'\{"(.+?)"', rows))]
    return parts


def page() -> str:
    parts = [PAGE.read_text(encoding="utf-8").partition(HEADING)[0] + HEADING.rstrip()]
    parts.append(
        "`posenc_config_family()` gives these names. `docs/list_families.py` writes this list."
    )
    for title, names in tables().values():
        parts += [f"{title}:", paragraph(names)]
    return "\n\n".join(parts + architectures()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
