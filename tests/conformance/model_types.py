"""The library's model types, by how they are checked."""

import runpy
from pathlib import Path

from transformers import CONFIG_MAPPING

LISTING = runpy.run_path(str(Path(__file__).parents[2] / "docs/list_families.py"))
TABLES = {table: LISTING["names_in"](table) for table in LISTING["TITLES"]}
NESTING_KEYS = ("text_config", "thinker_config")


def nesting_key(model_type):
    return next(filter(CONFIG_MAPPING[model_type].sub_configs.__contains__, NESTING_KEYS), None)


WRAPPERS = [name for name in TABLES["wrappers"] if name in CONFIG_MAPPING and nesting_key(name)]
TEXT = TABLES["text_families"]
EMBEDDED = TABLES["embedding_families"]
BIASED = ["bloom", "mpt", "mt5", "t5", "umt5"]
OBSERVED = [name for name in TEXT if name not in BIASED]
KNOWN = [
    name
    for table, names in TABLES.items()
    for name in names
    if table != "wrappers" and "TEXT_TYPE" not in LISTING["rules_of"](name)
]
ARCHITECTURES = LISTING["names_in"]("architectures")
