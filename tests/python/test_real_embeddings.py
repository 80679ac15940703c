"""Pretrained models under transformers, with their added embeddings replaced by the library's."""

import posenc
import pytest
import torch
from huggingface_hub import hf_hub_download
from transformers import AutoModel, AutoModelForSpeechSeq2Seq, AutoProcessor, AutoTokenizer

WHISPER = "openai/whisper-tiny"
TEXTS = ["A position table has one row for each place in the text.", "This one is padded."]


def load_config(name):
    config = posenc.Config.load(hf_hub_download(name, "config.json"))
    assert config.warnings() == []
    return config


def take_table(embedding):
    """The table, of which the model keeps only zeros."""
    table = embedding.weight.clone()
    embedding.weight.data = torch.zeros_like(table)
    return table


@pytest.mark.parametrize("name", ["google-bert/bert-base-uncased", "FacebookAI/roberta-base"])
@torch.no_grad()
def test_an_encoder_gives_the_same_states(name):
    model = AutoModel.from_pretrained(name, dtype=torch.float32)
    batch = AutoTokenizer.from_pretrained(name)(TEXTS, padding=True, return_tensors="pt")
    expected = model(**batch).last_hidden_state
    options = load_config(name).learned_options()
    learned = posenc.Learned(take_table(model.embeddings.position_embeddings), **options)
    assert not torch.allclose(model(**batch).last_hidden_state, expected, atol=1)

    ids, mask = None, batch.attention_mask
    if options.get("has_padding"):
        ids = torch.where(mask == 1, mask.cumsum(1) - 1, options["padding_position"])
    model.embeddings.LayerNorm.register_forward_pre_hook(lambda _, x: learned.apply(x[0], ids=ids))
    assert torch.equal(model(**batch).last_hidden_state, expected)


@torch.no_grad()
def test_whisper_gives_the_same_logits():
    model = AutoModelForSpeechSeq2Seq.from_pretrained(WHISPER, dtype=torch.float32)
    processor = AutoProcessor.from_pretrained(WHISPER)
    chirp = torch.sin(torch.linspace(0, 100, 48000) ** 2).numpy()
    inputs = processor(chirp, sampling_rate=16000, text=TEXTS[0], return_tensors="pt")
    expected = model(**inputs).logits
    config, encoder, decoder = load_config(WHISPER), model.model.encoder, model.model.decoder
    sinusoids = posenc.Sinusoidal(**config.tower("encoder").sinusoidal_options())
    table = take_table(decoder.embed_positions)
    learned = posenc.Learned(table, **config.tower("decoder").learned_options())
    stored = take_table(encoder.embed_positions)
    assert not torch.allclose(model(**inputs).logits, expected, atol=1)

    # The checkpoint holds its sinusoids rounded to float16.
    rows = sinusoids.apply(torch.zeros(1, *stored.shape, dtype=torch.float16))
    assert torch.equal(rows[0].float(), stored)
    decoder.layers[0].register_forward_pre_hook(lambda _, x: (learned.apply(x[0]), *x[1:]))
    encoder.layers[0].register_forward_pre_hook(lambda _, x: (x[0] + rows, *x[1:]))
    assert torch.equal(model(**inputs).logits, expected)
