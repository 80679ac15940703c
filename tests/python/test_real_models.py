"""Pretrained models under transformers, with their positional code replaced by the library."""

import posenc
import pytest
import torch
from huggingface_hub import hf_hub_download
from posenc.nn import _cpu
from transformers import AutoModel, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.models.llama import modeling_llama

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
GPT2 = "openai-community/gpt2"
T5 = "google-t5/t5-small"
NEW_TOKENS = 64


def load_config(name):
    return posenc.Config.load(hf_hub_download(name, "config.json"))


def generate(model, prompt, count):
    """Greedy tokens with a KV cache, and the logits of each step."""
    lengths = {"min_new_tokens": count, "max_new_tokens": count}
    outputs = {"return_dict_in_generate": True, "output_logits": True}
    result = model.generate(**prompt, **lengths, **outputs, do_sample=False, use_cache=True)
    return result.sequences[0, -count:].tolist(), torch.cat(result.logits)


@pytest.fixture(scope="module")
def smollm():
    """The model, its tokenizer, a prompt, and what the untouched model makes of it."""
    model = AutoModelForCausalLM.from_pretrained(SMOLLM, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(SMOLLM)
    chat = [{"role": "user", "content": "Explain in detail why the sky is blue."}]
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    return model, tokenizer, prompt, generate(model, prompt, NEW_TOKENS)


def test_smollm_generates_the_same_tokens(smollm, monkeypatch):
    model, tokenizer, prompt, (expected_tokens, expected_logits) = smollm
    config = load_config(SMOLLM)
    layers = config.describe().layers
    assert {config.describe_layer(layer).same_as for layer in range(layers)} == {0}
    isa = posenc.resolve_isa()
    assert isa in ("avx2", "avx512", "neon")
    calls, rotate = [], _cpu.try_rotation

    with posenc.patch(model):
        monkeypatch.setattr(
            _cpu,
            "try_rotation",
            lambda *given: calls.append(given[-1][0].tolist()) or rotate(*given),
        )
        tokens, logits = generate(model, prompt, NEW_TOKENS)

    print(f"\n{len(calls)} calls on {isa}: {tokenizer.decode(tokens)}")
    assert tokens == expected_tokens
    torch.testing.assert_close(logits, expected_logits, rtol=0, atol=1e-3)
    length = prompt["input_ids"].shape[1]
    steps = [list(range(length))] + [[length + step] for step in range(NEW_TOKENS - 1)]
    assert calls == [positions for positions in steps for _ in range(layers)]


def test_smollm_keeps_its_logits_four_million_positions_on(smollm):
    model, _, prompt, _ = smollm

    def drift():
        ids = torch.arange(prompt["input_ids"].shape[1])[None]
        near, far = (model(**prompt, position_ids=ids + start).logits for start in (0, 4_000_000))
        return (far - near).abs().max().item()

    before = drift()
    with posenc.patch(model):
        after = drift()
    print(f"\nLogits move by {before:.2g}, and by {after:.2g} when patched.")
    assert after < 1e-3 and before > 0.1


def test_smollm_goes_wrong_with_the_wrong_layout(smollm, monkeypatch):
    model, _, prompt, (expected_tokens, _) = smollm
    options = load_config(SMOLLM).rope_options(0) | {"layout": "interleaved"}
    rope = posenc.Rope(**options)

    def rotate(q, k, ids, _):
        return rope.apply_many([q, k], dims="bhsd", ids=ids)

    monkeypatch.setattr(
        model.model.rotary_emb, "forward", lambda x, position_ids: (position_ids, 0)
    )
    monkeypatch.setattr(modeling_llama, "apply_rotary_pos_emb", rotate)
    assert generate(model, prompt, 8)[0] != expected_tokens[:8]


def test_gpt2_gives_the_same_logits(monkeypatch):
    model = AutoModelForCausalLM.from_pretrained(GPT2, dtype=torch.float32)
    text = "A position table is only a list of vectors, one for each place in the text."
    tokens = AutoTokenizer.from_pretrained(GPT2)(text, return_tensors="pt").input_ids
    expected = model(tokens).logits
    # transformers maps the checkpoint's file, in which the table starts at an odd address.
    learned = posenc.Learned(model.transformer.wpe.weight.clone())
    monkeypatch.setattr(model.transformer.wpe, "forward", lambda ids: torch.zeros(()))

    def step(start, end, cache=None):
        embeddings = learned.apply(model.transformer.wte(tokens[:, start:end]), offset=start)
        return model(inputs_embeds=embeddings, cache=cache, use_cache=True)

    assert not torch.allclose(model(tokens).logits, expected, atol=1)
    assert torch.equal(step(0, None).logits, expected)
    decoded = step(9, None, step(0, 9).past_key_values).logits
    torch.testing.assert_close(decoded, expected[:, 9:], rtol=0, atol=1e-3)


def test_t5_generates_the_same_tokens(monkeypatch):
    model = AutoModelForSeq2SeqLM.from_pretrained(T5, dtype=torch.float32)
    sentence = "The library computes the bias, and the model translates this long sentence. "
    # Longer than the maximum distance, so that the encoder uses every bucket.
    text = "translate English to German: " + sentence * 10
    prompt = AutoTokenizer.from_pretrained(T5)(text, return_tensors="pt")
    assert prompt.input_ids.shape[1] > model.config.relative_attention_max_distance
    expected_tokens, expected_logits = generate(model, prompt, 40)
    config, calls = load_config(T5), []

    def replace_bias(stack, layer):
        attention = stack.block[0].layer[0].SelfAttention
        weights = attention.relative_attention_bias.weight.clone()
        bias = posenc.T5(weights, **config.t5_options(layer))

        def compute_bias(queries, keys, device, past_seen_tokens):
            calls.append((layer, past_seen_tokens))
            out = torch.empty(1, attention.n_heads, queries, keys)
            return bias.fill(out, offset=past_seen_tokens)

        monkeypatch.setattr(attention, "compute_bias", compute_bias)

    first_decoder_layer = model.config.num_layers
    replace_bias(model.encoder, 0)
    replace_bias(model.decoder, first_decoder_layer)
    tokens, logits = generate(model, prompt, 40)
    assert tokens == expected_tokens
    assert torch.equal(logits, expected_logits)
    assert calls == [(0, 0)] + [(first_decoder_layer, step) for step in range(40)]


def test_patched_relative_encodings_give_the_same_outputs():
    tokens, image = torch.randint(32000, (2, 400)), torch.randn(1, 3, 224, 224)
    mask = torch.arange(400) < torch.tensor([[400], [250]])
    for name, inputs in (
        (T5, {"input_ids": tokens, "attention_mask": mask, "decoder_input_ids": tokens[:, :60]}),
        ("microsoft/swin-tiny-patch4-window7-224", {"pixel_values": image}),
    ):
        model = AutoModel.from_pretrained(name)
        expected = model(**inputs)[0]
        posenc.patch(model)
        torch.testing.assert_close(model(**inputs)[0], expected, rtol=1e-4, atol=1e-4)
