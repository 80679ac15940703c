"""The attention of each family of models with a relative encoding, for `_patch_relative`.

Each function takes the place of a method of the model's, and so has its arguments.
"""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate, linear

from ..relative import Relative
from . import _cpu, _tiled_attention
from ._modes import is_stock
from ._relative_terms import Terms
from ._tiled_attention import Positions, attend

_relative = lru_cache(maxsize=64)(Relative)


@dataclass
class Deferred:
    """Passes between layers in place of a tensor with an entry for each pair of tokens.

    Our attention reads `compact`. The tensor itself is made only if the model's own code runs.
    """

    make: Callable[[], Any]
    compact: Any = None

    @cached_property
    def value(self) -> Any:
        return self.make()


@dataclass
class Replacement:
    """A method of some classes of transformers. It decorates the code to run instead."""

    classes: str  # a regular expression for the end of their qualified names
    method: str = "forward"
    serves: Callable[[Any], Any] = lambda module: True
    # Gives a trial's keyword arguments, or None, from a module and a source of random tensors.
    example: Callable[[Any, Any], Any] = lambda module, random: None
    # A quick test of a call's arguments, which leaves the call to the model's own code.
    too_small: Callable[..., bool] | None = None

    def __call__(self, ours: Callable[..., Any]) -> Callable[..., Any]:
        REPLACEMENTS.append((self, ours))
        return ours


REPLACEMENTS: list[tuple[Replacement, Callable[..., Any]]] = []


def _heads(x: Tensor, dim: int) -> Tensor:
    """[batch, tokens, heads × dim] as [batch, heads, tokens, dim]."""
    return x.view(*x.shape[:2], -1, dim).transpose(1, 2)


def _qkv(x: Tensor, dim: int, *projections: Any) -> list[Tensor]:
    return [_heads(project(x), dim) for project in projections]


def _by_distance(behind: int, ahead: int) -> Relative:
    """A row for each key from `behind` places before its query to `ahead` places after it."""
    return _relative(map="clipped", lowest=-ahead, highest=behind, reversed=True)


def _is_inferring(module: Any) -> bool:
    """Only then may a table be kept or deferred, since neither would pass a gradient on."""
    return not (module.training or torch.is_grad_enabled())


def _dense(handle: Relative, table: Any, queries: int, keys: int, offset: int = 0) -> Tensor:
    """A table's bias, [1, heads, queries, keys]."""
    shape = 1, table.shape[1], queries, keys
    return Positions(handle).bias(Terms(table), shape, offset, dtype=table.dtype)


# DeBERTa


@lru_cache(maxsize=16)
def _deberta_map(bucket: Any, buckets: int, far: int) -> Relative:
    if buckets <= 0:
        return Relative(map="clipped", lowest=-far, highest=far - 1)
    # The model's own function decides the edges, since it rounds in float32.
    rows = bucket(torch.arange(-2 * far, 2 * far, device="cpu"), buckets, far).long() + buckets
    return Relative(axes=[{"lowest": -2 * far, "rows": rows.clamp(0, 2 * buckets - 1).tolist()}])


def _projected(module: Any, name: str, embeddings: Tensor, rows: slice) -> Any:
    """Those rows of the position embeddings, through the module's projection `name`, as heads.

    Inference keeps the table of a plain linear layer, with a copy of each tensor that it came
    from. Only a comparison of their bytes notices every change, such as an edit through `.data`.
    """
    project, dim = getattr(module, name), module.attention_head_size
    if not (_is_inferring(module) and is_stock(project, torch.nn.Linear)):
        return _heads(project(embeddings[None, rows]), dim)
    sources = [x for x in (embeddings, project.weight, project.bias) if x is not None]
    if not all(_cpu.suits_library(x) and x.is_contiguous() for x in sources):
        return _heads(project(embeddings[None, rows]), dim)
    autocast = torch.is_autocast_enabled("cpu") and torch.get_autocast_dtype("cpu")
    form = torch.nn.Linear.forward, autocast, [(x.dtype, x.shape) for x in sources]
    # `Tensor.numpy` would fix the size of their storage for good, and FSDP resizes it.
    contents = [np.from_dlpack(x.view(torch.uint8)).data for x in sources]
    kept = vars(module).setdefault("_posenc", {})
    origin, table = kept.get(name, (None, None))
    if origin != (form, contents):
        table = _heads(project(embeddings[None]), dim).contiguous()
        # A bytearray compares with memcmp, which is several times as fast as `torch.equal`.
        kept[name] = (form, [*map(bytearray, contents)]), table
    return table[:, :, rows]


def _is_plain_deberta(module: Any) -> bool:
    known = 0 < len(module.pos_att_type) == len({"c2p", "p2c"} & {*module.pos_att_type})
    return module.relative_attention and known and not getattr(module, "talking_head", False)


def _has_plain_layers(encoder: Any) -> bool:
    return all(_is_plain_deberta(layer.attention.self) for layer in encoder.layer)


def _deberta_example(module: Any, random: Any) -> Any:
    is_first, far = hasattr(module, "in_proj"), module.max_relative_positions
    width = (module.in_proj if is_first else module.key_proj).in_features
    x, present = random(1, 6, width), torch.arange(6)[None] < 5
    sizes, span = ((), far) if is_first else ((module.position_buckets, far), module.pos_ebd_size)
    distances = partial(vars(inspect.getmodule(module))["build_relative_position"], x, x, *sizes)
    mask = Deferred(lambda: present[:, None, None] & present[:, None, :, None], present)
    given = {"relative_pos": Deferred(distances), "rel_embeddings": random(2 * span, width)}
    return {"hidden_states": x, "attention_mask": mask, **given}


@Replacement(
    r"deberta(_v2)?\.DisentangledSelfAttention", serves=_is_plain_deberta, example=_deberta_example
)
def _deberta(
    module: Any,
    hidden_states: Tensor,
    attention_mask: Any,
    output_attentions: bool = False,
    query_states: Tensor | None = None,
    relative_pos: Any = None,
    rel_embeddings: Any = None,
) -> Any:
    from_encoder = isinstance(relative_pos, Deferred) and isinstance(attention_mask, Deferred)
    if output_attentions or query_states is not None or not from_encoder:
        return NotImplemented
    x, dim, kinds = hidden_states, module.attention_head_size, module.pos_att_type
    if hasattr(module, "in_proj"):  # DeBERTa 1
        q, k, v = _heads(module.in_proj(x), 3 * dim).chunk(3, 3)
        q, v = q + module.q_bias.view(-1, 1, dim), v + module.v_bias.view(-1, 1, dim)
        names, buckets = ("pos_proj", "pos_q_proj"), 0
    else:
        q, k, v = _qkv(x, dim, module.query_proj, module.key_proj, module.value_proj)
        prefix = "" if module.share_att_key else "pos_"
        names, buckets = (f"{prefix}key_proj", f"{prefix}query_proj"), module.position_buckets
    bucket = getattr(inspect.getmodule(type(module).forward), "make_log_bucket_position", None)
    handle = _deberta_map(bucket, buckets, module.max_relative_positions)
    reach = handle.reach(x.shape[1], x.shape[1])
    embeddings, rows = module.pos_dropout(rel_embeddings), slice(reach.start, reach.stop)
    tables = [
        _projected(module, name, embeddings, rows) if kind in kinds else None
        for kind, name in zip(("c2p", "p2c"), names, strict=True)
    ]
    scale, present = (dim * (1 + len(kinds))) ** -0.5, attention_mask.compact
    positions = Positions(handle, None, tables[0], tables[1], scale=scale, first_row=reach.start)
    mask = None if present is None else present[:, None, None]
    out = attend(q, k, v, positions, mask, scale, module.dropout.p * module.dropout.training)
    if present is not None:  # a query that is padding gives every key the same weight
        out = out.where(present[..., None], v.mean(2).flatten(1)[:, None])
    return out, None


@Replacement("Deberta(V2)?Encoder", "get_attention_mask", _has_plain_layers)
def _deberta_mask(encoder: Any, attention_mask: Tensor) -> Any:
    if attention_mask.ndim != 2:
        return NotImplemented
    own = partial(encoder._unpatched.get_attention_mask, encoder, attention_mask)
    return Deferred(own, None if attention_mask.all() else attention_mask.bool())


@Replacement("Deberta(V2)?Encoder", "get_rel_pos", _has_plain_layers)
def _deberta_distances(
    encoder: Any, hidden_states: Tensor, query_states: Any = None, relative_pos: Any = None
) -> Any:
    if query_states is not None or relative_pos is not None:
        return NotImplemented
    return Deferred(partial(encoder._unpatched.get_rel_pos, encoder, hidden_states))


# T5, and WavLM, which gates the same bias

_T5_CLASSES = "(T5|MT5|LongT5|SwitchTransformers|Pop2Piano|Udop)Attention"
# With fewer queries, the model's own bias costs no more than `_t5_table` does.
_T5_LEAST_QUERIES = 96


def _t5_table(module: Any) -> tuple[Relative, Tensor]:
    """A map and its table, with a row for each distance, from the model's own buckets."""
    far = module.relative_attention_max_distance
    own = getattr(module, "_unpatched", type(module)).compute_bias
    table = own(module, 1, 2 * far + 1, past_seen_tokens=far)[0, :, 0].T.contiguous()
    return _by_distance(far, far), table


@Replacement(
    f"{_T5_CLASSES}|UMT5Attention",
    "compute_bias",
    serves=lambda module: module.has_relative_attention_bias,
    example=lambda module, random: {"query_length": 2, "key_length": 300, "past_seen_tokens": 150},
    too_small=lambda module, query_length, *rest, **named: query_length < _T5_LEAST_QUERIES,
)
def _t5_bias(
    module: Any, query_length: int, key_length: int, device: Any = None, past_seen_tokens: Any = 0
) -> Any:
    return _dense(*_t5_table(module), query_length, key_length, int(past_seen_tokens))


def _t5_example(module: Any, random: Any) -> Any:
    x = random(1, 6, module.d_model)
    return {"hidden_states": x} if module.has_relative_attention_bias else None


def _fits_one_tile(module: Any, hidden_states: Tensor, *rest: Any, **named: Any) -> bool:
    return bool(module.n_heads * hidden_states.shape[1] ** 2 <= _tiled_attention.TILE_SCORES)


def _in_encoder(module: Any) -> bool:
    return not module.is_decoder


@Replacement(_T5_CLASSES, serves=_in_encoder, example=_t5_example, too_small=_fits_one_tile)
def _t5(
    module: Any,
    hidden_states: Tensor,
    mask: Any = None,
    key_value_states: Any = None,
    position_bias: Any = None,
    **others: Any,
) -> Any:
    """The first layer defers its bias, which the later ones share."""
    x, tokens = hidden_states, hidden_states.shape[1]
    if position_bias is None and module.has_relative_attention_bias and _is_inferring(module):
        own = partial(module.compute_bias, tokens, tokens)
        position_bias = Deferred(own, Positions(*_t5_table(module)))
    cached = any(others.get(name) is not None for name in ("cache", "past_key_values"))
    if not isinstance(position_bias, Deferred) or key_value_states is not None or cached:
        return NotImplemented
    q, k, v = _qkv(x, module.key_value_proj_dim, module.q, module.k, module.v)
    dropout = module.dropout * module.training
    out = attend(q, k, v, position_bias.compact, mask, module.scaling, dropout)
    return module.o(out), position_bias, None


@Replacement("UMT5Attention", serves=_in_encoder, example=_t5_example, too_small=_fits_one_tile)
def _umt5(
    module: Any,
    hidden_states: Tensor,
    encoder_hidden_states: Any = None,
    cache: Any = None,
    attention_mask: Any = None,
    **rest: Any,
) -> Any:
    result = _t5(module, hidden_states, attention_mask, encoder_hidden_states, cache=cache, **rest)
    return result if result is NotImplemented else (result[0], None)


def _wavlm_example(module: Any, random: Any) -> Any:
    x = random(1, 6, module.embed_dim)
    return {"hidden_states": x} if hasattr(module, "rel_attn_embed") else None


@Replacement("WavLMAttention", example=_wavlm_example)
def _wavlm(
    module: Any,
    hidden_states: Tensor,
    attention_mask: Any = None,
    position_bias: Any = None,
    *rest: Any,
    **others: Any,
) -> Any:
    x, far = hidden_states, module.max_distance
    if position_bias is None and _is_inferring(module):
        buckets = module._relative_positions_bucket(torch.arange(-far, far + 1, device=x.device))
        position_bias = Deferred(
            lambda: module.compute_bias(x.shape[1], x.shape[1]).repeat(len(x), 1, 1),
            Positions(_by_distance(far, far), module.rel_attn_embed(buckets)),
        )
    if not isinstance(position_bias, Deferred):
        return NotImplemented
    gates = module.gru_rel_pos_linear(_heads(x, module.head_dim)).unflatten(3, (2, 4)).sum(4)
    a, b = gates.sigmoid().chunk(2, 3)
    positions = position_bias.compact._replace(gate=a * (b * module.gru_rel_pos_const - 1) + 2)
    # The model reads its projections' weights, and never calls them.
    *inputs, output = (
        partial(linear, weight=f.weight, bias=f.bias)
        for f in (module.q_proj, module.k_proj, module.v_proj, module.out_proj)
    )
    q, k, v = _qkv(x, module.head_dim, *inputs)
    mask = None if attention_mask is None else attention_mask[:, None, None] == 1
    return output(attend(q, k, v, positions, mask, module.head_dim**-0.5, 0)), None, position_bias


# Conformers


def _transformer_xl(module: Any, queries: Tensor, project: Any, embeddings: Tensor) -> Positions:
    """`embeddings` run from the greatest distance down. Only dropout makes a batch's differ."""
    far = queries.shape[2] - 1
    rows = _heads(project(embeddings if module.training else embeddings[:1]), queries.shape[3])
    most = 1 << far.bit_length()  # so that one handle serves all lengths up to a power of two
    handle = _by_distance(most, most)
    return Positions(handle, None, rows, None, queries, module.scaling, first_row=most - far)


def _parakeet_example(module: Any, random: Any) -> Any:
    width = module.config.hidden_size
    return {"hidden_states": random(1, 6, width), "position_embeddings": random(1, 11, width)}


@Replacement(
    "ParakeetEncoderAttention",
    serves=lambda module: module.num_key_value_groups == 1,
    example=_parakeet_example,
)
def _parakeet(
    module: Any,
    hidden_states: Tensor,
    position_embeddings: Tensor,
    attention_mask: Any = None,
    **others: Any,
) -> Any:
    q, k, v = _qkv(hidden_states, module.head_dim, module.q_proj, module.k_proj, module.v_proj)
    q, by_position = q + module.bias_u[:, None], q + module.bias_v[:, None]
    positions = _transformer_xl(module, by_position, module.relative_k_proj, position_embeddings)
    mask = None if attention_mask is None else attention_mask.bool()
    dropout = module.attention_dropout * module.training
    return module.o_proj(attend(q, k, v, positions, mask, module.scaling, dropout)), None


def _conformer_example(module: Any, random: Any) -> Any:
    x, embeddings = (random(1, rows, module.num_heads * module.head_size) for rows in (80, 159))
    return {"hidden_states": x, "relative_position_embeddings": embeddings}


@Replacement(
    "(Wav2Vec2Bert|Wav2Vec2Conformer|SeamlessM4T(v2)?Conformer)SelfAttention",
    serves=lambda module: module.position_embeddings_type in ("relative", "relative_key"),
    example=_conformer_example,
)
def _conformer(
    module: Any,
    hidden_states: Tensor,
    attention_mask: Any = None,
    relative_position_embeddings: Any = None,
    **others: Any,
) -> Any:
    x, embeddings, scale = hidden_states, relative_position_embeddings, module.scaling
    q, k, v = _qkv(x, module.head_size, module.linear_q, module.linear_k, module.linear_v)
    if module.position_embeddings_type == "relative":
        q, by_position = q + module.pos_bias_u[:, None], q + module.pos_bias_v[:, None]
        positions = _transformer_xl(module, by_position, module.linear_pos, embeddings)
    else:
        left, right = module.left_max_position_embeddings, module.right_max_position_embeddings
        rows = module.distance_embedding(torch.arange(left + right + 1, device=q.device))
        positions = Positions(_by_distance(left, right), None, rows[None, None].to(q), scale=scale)
    dropout = module.dropout.p * module.training
    return module.linear_out(attend(q, k, v, positions, attention_mask, scale, dropout)), None


# Vision


@Replacement(
    r"(\w*Sam|SamHQ|GotOcr2|PPFormulaNet|SLANeXt)Vision(Sdpa)?Attention",
    serves=lambda module: module.use_rel_pos,
    example=lambda module, random: {"hidden_states": random(1, 3, 5, module.qkv.in_features)},
)
def _sam(module: Any, hidden_states: Tensor, output_attentions: Any = None) -> Any:
    if output_attentions:
        return NotImplemented
    batch, height, width, _ = hidden_states.shape
    q, k, v = _heads(module.qkv(hidden_states).flatten(1, 2), module.rel_pos_h.shape[1]).chunk(3, 1)
    axes = (module.rel_pos_h, height), (module.rel_pos_w, width)
    tables = [interpolate(table.T[None], 2 * cells - 1, mode="linear") for table, cells in axes]
    handle = _relative(map="window", height=height, width=width, separate_axes=True)
    positions = Positions(handle, for_queries=torch.cat(tables, 2).mT[None])
    # SAM's eager class applies its dropout, but its other class and ViTDet have none.
    drops = module.training and not re.search("Sdpa|VitDet", type(module).__name__)
    out = attend(q, k, v, positions, None, module.scale, drops and module.dropout)
    return module.proj(out.view(batch, height, width, -1)), None


@Replacement(
    "VitDetAttention",
    serves=lambda module: module.use_relative_position_embeddings,
    example=lambda module, random: {"hidden_state": random(1, 3, 5, module.qkv.in_features)},
)
def _vitdet(module: Any, hidden_state: Tensor, output_attentions: bool = False) -> Any:
    return NotImplemented if output_attentions else _sam(module, hidden_state)[:1]


@Replacement("SwinRelativePositionBias", example=lambda module, random: {})
def _swin_bias(module: Any) -> Tensor:
    height, width = module.window_size
    handle = _relative(map="window", height=height, width=width)
    return _dense(handle, module.relative_position_bias_table, height * width, height * width)


@Replacement("swin.SwinLayer", "get_attn_mask", serves=lambda layer: layer.shift_size)
def _swin_mask(layer: Any, height: int, width: int, dtype: Any, device: Any) -> Any:
    """The mask of shifted windows depends on these alone, so the last one is kept."""
    key = height, width, dtype, device, layer.window_size, layer.shift_size
    kept, mask = vars(layer).get("_posenc", (None, None))
    if key != kept:
        with torch.inference_mode(False):
            mask = layer._unpatched.get_attn_mask(layer, height, width, dtype, device)
        vars(layer)["_posenc"] = key, mask
    return mask


@Replacement(
    "(Beit|Data2VecVision)RelativePositionBias",
    example=lambda module, random: {"window_size": (3, 5)},
)
def _beit_bias(
    module: Any, window_size: Any, interpolate_pos_encoding: bool = False, dim_size: Any = None
) -> Any:
    (height, width), (old_height, old_width) = window_size, module.window_size
    tokens, table = height * width + 1, module.relative_position_bias_table
    if interpolate_pos_encoding and dim_size != tokens:
        return NotImplemented
    # The model reads its table with the two axes exchanged, and was trained so.
    cells = table[:-3].T.reshape(1, -1, 2 * old_width - 1, 2 * old_height - 1)
    cells = interpolate(cells, (2 * height - 1, 2 * width - 1), mode="bilinear")
    handle = _relative(map="window", height=height, width=width, class_tokens=1)
    return _dense(handle, torch.cat((cells[0].flatten(1).T, table[-3:])), tokens, tokens)
