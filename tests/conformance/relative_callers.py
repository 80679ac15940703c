"""How a caller forms each family's scores from the weights of one attention module, `m`."""

import posenc
import torch

BOXES = torch.arange(37 * 4).view(1, 37, 4).mul(37).remainder(90).sort().values


def named(module, *names):
    return next(getattr(module, name) for name in names if hasattr(module, name))


class Layer:
    """What the config says of one layer, and the helpers that a caller would have."""

    def __init__(self, config, index, model):
        self.model, self.info = model, config.describe_layer(index)
        self.options = config.relative_options(index)
        self.map, self.scale = posenc.Relative(**self.options), self.info.softmax_scale

    def heads(self, x):
        return x.unflatten(-1, (self.info.heads, self.info.dim)).transpose(-2, -3)

    def project(self, module, x):
        queries = named(module, "q_proj", "linear_q", "query_proj", "query", "q")
        keys = named(module, "k_proj", "linear_k", "key_proj", "key", "k")
        return self.heads(queries(x)), self.heads(keys(x))

    def scores(self, q, k, **terms):
        """The terms must have exactly the map's rows."""
        for name in terms.keys() & {"table", "by_query", "by_key"}:
            terms[name] = terms[name].contiguous()
            assert terms[name].shape[0 if name == "table" else -1] == self.map.rows
        return self.map.apply((q @ k.mT * self.scale).contiguous(), offset=0, **terms)

    def sinusoids(self, width, **options):
        assert self.options["reversed"]
        ids = self.options["highest"] - torch.arange(self.map.rows)
        return posenc.Sinusoidal(dim=width, **options).apply(
            torch.zeros(1, len(ids), width), ids=ids
        )[0]


def deberta(layer, m, x):
    rows = layer.model.encoder
    rows = getattr(rows, "encoder", rows).get_rel_embedding()
    if hasattr(m, "in_proj"):
        q, k, _ = m.transpose_for_scores(m.in_proj(x)).chunk(3, -1)
        q = q + layer.heads(m.q_bias[None])
    else:
        q, k = layer.project(m, x)
    terms = {}
    if "c2p" in m.pos_att_type:
        terms["by_query"] = (
            q @ layer.heads(named(m, "pos_proj", "pos_key_proj", "key_proj")(rows)).mT
        )
    if "p2c" in m.pos_att_type:
        terms["by_key"] = (
            k @ layer.heads(named(m, "pos_q_proj", "pos_query_proj", "query_proj")(rows)).mT
        )
    return layer.scores(q, k, scale=layer.scale, **terms)


def xlnet(layer, m, x):
    q, k = (torch.einsum("ibc,chd->bhid", x, weights) for weights in (m.q, m.k))
    rows = torch.einsum("rc,chd->hdr", layer.sinusoids(x.shape[-1], order="sin_cos"), m.r)
    by_query = (q + m.r_r_bias[:, None]) @ rows
    return layer.scores(q + m.r_w_bias[:, None], k, by_query=by_query, scale=layer.scale)


def layoutlm(layer, m, x):
    encoder, ids = layer.model.encoder, torch.arange(x.shape[1]).view(1, -1, 1)
    tables = [encoder.rel_pos_bias]
    if encoder.has_spatial_attention_bias:
        tables += [encoder.rel_pos_x_bias, encoder.rel_pos_y_bias]
        ids = torch.cat([ids, BOXES[..., [0, 3]]], -1)
    table = torch.cat([table.weight.T for table in tables])
    scale = layer.scale if layer.model.config.model_type == "layoutlmv3" else 1
    return layer.scores(*layer.project(m, x), table=table, scale=scale, ids=ids, key_ids=ids)


def t5(layer, m, x):
    stack = layer.model.decoder if m.is_decoder else layer.model.encoder
    table = stack.block[0].layer[0].SelfAttention.relative_attention_bias.weight
    return layer.scores(*layer.project(m, x), table=table)


def conformer(layer, m, x):
    q, k = layer.project(m, x)
    rows = layer.heads(named(m, "relative_k_proj", "linear_pos")(layer.sinusoids(x.shape[-1])))
    u, v = (named(m, f"bias_{name}", f"pos_bias_{name}")[:, None] for name in "uv")
    return layer.scores(q + u, k, by_query=(q + v) @ rows.mT, scale=layer.scale)


def shaw(layer, m, x):
    if hasattr(m, "context_size"):
        x = getattr(m, "pre_norm", torch.nn.Identity())(x).view(-1, m.context_size, x.shape[-1])
    if hasattr(m, "to_kv"):
        q, k = layer.heads(m.to_q(x)), layer.heads(m.to_kv(x).chunk(2, -1)[0])
    else:
        q, k = layer.project(m, x)
    rows = named(m, "distance_embedding", "rel_pos_emb", "emb_rel_k")
    return layer.scores(q, k, by_query=q @ getattr(rows, "weight", rows).mT, scale=layer.scale)


def wavlm(layer, m, x):
    a, b = m.gru_rel_pos_linear(layer.heads(x)).unflatten(-1, (2, 4)).sum(-1).sigmoid().chunk(2, -1)
    table = layer.model.encoder.layers[0].attention.rel_attn_embed.weight
    return layer.scores(
        *layer.project(m, x), table=table, gate=a * (b * m.gru_rel_pos_const - 1) + 2
    )


def window(layer, m, x):
    """BEiT keeps its table in each layer, or in the attention, or once for all layers."""
    holders = [m, *(owner for owner in layer.model.modules() if m in owner.children()), layer.model]
    tables = (p for h in holders for n, p in h.named_parameters() if n.endswith("bias_table"))
    return layer.scores(*layer.project(m, x), table=next(tables))


def swin_v2(layer, m, x):
    q, k = (torch.nn.functional.normalize(heads, dim=-1) for heads in layer.project(m, x))
    table = 16 * m.continuous_position_bias_mlp(m.relative_coords_table).flatten(0, -2).sigmoid()
    return layer.scores(q * m.logit_scale.exp(), k, table=table)


def sam(layer, m, x):
    q, k, _ = map(layer.heads, m.qkv(x).flatten(1, 2).chunk(3, -1))
    return layer.scores(q, k, by_query=q @ torch.cat([m.rel_pos_h, m.rel_pos_w]).T)
