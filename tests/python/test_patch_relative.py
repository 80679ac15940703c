"""`posenc.patch` on tiny models with relative encodings, with random weights."""

import copy
import pickle
import sys

import posenc
import pytest
import torch
import transformers
from posenc.nn import _patch_classes, _patch_families, _tiled_attention
from torch.testing import assert_close

TOKENS = 60
SIZES = {
    "hidden_size": 32,
    "num_attention_heads": 4,
    "num_hidden_layers": 2,
    "intermediate_size": 8,
}
DEBERTA = SIZES | {
    "vocab_size": 9,
    "relative_attention": True,
    "max_relative_positions": 40,
    "pos_att_type": ["p2c", "c2p"],
}
V3 = DEBERTA | {"position_buckets": 16, "share_att_key": True, "norm_rel_ebd": "layer_norm"}
T5 = {
    "vocab_size": 9,
    "d_model": 32,
    "d_kv": 8,
    "num_heads": 4,
    "d_ff": 8,
    "num_layers": 2,
    "relative_attention_max_distance": 20,
}
SPEECH = SIZES | {"mask_time_prob": 0, "layerdrop": 0, "attention_dropout": 0.1}
W2V_BERT = SPEECH | {"feature_projection_input_dim": 8, "left_max_position_embeddings": 9}
CONVOLUTION = {
    "conv_dim": [8],
    "conv_stride": [1],
    "conv_kernel": [1],
    "num_conv_pos_embeddings": 2,
}
IMAGE = SIZES | {"image_size": 32, "patch_size": 4}
SAM = IMAGE | {
    "window_size": 3,
    "global_attn_indexes": [1],
    "mlp_dim": 8,
    "output_channels": 8,
    "attention_dropout": 0.1,
}


def padding():
    mask = torch.ones(3, TOKENS, dtype=torch.long)
    mask[1, 41:], mask[2, :7] = 0, 0
    return mask


def text():
    return {"input_ids": torch.randint(9, (3, TOKENS)), "attention_mask": padding()}


def translation():
    return text() | {"decoder_input_ids": torch.randint(9, (3, 50))}


def frames():
    return {
        "input_features": torch.randn(3, TOKENS, 8),
        "attention_mask": padding().sort(1, True)[0],
    }


def samples():
    return {"input_values": torch.randn(3, TOKENS), "attention_mask": padding().sort(1, True)[0]}


def images():
    return {"pixel_values": torch.randn(2, 3, 32, 32)}


MODELS = {
    "deberta": ("DebertaModel", DEBERTA, text),
    "deberta_c2p": ("DebertaModel", DEBERTA | {"pos_att_type": ["c2p"]}, text),
    "deberta_v2": ("DebertaV2Model", DEBERTA | {"conv_kernel_size": 3}, text),
    "deberta_v2_p2c": ("DebertaV2Model", DEBERTA | {"pos_att_type": ["p2c"]}, text),
    "deberta_v3": ("DebertaV2Model", V3, text),
    "t5": ("T5Model", T5, translation),
    "mt5": ("MT5EncoderModel", T5, text),
    "umt5": ("UMT5Model", T5, translation),
    "longt5": ("LongT5Model", T5, translation),
    "switch": (
        "SwitchTransformersEncoderModel",
        T5 | {"num_experts": 2, "num_sparse_encoder_layers": 1},
        text,
    ),
    "parakeet": (
        "ParakeetEncoder",
        SPEECH
        | {
            "num_mel_bins": 8,
            "subsampling_factor": 2,
            "subsampling_conv_channels": 4,
            "dropout_positions": 0.1,
        },
        frames,
    ),
    "w2v_bert": ("Wav2Vec2BertModel", W2V_BERT, frames),
    "w2v_bert_xl": (
        "Wav2Vec2BertModel",
        W2V_BERT | {"position_embeddings_type": "relative"},
        frames,
    ),
    "conformer": ("Wav2Vec2ConformerModel", SPEECH | CONVOLUTION, samples),
    "wavlm": (
        "WavLMModel",
        SPEECH | CONVOLUTION | {"num_buckets": 16, "max_bucket_distance": 30},
        samples,
    ),
    "sam": ("SamVisionModel", SAM, images),
    "sam_hq": ("SamHQVisionModel", SAM, images),
    "vitdet": (
        "VitDetModel",
        IMAGE | {"use_relative_position_embeddings": True, "pretrain_image_size": 32},
        images,
    ),
    "swin": (
        "SwinModel",
        {
            "image_size": 32,
            "patch_size": 2,
            "embed_dim": 8,
            "depths": [2, 2],
            "num_heads": [2, 4],
            "window_size": 4,
        },
        images,
    ),
    "beit": ("BeitModel", IMAGE | {"use_relative_position_bias": True}, images),
}


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    """Makes these inputs take several tiles of queries, of heads and of the batch."""
    monkeypatch.setattr(_tiled_attention, "TILE_SCORES", 2500 // torch.get_num_threads())
    monkeypatch.setattr(_tiled_attention, "TILE_QUERIES", 13)
    monkeypatch.setattr(_patch_families, "_T5_LEAST_QUERIES", 20)


@pytest.fixture
def library_calls(monkeypatch):
    """Gains the number of scores of each call of the library."""
    calls = []
    for name, position in ("apply", 1), ("fill", 0):
        own = getattr(posenc.Relative, name)

        def counted(handle, *arrays, own=own, at=position, **keywords):
            calls.append(arrays[at].numel())
            return own(handle, *arrays, **keywords)

        monkeypatch.setattr(posenc.Relative, name, counted)
    return calls


def build(name, **keys):
    """A patched model, an unpatched twin and their inputs. No weight is zero."""
    kind, sizes, inputs = MODELS[name]
    kind = getattr(transformers, kind)
    model = kind(kind.config_class(**sizes | keys)).eval()
    for parameter in model.parameters():
        parameter.add_(0.1 * torch.randn_like(parameter))
    own = copy.deepcopy(model)
    posenc.patch(model)
    return model, own, inputs()


def assert_same(model, own, inputs, **more):
    assert_close(model(**inputs, **more)[0], own(**inputs, **more)[0], rtol=1e-4, atol=1e-4)


def gradients(model, inputs, weights=1):
    torch.manual_seed(1)
    with torch.enable_grad():
        output = model(**inputs)[0]
        model.zero_grad()
        (output * weights).sin().sum().backward()
    return {name: p.grad for name, p in model.named_parameters() if p.grad is not None}


def assert_same_gradients(ours, theirs):
    largest = max(gradient.abs().max() for gradient in theirs.values())
    assert_close(ours, theirs, rtol=1e-3, atol=1e-5 * largest)


@pytest.mark.parametrize("name", MODELS)
def test_outputs_and_gradients(name, library_calls):
    model, own, inputs = build(name)
    library_calls.clear()
    assert_same(model, own, inputs)
    assert library_calls
    assert_same(model, own, {key: x[:1] for key, x in inputs.items() if key != "attention_mask"})
    assert_same_gradients(gradients(model, inputs), gradients(own, inputs))
    # With one seed, dropout drops the same entries. DeBERTa's padding is spared it.
    weights = inputs["attention_mask"][..., None] if "deberta" in name else 1
    assert_same_gradients(*(gradients(each.train(), inputs, weights) for each in (model, own)))
    posenc.unpatch(model)
    assert [type(module) for module in model.modules()] == [type(m) for m in own.modules()]


@pytest.mark.parametrize(
    "name", ["deberta_v3", "t5", "umt5", "wavlm", "parakeet", "w2v_bert", "sam"]
)
def test_eager_attention_and_its_weights(name):
    model, own, inputs = build(name, attn_implementation="eager")
    assert_same(model, own, inputs)
    ours, theirs = (each(**inputs, output_attentions=True) for each in (model, own))
    key = "encoder_attentions" if "t5" in name else "attentions"
    assert len(ours[key]) == 2
    assert_close(ours[key], theirs[key])


@pytest.mark.parametrize("name", ["deberta", "deberta_v3", "mt5", "parakeet", "w2v_bert", "sam"])
def test_inference_takes_a_tile_at_a_time(name, library_calls):
    model, _, inputs = build(name)
    library_calls.clear()
    model(**inputs)
    assert 0 < max(library_calls) <= 2500


@pytest.mark.parametrize("name", ["deberta_v3", "t5", "parakeet", "sam", "swin"])
def test_other_types_copies_and_graphs(name):
    model, own, inputs = build(name)
    expected = own(**inputs)[0]
    for other in pickle.loads(pickle.dumps(model)), torch.compile(model, backend="eager"):
        assert_same(other, own, inputs)
    with torch.autocast("cpu"):
        ours, theirs = ((each(**inputs)[0] - expected).abs().mean() for each in (model, own))
    assert ours < 1.5 * theirs
    for dtype in torch.float64, torch.bfloat16:
        given = {key: x.to(dtype) if x.is_floating_point() else x for key, x in inputs.items()}
        ours, theirs = (each.to(dtype)(**given)[0] for each in (model, own))
        assert ours.dtype == dtype
        assert (ours - expected).abs().mean() <= 1.5 * (theirs - expected).abs().mean()


def test_an_exported_t5_takes_any_length():
    model, own, inputs = build("mt5", num_layers=1)
    short = {name: x[:, -9:].clone() for name, x in inputs.items()}
    shapes = {name: {1: torch.export.Dim.DYNAMIC} for name in short}
    program = torch.export.export(model, (), short, dynamic_shapes=shapes)
    assert_same(program.module(), own, inputs)


@pytest.mark.parametrize("reentrant", [False, True])
@pytest.mark.parametrize("name", ["deberta", "mt5"])
def test_activation_checkpointing(name, reentrant):
    model, own, inputs = build(name)
    for each in model, own:
        each.train().activation_checkpointing_enable({"use_reentrant": reentrant})
    weights = inputs["attention_mask"][..., None]
    assert_same_gradients(gradients(model, inputs, weights), gradients(own, inputs, weights))


def test_t5_generates_the_same_tokens():
    model = transformers.T5ForConditionalGeneration(
        transformers.T5Config(**T5, decoder_start_token_id=0)
    ).eval()
    inputs = translation() | {
        "min_new_tokens": 4,
        "max_new_tokens": 4,
        "output_logits": True,
        "return_dict_in_generate": True,
    }
    expected = model.generate(**inputs).logits
    posenc.patch(model)
    assert_close(model.generate(**inputs).logits, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", ["swin", "beit"])
def test_images_of_other_sizes(name):
    model, own, _ = build(name)
    for size in (32, 32), (48, 32), (32, 48):
        image = {"pixel_values": torch.randn(1, 3, *size)}
        assert_same(model, own, image, interpolate_pos_encoding=True)


def test_deberta_leaves_unusual_calls_to_its_own_code():
    model, own, _ = build("deberta_v3")
    x, mask = torch.randn(3, TOKENS, 32), padding()
    for more in (
        {"attention_mask": mask[:, None] * torch.ones(TOKENS, TOKENS).tril()},
        {"attention_mask": mask, "relative_pos": torch.randint(-9, 9, (1, TOKENS, TOKENS))},
        {"attention_mask": mask, "query_states": x.flip(1)},
    ):
        assert_same(model.encoder, own.encoder, {"hidden_states": x}, **more)


class Adapted(torch.nn.Module):
    """A projection with low-rank adapters, of which a plain attribute chooses one."""

    def __init__(self, base):
        super().__init__()
        generator = torch.Generator().manual_seed(0)
        self.base, self.active = base, 0
        self.down, self.up = torch.randn(2, 2, 32, 2, generator=generator) / 4

    def forward(self, x):
        return self.base(x) + x @ self.down[self.active] @ self.up[self.active].T


def deberta_attention(model):
    return model.encoder.layer[0].attention.self


def test_kept_tables_follow_every_change():
    model, own, inputs = build("deberta_v3")
    assert_same(model, own, inputs)
    kept = dict(deberta_attention(model)._posenc)
    assert_same(model, own, text())
    assert all(deberta_attention(model)._posenc[name] is kept[name] for name in kept) and kept
    assert deberta_attention(model).key_proj.weight.untyped_storage().resizable()

    def only_for_positions(module, given, result):
        return result * 2 if len(result) == 1 and result.shape[1] > 4 else result

    for change in (
        lambda model, attention: attention.key_proj.weight.data[3, 5].add_(0.1),
        lambda model, attention: attention.query_proj.bias.data.mul_(2),
        lambda model, attention: model.encoder.rel_embeddings.weight.data[17, 2].add_(0.1),
        lambda model, attention: model.encoder.LayerNorm.weight.data.mul_(1.5),
        lambda model, attention: attention.query_proj.register_forward_hook(only_for_positions),
        lambda model, attention: setattr(attention, "key_proj", Adapted(attention.key_proj)),
        lambda model, attention: setattr(attention.key_proj, "active", 1),
    ):
        before = model(**inputs)[0]
        for each in model, own:
            change(each, deberta_attention(each))
        assert_same(model, own, inputs)
        assert not torch.equal(model(**inputs)[0], before)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_kept_tables_follow_the_last_bit_of_a_weight_and_autocast(dtype):
    model, _, _ = build("deberta_v3", num_hidden_layers=1)
    attention, tokens = deberta_attention(model.to(dtype)), torch.zeros(1, 2, dtype=torch.long)
    bits = attention.key_proj.weight.data.view(torch.int16)
    for step in range(40):
        bits[step % 32, 2 * (step % 16)] ^= step % 4 != 2
        with torch.autocast("cpu", enabled=step % 4 > 1):
            model(tokens)
            fresh = attention.key_proj(model.encoder.get_rel_embedding()[None])
        _, kept = attention._posenc["key_proj"]
        assert_close(kept.transpose(1, 2).flatten(2), fresh, rtol=0, atol=0)


def test_later_changes_of_the_models_code_are_followed(monkeypatch):
    model, own, inputs = build("deberta_v3")
    before, code = model(**inputs)[0], sys.modules[type(model).__module__]
    for owner, name, value in (
        (code, "scaled_size_sqrt", lambda *given: torch.tensor(2.0)),
        (code.DisentangledSelfAttention, "disentangled_attention_bias", lambda *given: 0),
    ):
        with monkeypatch.context() as patches:
            patches.setattr(owner, name, value)
            assert_same(model, own, inputs)
            assert not torch.allclose(model(**inputs)[0], before, atol=1e-2)


def test_a_model_that_differs_is_left_alone(monkeypatch):
    _, own, _ = build("sam")
    monkeypatch.setattr(
        _patch_families, "interpolate", lambda x, size, mode: x[..., :1].expand(-1, -1, size)
    )
    with pytest.raises(posenc.UnsupportedError, match="left as it was: .*failed the comparison"):
        posenc.patch(own)
    assert not _patch_classes.patched(own)
