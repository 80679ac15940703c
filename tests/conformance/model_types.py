"""The library's model types, by how they are checked."""

import posenc
from transformers import CONFIG_MAPPING

NESTING_KEYS = ("text_config", "thinker_config")


def nesting_key(model_type):
    return next(filter(CONFIG_MAPPING[model_type].sub_configs.__contains__, NESTING_KEYS), None)


WRAPPERS = [name for name in posenc.families() if nesting_key(name)]
TEXT = [name for name in posenc.families() if name not in WRAPPERS]
BIASED = ["bloom", "mpt", "mt5", "t5", "umt5"]
OBSERVED = [name for name in TEXT if name not in BIASED]
