"""Compares what libposenc makes of a config with what a model was observed to do."""

import contextlib

import numpy as np
import posenc
import torch

# Their queries attend to an image alone, and so do not run here.
CROSS_LAYERS = "cross_attention_layers"
# They repeat their key heads, or count their layers, in a way of their own before they attend.
REPEATED_KEYS = {"diffllama", "falcon", "jetmoe", "recurrent_gemma"}
OWN_LAYER_NUMBERS = {"hrm_text", "moonshine", "zamba2"}
# They scale the queries before they rotate them, and tell attention to scale by 1.
SCALED_QUERIES = {"esm", "openai_privacy_filter"}


def attending_layers(config, reference):
    layers = range(config.describe().layers)
    crossing = getattr(reference, CROSS_LAYERS, [])
    for layer in set(crossing) & set(layers):
        assert config.describe_layer(layer).attends
        assert not config.describe_layer(layer).encodings
    return [i for i in layers if config.describe_layer(i).attends and i not in crossing]


def check_shape(info, call, model_type):
    assert (info.heads, info.dim) == (call.query.shape[1], call.query.shape[3])
    scale = info.dim**-0.5 if call.scale is None or model_type in SCALED_QUERIES else call.scale
    assert np.isclose(info.softmax_scale, scale, 1e-9, 0), "softmax scale differs"
    assert info.key_heads == call.key.shape[1] or model_type in REPEATED_KEYS


def check_frequencies(rope, run):
    """Queries and keys are blind to the slowest pairs."""
    ours = np.abs(rope.describe().frequencies)
    if len(ours) and run.frequencies:
        assert any(
            len(theirs) == len(ours) and np.allclose(np.sort(ours), np.sort(theirs), 2e-6, 0)
            for theirs in run.frequencies
        ), "frequencies differ"


def check_encoded(name, ours, theirs, ids):
    size = theirs.abs().amax((0, 1, 3), keepdim=True)
    assert torch.all(size > 1e-6), f"{name} is too small to tell"
    # transformers rounds its angles to float32.
    tolerance = size * (2e-6 + 4e-7 * ids[0, :, :1])
    assert torch.all((ours - theirs).abs() <= tolerance), f"{name} differs"


def check_layer(config, layer, plain, call, run, reference):
    options = config.rope_options(layer)
    rope = posenc.Rope(**options, sequence_length=int(run.ids.max()) + 1, cache_positions=-1)
    info = rope.describe()
    assert options["layout"] == "none" or info.axis_count == run.ids.shape[-1]
    query, key = (
        rope.apply(heads, dims="bhsd", ids=run.ids[..., : info.axis_count])
        for heads in (plain.query, plain.key)
    )
    if "temperature" in config.describe_layer(layer).encodings:
        # Llama 4 counts tokens, where the others read position ids.
        ids = None if reference.model_type == "llama4_text" else run.ids
        temperature = posenc.Temperature(**config.temperature_options(layer))
        query = temperature.apply(query, dims="bhsd", ids=ids)

    check_encoded(f"layer {layer}'s query", query, call.query, run.ids)
    check_encoded(f"layer {layer}'s key", key, call.key, run.ids)
    check_frequencies(rope, run)

    latent = hasattr(reference, "kv_lora_rank")
    multiplier = call.scale * call.query.shape[-1] ** 0.5 if latent else 1
    assert np.isclose(info.softmax_multiplier, multiplier, 1e-9, 0), "softmax multiplier differs"


def check(config, reference, plain, runs):
    layers = attending_layers(config, reference)
    assert len(layers) == len(plain.calls) > 0, "another number of layers attends"
    for index, layer in enumerate(layers):
        call = plain.calls[index]
        assert call.layer in (layer, None) or reference.model_type in OWN_LAYER_NUMBERS
        check_shape(config.describe_layer(layer), call, reference.model_type)
        for run in runs:
            check_layer(config, layer, call, run.calls[index], run, reference)


def embeddings(config):
    found = []
    for query in config.learned_options, config.sinusoidal_options:
        with contextlib.suppress(posenc.UnsupportedError):
            found.append(query())
    return found


def resolved(config):
    """All that a config says, in a form that compares equal."""
    layers = [config.describe_layer(i) for i in range(config.describe().layers)]
    distinct = [i for i, layer in enumerate(layers) if layer.same_as == i]
    ropes = [posenc.Rope(**config.rope_options(i), cache_positions=-1) for i in distinct]
    ranges = [
        [config.rope_options(i).get(key) for key in ("layout", "rotary_dim", "rotary_start")]
        for i in distinct
    ]
    temperatures = [config.temperature_options(i) for i in distinct]
    rotations = [rope.describe() for rope in ropes]
    return config.describe(), layers, ranges, rotations, temperatures, embeddings(config)
