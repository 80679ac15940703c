"""Each sub-config of a known model is a tower, which is read as that sub-config is, or refused."""

import json

import posenc
import pytest
import tiny
from compare import resolved
from model_types import LISTING, NESTING_KEYS, REFUSED, WRAPPERS, installed, rotates
from test_defaults import NEEDED, nest, text_type, untyped

HOLDERS = [name for name in installed(*LISTING["TITLES"]) if tiny.config_class(name).sub_configs]
# These sub-configs hold settings, or a part that has no attention and adds no positions.
NO_PART = {
    "attn_config",
    "ffn_config",
    "dac_config",
    "head_config",
    "streaming_config",
    "flow_head_config",
    "diffusion_head_config",
}


def default_keys(model_type):
    if model_type not in WRAPPERS:
        return {"model_type": model_type} | NEEDED.get(model_type, {})
    return nest(model_type, untyped(model_type) | NEEDED.get(text_type(model_type), {}))


def parts_of(reference):
    """By each tower's name. The parts of the text model that a wrapper holds are its own too."""
    for key, spec in reference.sub_configs_defaults.items():
        part = getattr(reference, key)
        if key in NESTING_KEYS:
            yield from parts_of(part)
        elif key not in NO_PART and (part is not None or not spec.optional):
            yield key.removesuffix("_config"), part


@pytest.mark.sampled
@pytest.mark.parametrize("model_type", HOLDERS)
def test_no_part_is_dropped(model_type):
    reference = tiny.load_config(default_keys(model_type))
    config = posenc.Config.parse(reference.to_json_string(use_diff=False))
    parts = dict(parts_of(reference))
    assert parts.keys() <= set(config.towers())
    for name, part in parts.items():
        part_type = type(part).model_type
        if part_type in posenc.families():
            alone = json.loads(part.to_json_string(use_diff=False)) | {"model_type": part_type}
            assert resolved(config.tower(name)) == resolved(posenc.Config.parse(json.dumps(alone)))
        elif (
            rotates(type(part)) and part_type not in REFUSED and model_type != "esmfold2"
        ) or model_type == "metaclip_2":
            assert config.tower(name).describe().layers > 0
        else:
            with pytest.raises(posenc.UnsupportedError, match=f"the {name} tower cannot be read"):
                config.tower(name)
