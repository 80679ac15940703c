"""Rewrites the list at the end of models.md from the tables in src/config/families."""

import re
import textwrap
from pathlib import Path

PAGE = Path(__file__).with_name("models.md")
FAMILIES = Path(__file__).parents[1] / "src/config/families"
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


def page() -> str:
    parts = [PAGE.read_text(encoding="utf-8").partition(HEADING)[0] + HEADING.rstrip()]
    parts.append(
        "`posenc_config_family()` gives these names. `docs/list_families.py` writes this list."
    )
    for title, names in tables().values():
        listed = ", ".join(f"`{name}`" for name in names)
        parts += [f"{title}:", textwrap.fill(f"{listed}.", 100, break_on_hyphens=False)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
