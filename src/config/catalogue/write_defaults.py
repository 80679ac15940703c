"""Writes defaults.c from the config classes of the installed transformers and diffusers.

For each model type in the catalogue it takes the defaults and the other names of the keys that the
type's rules mention, and the types of its towers. Run it after changing an entry.
"""

import dataclasses
import inspect
import json
import re
import runpy
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import diffusers
import transformers
from huggingface_hub.errors import StrictDataclassError

OUTPUT = Path(__file__).with_name("defaults.c")
LISTING = runpy.run_path(str(Path(__file__).parents[3] / "docs/list_families.py"))
PROBE = 777.0  # A base that no class has, to see where a file's would go.
USUAL = {"beta_fast": 32, "beta_slow": 1}
DERIVED = ("type", "max_position_embeddings")
WIDTH = 91


def spelled(value: object) -> str:
    """A value as a formula has it."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spelled, value))}]"
    if isinstance(value, float):
        return f"{Decimal(repr(value)).normalize():f}"
    return json.dumps(value).replace('"', "'")


def is_plain(value: object) -> bool:
    return isinstance(value, bool | int | float | str | list | tuple)


def built(config_class: Any, **keys: object) -> Any:
    """The class's object for these keys, or None if it does not take them."""
    try:
        return config_class(**keys)
    except (StrictDataclassError, ValueError, TypeError, AttributeError, KeyError):
        return None


def rope_defaults(config_class: Any, words: set[str]) -> dict[str, object]:
    """The base, the fraction, and the whole block that the class takes where a file has none."""
    found: dict[str, object] = {}
    if isinstance(config_class.default_theta, int | float) and config_class.default_theta != 1e4:
        found["rope_theta"] = config_class.default_theta
    bases = {word: PROBE for word in words if re.search("rope_theta$|base_freq$|emb_base$", word)}
    bases.pop("layer_rope_theta", None)
    block = dict(getattr(built(config_class, **bases), "rope_parameters", None) or {})
    if any(isinstance(inner, dict) for inner in block.values()):
        kinds = {kind: inner for kind, inner in block.items() if isinstance(inner, dict)}
        return found if str(PROBE) in str(block) else found | {"rope_parameters": kinds}
    # A few classes have a fraction only in the block that they take where a file has none.
    bare = built(config_class, rope_parameters={"rope_theta": PROBE})
    fraction = getattr(bare, "rope_parameters", block).get("partial_rotary_factor", 1)
    if fraction != 1:
        found["partial_rotary_factor"] = fraction
    if block.get("partial_rotary_factor") == fraction:
        del block["partial_rotary_factor"]
    block = {k: v for k, v in block.items() if v not in (PROBE, USUAL.get(k)) and k not in DERIVED}
    if block.keys() - {"rope_type", "mrope_section"}:
        found["rope_parameters"] = block
    return found


def key_rules(config_class: Any, words: set[str]) -> Iterator[str]:
    defaults = {f.name: f.default for f in dataclasses.fields(config_class) if is_plain(f.default)}
    if "rope_parameters" in {field.name for field in dataclasses.fields(config_class)}:
        defaults = rope_defaults(config_class, words) | defaults
    formulas = {key: spelled(value) for key, value in defaults.items()}
    # Some classes derive a size from the others where it is null.
    heads: Any = defaults.get("num_attention_heads", 1)
    for key in formulas.keys() & {"head_dim", "num_key_value_heads"}:
        if getattr(built(config_class, **{key: None}, hidden_size=64 * heads), key, None):
            formulas[key] += f" if not null({key})"
    for alias, key in config_class.attribute_map.items():
        if alias in words:
            formulas[alias] = f"{key} | ({formulas[alias]})" if alias in formulas else key
            words = words | {key}
        elif key in words:
            formulas[key] = f"{alias} | ({formulas[key]})" if key in formulas else alias
    return (f"{key} = {formula};" for key, formula in formulas.items() if key in words)


def tower_rules(config_class: Any) -> Iterator[str]:
    for key, spec in config_class.sub_configs_defaults.items():
        name = key.removesuffix("_config").upper()
        if name in ("ATTN", "FFN", "THINKER"):
            continue
        is_fixed = issubclass(spec.config_class, transformers.PreTrainedConfig)
        named = [] if is_fixed else [f"{key}.model_type"]
        if choices := named + [spelled(spec.model_type)] * bool(spec.model_type):
            yield f"{name}_TYPE = {' | '.join(choices)};"
        if spec.optional and name != "TEXT":
            yield f"{name}_CONFIG = {key};"


def rules_for(name: str) -> list[str]:
    rules = LISTING["rules_of"]("any_model") + LISTING["rules_of"](name)
    words = set(re.findall(r"(?<![.\w])\w+", re.sub(r"'(?:[^']|'(?=[a-z]))*'", "", rules)))
    if name in transformers.CONFIG_MAPPING:
        config_class = transformers.CONFIG_MAPPING[name]
        if (
            "text_config" in config_class.sub_configs
            or "TEXT_TYPE" in words
            or "JOINS_TOWERS = true" in rules
        ):
            words = set(re.findall(r"\w+", LISTING["rules_of"](name)))
        return [*key_rules(config_class, words), *tower_rules(config_class)]
    if name in dir(diffusers):
        parameters = inspect.signature(getattr(diffusers, name).__init__).parameters.values()
        return [
            f"{p.name} = {spelled(p.default)};"
            for p in parameters
            if p.name in words and is_plain(p.default)
        ]
    return []


def filled(rules: tuple[str, ...]) -> list[str]:
    """Lines of whole rules. Only a rule that is longer than a line is broken."""
    lines: list[str] = []
    for rule in rules:
        if lines and len(lines[-1]) + len(rule) < WIDTH:
            lines[-1] += f" {rule}"
        else:
            lines += textwrap.wrap(rule, WIDTH, drop_whitespace=False, break_on_hyphens=False)
    return lines


def text() -> str:
    groups = defaultdict(list)
    for name in sorted(set(LISTING["model_types"]()) - set(LISTING["names_in"]("remote_families"))):
        if rules := tuple(sorted(rules_for(name))):
            groups[rules].append(name)
    lines = [
        f"/* Written by write_defaults.py, from transformers {transformers.__version__} and "
        f"diffusers {diffusers.__version__}. */",
        '#include "catalogue.h"\n\n// clang-format off\nconst pcfg_entry pcfg_defaults[] = {',
    ]
    for rules, names in groups.items():
        listed = f"{{NAMES({', '.join(map(json.dumps, names))}),"
        lines += textwrap.wrap(
            listed, 100, initial_indent=" " * 4, subsequent_indent=" " * 11, break_on_hyphens=False
        )
        lines.append("\n".join(f'     "{piece}"' for piece in filled(rules)) + "},")
    return "\n".join([*lines, "    {0}};\n"])


if __name__ == "__main__":
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    OUTPUT.write_text(text(), encoding="utf-8")
