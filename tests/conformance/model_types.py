"""The library's model types, by how they are checked."""

import dataclasses
import re
import runpy
from pathlib import Path

from transformers import CONFIG_MAPPING, PreTrainedConfig

LISTING = runpy.run_path(str(Path(__file__).parents[2] / "docs/list_families.py"))
NESTING_KEYS = ("text_config", "thinker_config")


def nesting_key(model_type):
    return next(filter(CONFIG_MAPPING[model_type].sub_configs.__contains__, NESTING_KEYS), None)


def installed(*tables):
    """Without the second names that a few classes have."""
    names = (name for table in tables for name in LISTING["names_in"](table))
    return [
        name for name in names if name in CONFIG_MAPPING and CONFIG_MAPPING[name].model_type == name
    ]


WRAPPERS = [
    name for name in installed("wrappers") if nesting_key(name) and name != "sam3_lite_text"
]
TEXT = installed("text_families", "audio_families")
EMBEDDED = installed("embedding_families")
TOWERS = installed("vision_families")
DIFFUSION = LISTING["names_in"]("diffusion_families")
BIASED = ["bloom", "mpt", "mt5", "t5", "umt5"]
AUDIO = installed("audio_families")
OBSERVED = [name for name in TEXT if name not in BIASED]
REMOTE = LISTING["names_in"]("remote_families")
KNOWN = [*TEXT, *EMBEDDED, *(n for n in REMOTE if "TEXT_TYPE" not in LISTING["rules_of"](n))]
ARCHITECTURES = LISTING["names_in"]("architectures")
REFUSED = LISTING["names_in"]("refused_types")
# Their code rotates, and no key of theirs says so.
UNANNOUNCED = "lightglue", "vjepa2"


def rotates(config_class):
    """Whether the class, or that of one of its parts, has a key for a rotation."""
    keys = (field.name for field in dataclasses.fields(config_class))
    parts = (
        spec.config_class
        if issubclass(spec.config_class, PreTrainedConfig)
        else CONFIG_MAPPING[spec.model_type]
        for spec in config_class.sub_configs_defaults.values()
        if issubclass(spec.config_class, PreTrainedConfig) or spec.model_type in CONFIG_MAPPING
    )
    return any(re.search("rope(?!r)|rotary", key) for key in keys) or any(map(rotates, parts))


def rotary_types():
    return [*UNANNOUNCED, *(name for name, found in CONFIG_MAPPING.items() if rotates(found))]
