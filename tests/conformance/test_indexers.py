"""Each indexer tower, against the queries and keys that the model's own indexers compute."""

import json

import compare
import observe
import posenc
import pytest
import tiny
import torch
from torch.overrides import TorchFunctionMode
from variants import VARIANTS

HEADS, WIDTH = 2, 80
SIZES = {"index_n_heads": HEADS, "index_head_dim": WIDTH, "index_block_size": 4096}
SPARSE = {"sparse_num_index_heads": HEADS, "sparse_index_dim": WIDTH, "sparse_block_size": 4096}
CASES = [
    ("axk2", SIZES),
    ("deepseek_v32", SIZES),
    ("deepseek_v4", SIZES),
    ("deepseek_v4", SIZES | {"compress_ratios": [0, 4, 128, 4]}),
    ("glm_moe_dsa", SIZES),
    ("glm_moe_dsa", SIZES | {"index_topk_pattern": "FSFS"}),
    ("glm_moe_dsa", SIZES | {"index_topk_freq": 2, "index_skip_topk_offset": 1}),
    ("hy_v4", SIZES),
    ("hy_v4", SIZES | {"indexer_types": ["full", "shared", "shared", "full"]}),
    ("minimax_m3_vl_text", SIZES | {"layer_types": ["full_attention", "minimax_m3_sparse"] * 2}),
    (
        "minimax_m3_vl_text",
        {
            "layer_types": None,
            "sparse_attention_config": SPARSE | {"sparse_attention_freq": [1, 0, 0, 1]},
        },
    ),
    ("qwen4_exp_text", {"indexer_n_heads": HEADS, "indexer_head_dim": 288}),
]
# They pool their keys in blocks before they turn them.
POOLED_KEYS = {"deepseek_v4", "qwen4_exp_text"}


class Joins(TorchFunctionMode):
    """Each indexer ends a rotation by joining the turned channels with the others."""

    def __init__(self):
        super().__init__()
        self.layer, self.results = None, {}

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        result = function(*arguments, **keywords or {})
        if function is torch.cat and self.layer is not None:
            self.results.setdefault(self.layer, []).append(result)
        return result

    def watch(self, model):
        for name, module in model.named_modules():
            if type(module).__name__.endswith("Indexer"):
                layer = int(next(filter(str.isdigit, name.split("."))))
                module.register_forward_pre_hook(lambda *_, i=layer: setattr(self, "layer", i))
                module.register_forward_hook(lambda *_: setattr(self, "layer", None))


def last_heads(results, heads, dim):
    """The last of `results` that holds these heads of each token, as [1, heads, tokens, dim]."""
    shapes = (1, observe.TOKENS, heads, dim), (1, heads, observe.TOKENS, dim)
    found = [result for result in results if result.shape in shapes][-1]
    return found if found.shape == shapes[1] else found.transpose(1, 2)


@pytest.mark.parametrize("variant", ["defaults", "yarn_mscale"])
@pytest.mark.parametrize(("model_type", "own_keys"), CASES)
def test_indexer(model_type, own_keys, variant):
    keys = VARIANTS[variant](model_type) | own_keys
    reference = tiny.load_config(keys)
    observer, joins = observe.Observer(reference), Joins()
    joins.watch(observer.model)
    with joins:
        observer.run([0] * observe.TOKENS, rotates=False)
        plain, joins.results = joins.results, {}
        ids = observer.run(observe.POSITIONS[1]).ids

    for text in json.dumps(keys), reference.to_json_string():
        tower = posenc.Config.parse(text).tower("indexer")
        layers = [i for i in range(tower.describe().layers) if tower.describe_layer(i).attends]
        assert layers == list(plain) != []
        for layer in layers:
            info, rope = tower.describe_layer(layer), posenc.Rope(**tower.rope_options(layer))
            for heads in [info.heads] + [info.key_heads] * (model_type not in POOLED_KEYS):
                ours = rope.apply(last_heads(plain[layer], heads, info.dim), dims="bhsd", ids=ids)
                theirs = last_heads(joins.results[layer], heads, info.dim)
                compare.check_encoded(f"layer {layer}'s {heads} heads", ours, theirs, ids)
