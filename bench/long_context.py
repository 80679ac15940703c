"""Measures a RoPE model's loss on one long text, inside and beyond its trained length.

Every rotation is libposenc's, and the model is not fine-tuned. docs/choosing.md has the results.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import posenc
import torch
import transformers
from torch import Tensor

# From unrotated queries and keys, and values, each [1, heads, tokens, width].
Attention = Callable[[Tensor, Tensor, Tensor], Tensor]

ENCODINGS = ("rope", "ntk", "yarn", "rerope")
CHECKED_QUERIES = 4
LOGITS_AT_ONCE = 512


def causal(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Also gives each query's log-sum-exp, which PyTorch's public function drops."""
    flash = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
    out, log_total = flash(q, k, v, is_causal=mask is None, attn_mask=mask)
    return out, log_total.unsqueeze(-1)


def within_window(q: Tensor, k: Tensor, v: Tensor, window: int) -> tuple[Tensor, Tensor]:
    """Causal attention over the keys that are less than `window` behind each query."""
    pieces, positions = [], torch.arange(q.shape[2])
    step = max(window // 8, 1)
    for start in range(0, len(positions), step):
        queries, keys = slice(start, start + step), slice(max(start - window, 0), start + step)
        distance = positions[queries, None] - positions[keys]
        mask = torch.where((distance >= 0) & (distance < window), 0.0, -torch.inf)
        pieces.append(causal(q[:, :, queries], k[:, :, keys], v[:, :, keys], mask))
    outs, log_totals = zip(*pieces, strict=True)
    return torch.cat(outs, 2), torch.cat(log_totals, 2)


def rope_attention(options: Any) -> Attention:
    rope = posenc.Rope(**options)

    def attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        q, k = rope.apply_many([q, k], dims="bhsd")
        return causal(q, k, v)[0]

    return attend


def rerope_attention(options: Any, window: int) -> Attention:
    """One attention over the near keys and one over the far, weighted by their softmax totals."""
    scale, threads = options["dim"] ** -0.5, options["threads"]
    rerope = posenc.Rerope(rope=options, window=window, scale=scale, threads=threads)

    def attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        near_q, near_k = (rerope.rotate(x, part="near", dims="bhsd") for x in (q, k))
        out, near_total = within_window(near_q, near_k, v, window)
        far_q = rerope.rotate(q[:, :, window:], part="far_query", dims="bhsd", offset=window)
        far_k = rerope.rotate(k[:, :, :-window], part="far_key", dims="bhsd")
        far, far_total = causal(far_q, far_k, v[:, :, :-window])
        out[:, :, window:].lerp_(far, (far_total - near_total[:, :, window:]).sigmoid())

        first = max(q.shape[2] - CHECKED_QUERIES, 0)
        scores = rerope.apply(q[:, :, first:], k, dims="bhsd", offset=first)
        direct = scores.softmax(-1) @ v.repeat_interleave(q.shape[1] // v.shape[1], 1)
        torch.testing.assert_close(out[:, :, first:], direct, rtol=1e-3, atol=1e-3)
        return out

    return attend


def replace_attention(model: Any, attention: Attention) -> None:
    def attend(_: object, q: Tensor, k: Tensor, v: Tensor, *_rest: Any, **_named: Any) -> Any:
        return attention(q, k, v).transpose(1, 2), None

    module: Any = sys.modules[type(model).__module__]
    module.apply_rotary_pos_emb = lambda q, k, *_: (q, k)
    transformers.AttentionInterface.register("libposenc", attend)
    model.set_attn_implementation("libposenc")


@torch.inference_mode()
def token_losses(model: Any, tokens: Tensor) -> Tensor:
    """In nats. Entry i is the loss of what position i predicts."""
    states = model.model(tokens[None, :-1], use_cache=False).last_hidden_state[0]
    pieces = zip(*(torch.split(x, LOGITS_AT_ONCE) for x in (states, tokens[1:])), strict=True)
    loss = torch.nn.CrossEntropyLoss(reduction="none")
    return torch.cat([loss(model.lm_head(state), target) for state, target in pieces])


def new_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("text", type=Path, help="a UTF-8 file, of which the start is read")
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M", help="Llama-like; name or folder"
    )
    parser.add_argument("--tokens", type=int, default=12288, help="of the text")
    parser.add_argument("--span", type=int, default=2048, help="tokens in a column of the table")
    parser.add_argument("--factor", type=float, default=2, help="of NTK and YaRN")
    parser.add_argument("--window", type=int, default=2048, help="of ReRoPE")
    parser.add_argument("--encodings", nargs="+", choices=ENCODINGS, default=ENCODINGS)
    parser.add_argument("--threads", type=int, default=1, help="PyTorch's and libposenc's")
    return parser


def main() -> None:
    parser = new_parser()
    options = parser.parse_args()
    for name in ("tokens", "span", "factor", "window", "threads"):
        if not getattr(options, name) >= 1:
            parser.error(f"--{name} is {getattr(options, name)}, but must be at least 1")
    if "rerope" in options.encodings and options.window >= options.tokens:
        parser.error(f"--window is {options.window}, but must be below --tokens, {options.tokens}")
    try:
        text = options.text.read_text(encoding="utf-8")
    except (OSError, UnicodeError) as error:
        parser.error(f"cannot read {options.text}: {error}")
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(options.model)
    tokens = torch.tensor(tokenizer(text, verbose=False).input_ids[: options.tokens + 1])
    if len(tokens) <= options.tokens:
        parser.error(f"{options.text} has {len(tokens)} tokens, but needs {options.tokens + 1}")

    torch.set_num_threads(options.threads)
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(
        options.model, dtype=torch.float32
    )
    if model.config.model_type != "llama" or model.model.rotary_emb.rope_type != "default":
        parser.error(f"{options.model} must be a Llama model whose RoPE is not scaled")
    config = posenc.Config.parse(model.config.to_json_string(use_diff=False))
    plain = {**config.rope_options(0), "threads": options.threads}
    trained = model.config.max_position_embeddings
    scaled = {**plain, "factor": options.factor}
    attentions = {
        "rope": rope_attention(plain),
        "ntk": rope_attention({**scaled, "scaling": "ntk"}),
        "yarn": rope_attention({**scaled, "scaling": "yarn", "original_length": trained}),
        "rerope": rerope_attention(plain, options.window),
    }

    print(
        f"{options.model}, trained to {trained} tokens; float32, factor {options.factor:g}, window "
        f"{options.window}, transformers {transformers.__version__}, torch {torch.__version__}\n"
    )
    starts = range(0, options.tokens, options.span)
    columns = [f"{start}–{min(start + options.span, options.tokens) - 1}" for start in starts]
    print(f"| positions | {' | '.join(columns)} |\n| --- |{' ---: |' * len(columns)}")
    for name in options.encodings:
        replace_attention(model, attentions[name])
        losses = torch.split(token_losses(model, tokens), options.span)
        print(f"| {name} | {' | '.join(f'{span.mean():.3f}' for span in losses)} |", flush=True)


if __name__ == "__main__":
    main()
