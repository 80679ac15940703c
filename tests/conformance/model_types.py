"""The library's model types, by how they are checked."""

import re
import runpy
from pathlib import Path

from transformers import CONFIG_MAPPING

LISTING = runpy.run_path(str(Path(__file__).parents[2] / "docs/list_families.py"))
TABLES = {file: names for file, (_, names) in LISTING["tables"]().items()}
NESTING_KEYS = ("text_config", "thinker_config")


def nesting_key(model_type):
    return next(filter(CONFIG_MAPPING[model_type].sub_configs.__contains__, NESTING_KEYS), None)


WRAPPERS = [name for name in TABLES["wrappers"] if name in CONFIG_MAPPING]
TEXT = TABLES["text"]
EMBEDDED = TABLES["embeddings"]
BIASED = ["bloom", "mpt", "mt5", "t5", "umt5"]
OBSERVED = [name for name in TEXT if name not in BIASED]
KNOWN = [name for file, names in TABLES.items() if file != "wrappers" for name in names]
_ROWS = (Path(__file__).parents[2] / "src/config/gguf/architectures.c").read_text(encoding="utf-8")
ARCHITECTURES = re.findall(r'\{"([^"]+)",\s+\.traits', _ROWS)
