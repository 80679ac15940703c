"""`posenc.patch` on tiny models of each family, with random weights."""

import builtins
import copy
import pickle
import sys

import onnxruntime
import posenc
import pytest
import torch
from posenc.nn import _patch_classes
from torch.testing import assert_close
from transformers import AutoConfig, AutoModelForCausalLM
from transformers.models.llama.modeling_llama import apply_rotary_pos_emb

FAR = 4_000_000
SIZES = {
    "vocab_size": 64,
    "hidden_size": 64,
    "intermediate_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.2,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": None,
}
HEAD = {"head_dim": 32}
LLAMA3 = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
BOTH_KINDS = {"layer_types": ["sliding_attention", "full_attention"], "sliding_window": 6}
EXPERTS = {"num_experts": 2, "num_experts_per_tok": 2, "moe_intermediate_size": 8}
LATENT = {
    "num_key_value_heads": 4,
    "kv_lora_rank": 8,
    "q_lora_rank": 8,
    "qk_rope_head_dim": 8,
    "qk_nope_head_dim": 16,
    "v_head_dim": 16,
    "first_k_dense_replace": 2,
}
LLAMA4 = {
    "no_rope_layers": [1, 0],
    "moe_layers": [],
    "intermediate_size_mlp": 16,
    "attn_temperature_tuning": False,
}


def scaled(rope_type, **keys):
    keys = {"rope_type": rope_type, "rope_theta": 5e4, **keys}
    return {"rope_parameters": keys}


FAMILIES = {
    "llama": scaled("llama3", original_max_position_embeddings=256, **LLAMA3),
    "qwen2": {},
    "qwen3": HEAD | scaled("yarn", factor=4.0, original_max_position_embeddings=8192),
    "qwen3_moe": EXPERTS,
    "mistral": {},
    "gemma2": HEAD,
    "gemma3_text": HEAD | BOTH_KINDS,
    "glm4": HEAD,
    "cohere": {},
    "cohere2": BOTH_KINDS,
    "phi": {},
    "phi3": {"partial_rotary_factor": 0.5},
    "smollm3": {"no_rope_layers": [0, 1]},
    "olmo2": {},
    "gpt_neox": {"num_key_value_heads": 4},
    "granite": {},
    "deepseek_v2": LATENT | scaled("yarn", factor=4.0, original_max_position_embeddings=512),
    "deepseek_v3": LATENT,
    "llama4_text": HEAD | LLAMA4,
}
TOKENS = torch.randint(2, 64, (2, 12), generator=torch.Generator().manual_seed(0))


def build(family="llama", **keys):
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, **copy.deepcopy(SIZES | FAMILIES.get(family, {}) | keys))
    return AutoModelForCausalLM.from_config(config).eval()


def logits(model, start=0):
    return model(TOKENS, position_ids=start + torch.arange(12)[None]).logits


def generate(model, count=8):
    mask = torch.ones_like(TOKENS)
    mask[0, :3] = 0
    return model.generate(TOKENS, attention_mask=mask, max_new_tokens=count, do_sample=False)


def gradients(model):
    with torch.enable_grad():
        return torch.autograd.grad(model(TOKENS, labels=TOKENS).loss, list(model.parameters()))


def structure(model):
    return [(type(module), sorted(vars(module)), module.training) for module in model.modules()]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_patched_model(family):
    model, other = build(family), build(family)
    before, scope = structure(model), dict(vars(sys.modules[type(model).__module__]))
    expected, drift = logits(model), (logits(model, FAR) - logits(model)).abs().max()

    with posenc.patch(model):
        assert_close(logits(model), expected, rtol=0, atol=1e-4)
        assert torch.equal(generate(model), generate(other))
        assert_close(gradients(model), gradients(other), rtol=1e-3, atol=1e-4)
        assert (logits(model, FAR) - logits(model)).abs().max() < min(1e-4, drift / 20)
        assert_close(model.state_dict(), other.state_dict(), rtol=0, atol=0)
        assert torch.equal(logits(other), expected)
        assert vars(sys.modules[type(model).__module__]) == scope
    assert structure(model) == before and torch.equal(logits(model), expected)


@pytest.mark.parametrize(
    ("family", "keys"),
    [
        ("llama", scaled("dynamic", factor=2.0) | {"max_position_embeddings": 16}),
        (
            "phi3",
            scaled("longrope", short_factor=[1.0, 1.5, 2, 3], long_factor=[2.0, 5, 9, 30])
            | {"original_max_position_embeddings": 16, "max_position_embeddings": 64},
        ),
    ],
)
def test_frequencies_that_follow_the_length(family, keys):
    model, other = build(family, **keys), build(family, **keys)
    posenc.patch(model)
    for start in 0, 4, 5, 40, 20, 4, 0, 20, 20.5:
        assert_close(logits(model, start), logits(other, start), rtol=0, atol=2e-4)


@pytest.mark.filterwarnings("ignore")
def test_a_patched_llama_exports_with_its_exact_angles():
    model, seq = build(num_hidden_layers=1, use_cache=False), torch.export.Dim.DYNAMIC
    posenc.patch(model)

    def inputs(length):
        tokens = TOKENS[:1, :length].clone()
        ids = FAR + torch.arange(length)[None]
        return {"input_ids": tokens, "attention_mask": tokens * 0 + 1, "position_ids": ids}

    shapes = {name: {1: seq} for name in inputs(5)}
    program = torch.onnx.export(model, kwargs=inputs(5), dynamic_shapes=shapes, verbose=False)
    assert {node.domain for node in program.model_proto.graph.node} == {""}
    session = onnxruntime.InferenceSession(program.model_proto.SerializeToString())
    for given in inputs(3), inputs(12):
        (ours,) = session.run(None, {name: value.numpy() for name, value in given.items()})
        expected = model(**given).logits
        assert_close(torch.from_numpy(ours), expected, rtol=0, atol=1e-4)
        assert_close(program.exported_program.module()(**given).logits, expected)


def test_a_model_whose_frequencies_were_rounded_with_its_weights():
    model = build().bfloat16()
    expected = logits(model)
    posenc.patch(model)
    assert_close(logits(model), expected, rtol=0, atol=0.25)


def slow_last_pair(model):
    model.model.rotary_emb.inv_freq[-1] *= 1.05


def another_base(model):
    model.config.rope_parameters["rope_theta"] = 6e4


def another_layout(model):
    model.config.__class__ = type("Mistaken", (type(model.config),), {"model_type": "cohere"})


def trained_frequencies(model):
    model.model.rotary_emb.inv_freq = torch.nn.Parameter(model.model.rotary_emb.inv_freq)


def counted_in_a_global(model):
    def forward(self, hidden_states, position_embeddings, **others):
        global calls
        calls = 1
        return apply_rotary_pos_emb(hidden_states, hidden_states, *position_embeddings)

    attention = model.model.layers[0].self_attn
    attention.__class__ = type("Counted", (type(attention),), {"forward": forward})


def own_use_of_tables(model):
    def halve(module, arguments, keywords):
        keywords["position_embeddings"] = [table / 2 for table in keywords["position_embeddings"]]

    model.model.layers[1].self_attn.register_forward_pre_hook(halve, with_kwargs=True)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (slow_last_pair, "layer 0 differs from its config's"),
        (another_base, "layer 0 differs from its config's"),
        (another_layout, "differs from its config's .*layout='interleaved'"),
        (trained_frequencies, "parameter inv_freq"),
        (counted_in_a_global, "assigns the global calls"),
        (own_use_of_tables, "did not run with positions"),
        (lambda model: delattr(model.model, "rotary_emb"), "no rotary module"),
        (lambda model: model.to("meta"), "meta device"),
    ],
)
def test_a_model_that_differs_is_left_alone(change, words):
    model = build().train()
    change(model)
    before = structure(model)
    with pytest.raises(posenc.UnsupportedError, match=f"left as it was: .*{words}"):
        posenc.patch(model)
    assert structure(model) == before


def wrapped(function, change):
    return lambda *given, **named: change(function(*given, **named))


def halved(pair):
    return pair[0] / 2, pair[1]


@pytest.mark.parametrize(
    ("owner", "name", "change"),
    [
        ("", "eager_attention_forward", lambda own: wrapped(own, halved)),
        ("", "apply_rotary_pos_emb", lambda own: wrapped(own, halved)),
        ("", "rotate_half", lambda own: wrapped(own, torch.neg)),
        ("LlamaAttention", "forward", lambda own: wrapped(own, halved)),
        ("LlamaRotaryEmbedding", "forward", lambda own: wrapped(own, halved)),
    ],
)
def test_later_changes_of_the_models_code_are_followed(monkeypatch, owner, name, change):
    model, other = (build(attn_implementation="eager") for _ in range(2))
    posenc.patch(model)
    exact, code = logits(model, FAR), sys.modules[type(model).__module__]
    owner = getattr(code, owner, code)
    with monkeypatch.context() as patches:
        patches.setattr(owner, name, change(getattr(owner, name)))
        assert_close(logits(model), logits(other), rtol=0, atol=1e-4)
        assert (logits(model) - exact).abs().max() > 0.1
    assert torch.equal(logits(model, FAR), exact)


@pytest.mark.parametrize(
    "change",
    [
        lambda rotary: rotary.inv_freq.data.mul_(2),
        lambda rotary: setattr(rotary, "inv_freq", rotary.inv_freq / 4),
        lambda rotary: setattr(rotary, "inv_freq", torch.nn.Parameter(rotary.inv_freq)),
        lambda rotary: setattr(rotary, "attention_scaling", 1.5),
    ],
)
def test_later_changes_of_the_rotary_module_are_followed(change):
    model, other = build(), build()
    posenc.patch(model)
    for each in model, other:
        change(each.model.rotary_emb)
    assert_close((logits(model), gradients(model)), (logits(other), gradients(other)))


def test_a_conversion_keeps_the_patch_and_a_graph_refuses_changed_frequencies():
    model = build()
    posenc.patch(model)
    compiled = torch.compile(model.double(), fullgraph=True, backend="eager")
    assert_close(logits(model, FAR), logits(compiled), rtol=0, atol=1e-4)
    model.model.rotary_emb.inv_freq.mul_(2)
    with pytest.raises(RuntimeError, match="inv_freq has changed"):
        logits(compiled)


def test_a_graph_follows_the_models_globals_and_keeps_exact_angles(monkeypatch):
    model, other = (build(attn_implementation="eager", num_hidden_layers=1) for _ in range(2))
    posenc.patch(model)
    compiled = torch.compile(model, fullgraph=True, backend="eager")
    before, code = logits(compiled, FAR), sys.modules[type(model).__module__]
    changed = wrapped(code.eager_attention_forward, halved)
    monkeypatch.setattr(code, "eager_attention_forward", changed)
    for each in compiled, model:
        assert_close(logits(each, FAR), logits(other), rtol=0, atol=1e-4)
    assert (logits(other) - before).abs().max() > 0.1


def test_nothing_is_written_to_the_builtins():
    model = build()
    posenc.patch(model)
    logits(pickle.loads(pickle.dumps(model)))
    assert not [item for item in vars(builtins).items() if "posenc" in repr(item)]


def test_an_unknown_model_needs_a_family():
    model = build("mistral")
    model.config.__class__ = type("Homemade", (type(model.config),), {"model_type": "homemade"})
    with pytest.raises(posenc.UnsupportedError, match="homemade.*unknown"):
        posenc.patch(model)
    posenc.patch(model, family="mistral")
    assert_close(logits(model, FAR), logits(model), rtol=0, atol=1e-4)


def test_a_patch_undoes_only_its_own_work():
    model = build()
    with posenc.patch(model) as outer:
        with posenc.patch(model):
            expected = logits(model, FAR)
        assert torch.equal(logits(model, FAR), expected)
    assert not torch.equal(logits(model, FAR), expected)
    posenc.patch(model)
    outer.undo()
    assert torch.equal(logits(model, FAR), expected)
    assert repr(outer) == "<Patch of a LlamaForCausalLM>"


def test_it_copies_checkpoints_and_compiles():
    model, seed = build("gemma3_text").train(), torch.get_rng_state()
    own = logits(model, FAR)
    posenc.patch(model)
    posenc.patch(model)
    assert torch.equal(torch.get_rng_state(), seed) and model.model.training
    expected, expected_gradients = logits(model, FAR), gradients(model)
    for other in copy.deepcopy(model), pickle.loads(pickle.dumps(model)):
        assert torch.equal(logits(other, FAR), expected)
        posenc.unpatch(other)
        assert torch.equal(logits(other, FAR), own)
    assert_close(logits(torch.compile(model, fullgraph=True, backend="aot_eager"), FAR), expected)
    model.activation_checkpointing_enable()
    assert_close(gradients(model), expected_gradients)


def test_a_checkpointed_layer_keeps_the_positions_of_its_forward_pass():
    def gradient(model):
        model.train().gradient_checkpointing_enable()
        ids = torch.arange(12)[None]
        loss = model(TOKENS, position_ids=ids, labels=TOKENS).loss
        ids *= 3
        loss.backward()
        return model.model.embed_tokens.weight.grad

    with posenc.patch(build()) as patched, torch.enable_grad():
        assert_close(gradient(patched.model), gradient(build()), rtol=1e-4, atol=1e-4)


def test_decorated_and_hooked_forwards_are_followed():
    model = build()
    attention = model.model.layers[0].self_attn
    decorated = {"forward": torch.no_grad()(type(attention).forward)}
    attention.__class__ = type("Decorated", (type(attention),), decorated)
    hooked = model.model.layers[1].self_attn  # as accelerate does it
    hooked._old_forward = hooked.forward
    hooked.forward = lambda *given, **named: hooked._old_forward(*given, **named)
    expected = logits(model)
    with posenc.patch(model):
        assert len(_patch_classes.patched(model)) == 3
        assert_close(logits(model, FAR), expected, rtol=0, atol=1e-4)
    assert torch.equal(logits(model), expected)
