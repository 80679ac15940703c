"""Times models with relative encodings before and after posenc.patch, beside two peers.

Weights are random. Contenders take turns on one thread, and a ratio is the median of the rounds'
own ratios. Memory is the most that PyTorch holds during one pass, beyond weights and inputs.
"""

import argparse
import copy
import io
import os
import statistics
import time
import warnings
from collections.abc import Callable
from itertools import accumulate
from typing import Any

import onnxruntime  # type: ignore[import-untyped]
import posenc
import torch
import transformers
from pytorch import ratio, rounds_of
from torch import Tensor
from torch.autograd.profiler import profile


def deberta(layers: int, tokens: int) -> tuple[Any, Tensor]:
    config = transformers.DebertaV2Config(
        hidden_size=768,
        num_attention_heads=12,
        intermediate_size=3072,
        num_hidden_layers=layers,
        vocab_size=1000,
        relative_attention=True,
        position_buckets=256,
        pos_att_type=["p2c", "c2p"],
        share_att_key=True,
        norm_rel_ebd="layer_norm",
        position_biased_input=False,
    )
    return transformers.DebertaV2Model(config), torch.randint(1000, (1, tokens))


def sam(layers: int, pixels: int) -> tuple[Any, Tensor]:
    config = transformers.SamVisionConfig(
        num_hidden_layers=1, global_attn_indexes=[0], image_size=pixels, initializer_range=0.02
    )
    return transformers.SamVisionModel(config), torch.randn(1, pixels // 16, pixels // 16, 768)


def t5(layers: int, tokens: int) -> tuple[Any, Tensor]:
    config = transformers.T5Config(num_layers=layers, vocab_size=1000)
    return transformers.T5EncoderModel(config), torch.randint(1000, (1, tokens))


def parakeet(layers: int, frames: int) -> tuple[Any, Tensor]:
    model = transformers.ParakeetEncoder(
        transformers.ParakeetEncoderConfig(num_hidden_layers=layers)
    )
    # Its convolutions run once for 24 layers, and would swamp these few.
    model.subsampling.forward = lambda frames, mask: frames
    return model, torch.randn(1, frames, 1024) / 32


def w2v_bert(layers: int, frames: int) -> tuple[Any, Tensor]:
    config = transformers.Wav2Vec2BertConfig(num_hidden_layers=layers)
    return transformers.Wav2Vec2BertModel(config), torch.randn(1, frames, 160)


def swin(layers: int, pixels: int) -> tuple[Any, Tensor]:
    return transformers.SwinModel(transformers.SwinConfig()), torch.randn(1, 3, pixels, pixels)


# Each model's label, its maker, and how many of its layers run unless all are asked for.
MODELS: dict[str, tuple[str, Callable[[int, int], tuple[Any, Tensor]], int, int]] = {
    "deberta": ("DeBERTa-v3-base, {layers} layers, {size:,} tokens", deberta, 2, 12),
    "sam": ("SAM ViT-B, a global layer, {size} × {size} pixels", sam, 1, 1),
    "t5": ("T5-small's encoder, {layers} layers, {size:,} tokens", t5, 6, 6),
    "parakeet": ("Parakeet, {layers} layers, {size:,} frames", parakeet, 2, 24),
    "w2v-bert": ("w2v-BERT, {layers} layers, {size:,} frames", w2v_bert, 2, 24),
    "swin": ("Swin-T, {size} × {size} pixels", swin, 12, 12),
}
ROWS = [
    *(f"deberta:{n}" for n in (32, 128, 512, 1024)),
    "sam:1024",
    "t5:2048",
    "parakeet:1500",
    "w2v-bert:750",
]


class Timed(torch.nn.Module):
    """The part of a model that a row times, from one tensor to one tensor."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.is_layer = hasattr(model, "vision_encoder")
        self.part = model.vision_encoder.layers[0] if self.is_layer else model
        self.eval()

    def forward(self, x: Tensor) -> Any:
        return self.part(x) if self.is_layer else self.part(x)[0]


def compiled(model: Timed, x: Tensor) -> Callable[[], Any]:
    torch.compiler.reset()
    run = torch.compile(model, dynamic=False)
    return lambda: run(x)


def in_onnx_runtime(model: Timed, x: Tensor) -> Callable[[], Any]:
    file: Any = io.BytesIO()
    options = onnxruntime.SessionOptions()
    torch.onnx.export(model, (x,), file, input_names=["x"], dynamo=False)
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file.getvalue(), options)
    return lambda: torch.from_numpy(session.run(None, {"x": x.numpy()})[0])


PEERS = {"compile": ("torch.compile", compiled), "onnx": ("ONNX Runtime", in_onnx_runtime)}


def peak_megabytes(step: Callable[[], Any]) -> str:
    recording: Any = profile(profile_memory=True)
    with recording:
        step()
    events = sorted(recording.kineto_results.events(), key=lambda event: event.start_ns())
    changes = (event.nbytes() for event in events if event.name() == "[memory]")
    return f"{max(accumulate(changes)) / 1e6:,.0f}"


def compare(row: str, peers: list[str], whole: bool, seconds: float) -> None:
    name, size = row.split(":")
    label, make, few, all_layers = MODELS[name]
    layers = all_layers if whole else few
    model, x = make(layers, int(size))
    own, patched = Timed(model), Timed(posenc.patch(copy.deepcopy(model)).model)
    steps = [lambda: patched(x), lambda: own(x), *(PEERS[peer][1](own, x) for peer in peers)]
    results = [step() for step in steps]
    for result in results:
        torch.testing.assert_close(result, results[1], rtol=1e-3, atol=1e-3)
    start = time.process_time()
    memory = [peak_megabytes(step) for step in steps[:2]]
    rounds = int(seconds / (time.process_time() - start) * 2 / len(steps))
    ours, *others = rounds_of(steps, 1, max(rounds, 2))
    cells = (
        label.format(layers=layers, size=int(size)),
        f"{1e3 * statistics.median(ours):,.1f} ms",
        *(ratio(times, ours) for times in others),
        " / ".join(memory),
    )
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("rows", nargs="*", default=ROWS, help=f"MODEL:SIZE, of {', '.join(MODELS)}")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="to run")
    parser.add_argument("--all-layers", action="store_true", help="not only the first few")
    parser.add_argument("--seconds", type=float, default=5, help="for each row's rounds")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    os.environ["KINETO_LOG_LEVEL"] = "6"  # or the profiler writes between the table's rows
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    libraries = torch, transformers, onnxruntime
    print(", ".join(f"{library.__name__} {library.__version__}" for library in libraries))
    print("Each later column is that contender's time over the patched model's, with quartiles.\n")
    columns = (
        "Model",
        "Patched",
        "Unpatched",
        *(PEERS[peer][0] for peer in options.peers),
        "Peak MB, patched / unpatched",
    )
    print(f"| {' | '.join(columns)} |\n{'| --- ' * len(columns)}|")
    for row in options.rows:
        compare(row, options.peers, options.all_layers, options.seconds)


if __name__ == "__main__":
    main()
