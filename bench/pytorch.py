"""Times posenc.nn beside PyTorch, Python included, and a model before and after posenc.patch.

Contenders take turns on one thread, in CPU time. A ratio is the median of the rounds' own ratios.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import posenc
import torch
import transformers
from posenc import nn
from torch import Tensor

HEADS, DIM, START = 32, 128, 100


def rounds_of(steps: list[Callable[[], object]], calls: int, rounds: int) -> list[list[float]]:
    """For each step, its seconds a call in each round. The order reverses every round."""
    seconds: list[list[float]] = [[] for _ in steps]
    for turn in range(rounds):
        for step, samples in list(zip(steps, seconds, strict=True))[:: -1 if turn % 2 else 1]:
            start = time.process_time()
            for _ in range(calls):
                step()
            samples.append((time.process_time() - start) / calls)
    return seconds


def ratio(ours: list[float], theirs: list[float]) -> str:
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    low, median, high = statistics.quantiles(ratios, method="inclusive")
    return f"{median:.2f} ({low:.2f}–{high:.2f})"


def with_tables(q: Tensor, k: Tensor, cos: Tensor, sin: Tensor) -> list[Tensor]:
    """The formula that models carry."""
    return [
        x * cos + torch.cat((-x[..., DIM // 2 :], x[..., : DIM // 2]), -1) * sin for x in (q, k)
    ]


def compare(tokens: int, dtype: torch.dtype, by_ids: bool) -> None:
    """One token beside eager PyTorch, and more beside torch.compile. Both have ready tables."""
    rope = posenc.Rope(dim=DIM, layout="half", threads=1)
    q, k = torch.randn(2, 1, HEADS, tokens, DIM).to(dtype)
    cos, sin = torch.empty(2, tokens, DIM, dtype=dtype)
    rope.export_tables(posenc.Tables(cos, sin, "per_channel", "by_token"), offset=START)
    where: Any = {"ids": START + torch.arange(tokens)[None]} if by_ids else {"offset": START}
    peer = with_tables if tokens == 1 else torch.compile(with_tables, dynamic=False)

    def ours() -> list[Tensor]:
        return [nn.rotate(rope, x, dims="bhsd", **where) for x in (q, k)]

    def theirs() -> list[Tensor]:
        return peer(q, k, cos, sin)

    torch.testing.assert_close(ours(), theirs(), rtol=0, atol=16 * torch.finfo(dtype).eps)
    our_times, their_times = rounds_of([ours, theirs], 200 if tokens == 1 else 5, 31)
    cells = (
        f"{tokens} token{'s' * (tokens > 1)}, {str(dtype).removeprefix('torch.')}, `{min(where)}`",
        f"{1e6 * statistics.median(our_times):,.1f} µs",
        f"{1e6 * statistics.median(their_times):,.1f} µs, {'eager' if tokens == 1 else 'compiled'}",
        ratio(our_times, their_times),
    )
    print(f"| {' | '.join(cells)} |")


def decoder(model: Any, prompt: Tensor) -> tuple[list[int], Callable[[], None]]:
    """The greedy tokens so far, and a function that adds one."""
    cache = transformers.DynamicCache(config=model.config)
    tokens = [int(model(prompt, past_key_values=cache).logits[0, -1].argmax())]

    def step() -> None:
        logits = model(torch.tensor([tokens[-1:]]), past_key_values=cache).logits
        tokens.append(int(logits[0, -1].argmax()))

    return tokens, step


def generate(name: str, count: int) -> None:
    """Two models, which share their weights' memory, decode a token each in turn."""
    load: Any = transformers.AutoModelForCausalLM.from_pretrained
    own, patched = load(name, dtype=torch.float32), load(name, dtype=torch.float32)
    patched.load_state_dict(own.state_dict(), assign=True)
    posenc.patch(patched)
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
    prompt = tokenizer("The sky is blue because", return_tensors="pt").input_ids
    (own_tokens, own_step), (our_tokens, our_step) = decoder(own, prompt), decoder(patched, prompt)
    before, after = rounds_of([own_step, our_step], 1, count - 1)
    same = sum(a == b for a, b in zip(own_tokens, our_tokens, strict=True))
    print(
        f"\n{name}, float32: {1 / statistics.median(before):.1f} tokens a second, and "
        f"{1 / statistics.median(after):.1f} patched. A token takes {ratio(after, before)} of the "
        f"time. {same} of {count} tokens are the same."
    )
    if same != count:
        raise SystemExit(1)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="'': none")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    print(f"torch {torch.__version__}, transformers {transformers.__version__}\n")
    print(f"| Q and K of {HEADS} × {DIM} | `nn.rotate` | PyTorch | Ratio (quartiles) |")
    print("| --- | --- | --- | --- |")
    for tokens, by_ids in (1, False), (1, True), (512, False):
        for dtype in torch.float32, torch.bfloat16:
            compare(tokens, dtype, by_ids)
    if options.model:
        generate(options.model, 64)


if __name__ == "__main__":
    main()
