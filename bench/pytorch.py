"""Times posenc.nn beside PyTorch, Python included, and a model before and after posenc.patch.

Contenders take turns on one thread, in CPU time. A ratio is the median of the rounds' own ratios.
"""

import argparse
import math
import statistics
import time
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import posenc
import torch
import transformers
from posenc import nn
from posenc.compat import cerebros, itformer
from torch import Tensor

HEADS, DIM, START = 32, 128, 100
# A call's name, the share of plain PyTorch's time that it should take, our call and the plain one.
Cost = tuple[str, float, Callable[[], Any], Callable[[], Any]]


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


def turned(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """The formula that models carry."""
    return x * cos + torch.cat((-x[..., DIM // 2 :], x[..., : DIM // 2]), -1) * sin


def with_tables(q: Tensor, k: Tensor, cos: Tensor, sin: Tensor) -> list[Tensor]:
    return [turned(x, cos, sin) for x in (q, k)]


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


class Call(torch.nn.Module):
    """Plain PyTorch as a model would hold it, so that both sides pay for a module's call."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.forward = function


def trained(step: Callable[[], list[Tensor]], leaves: list[Tensor]) -> Callable[[], Any]:
    """A forward and a backward pass, which returns the gradients."""
    incoming = [y.detach().sin() for y in step()]

    @torch.enable_grad()
    def both() -> Any:
        return torch.autograd.grad(step(), leaves, incoming)

    return both


def rotary_costs(tokens: int) -> Iterator[Cost]:
    rotary = nn.RotaryPositionalEncoding(DIM, layout="half")
    cos, sin = torch.empty(2, START + tokens, DIM)
    rotary.rope.export_tables(posenc.Tables(cos, sin, "per_channel", "by_position"))
    q, k = (torch.randn(1, heads, tokens, DIM, requires_grad=True) for heads in (HEADS, 8))
    gain, rope = torch.rand(DIM, requires_grad=True), rotary.rope
    parts = [posenc.RopePart(x, norm=posenc.Norm("rms", 1e-6, gain)) for x in (q, k)]
    plain = Call(lambda x, start: turned(x, cos[start:], sin[start:]))

    def step() -> list[Tensor]:
        return nn.fused_step(rope, parts, dims="bhsd", offset=START)

    def plain_step() -> list[Tensor]:
        normed = (x * (x.square().mean(-1, keepdim=True) + 1e-6).rsqrt() * gain for x in (q, k))
        return [plain(x, START) for x in normed]

    if tokens > 1:
        name = f"`fused_step`, forward and backward, {tokens} tokens"
        yield name, 0.25, trained(step, [q, k, gain]), trained(plain_step, [q, k, gain])
        return
    yield "`fused_step`, norming and rotating Q and K", 0.5, step, plain_step
    ours = trained(lambda: [rotary(q, START, dims="bhsd")], [q])
    yield (
        "the rotary module, forward and backward",
        0.75,
        ours,
        trained(lambda: [plain(q, START)], [q]),
    )


def drop_in_costs() -> Iterator[Cost]:
    x, pos = torch.randn(1, 1, DIM), torch.tensor([START])
    rotary, rerope = itformer.RotaryPositionalEncoding(DIM), itformer.ReRoPE(DIM)
    tables = cerebros.RotaryEmbedding(DIM)

    def swapped(x: Tensor, start: int) -> Tensor:
        sin, cos = rotary.pe[0, :, start : start + x.shape[1]].chunk(2, -1)
        u, v = x.chunk(2, -1)
        return torch.cat((u * sin - v * cos, u * cos + v * sin), -1)

    def our_roll() -> Any:
        return rerope.apply_rotary_embedding(x, x, rerope.forward(pos))

    def plain_roll() -> Any:
        angles = pos[..., None] * rerope.theta
        both = torch.cat((angles.sin(), angles.cos()), -1)
        sin, cos = both[..., :DIM], both[..., DIM:]
        return [each * cos + each.roll(1, -1) * sin for each in (x, x)]

    def interleaved(x: Tensor) -> Any:
        rates = 1 / 10000 ** (torch.arange(0, DIM, 2).float() / DIM)
        angles = torch.outer(torch.arange(x.shape[1]).float(), rates)
        both = angles.sin(), angles.cos()
        return [each.repeat_interleave(2, -1).expand(len(x), -1, -1) for each in both]

    plain_rotary, plain_tables = Call(swapped), Call(interleaved)
    yield "ITFormer's rotary drop-in", 0.5, lambda: rotary(x, START), lambda: plain_rotary(x, START)
    yield "ITFormer's `ReRoPE`", 0.75, our_roll, plain_roll
    yield "Cerebros's tables", 0.5, lambda: tables(x), lambda: plain_tables(x)


def additive_costs() -> Iterator[Cost]:
    x, scores = torch.randn(1, 1, DIM), torch.randn(1, HEADS, 1, START + 1)
    t5, alibi = nn.T5Bias(HEADS), nn.AlibiBias(HEADS)
    sinusoids, ready = nn.SinusoidalPositionalEncoding(DIM), alibi.bias(1, START + 1)
    table = sinusoids(torch.empty(1, 2 * START, DIM))

    def bucketed(scores: Tensor) -> Tensor:
        queries, keys = scores.shape[2:]
        behind = (torch.arange(keys - queries, keys)[:, None] - torch.arange(keys)).clamp(min=0)
        far = 16 + ((behind / 16).log() / math.log(8) * 16).long()
        buckets = torch.where(behind < 16, behind, far.clamp(max=31))
        return scores + torch.nn.functional.embedding(buckets, t5.weight).permute(2, 0, 1)

    plain_t5, sliced = Call(bucketed), Call(lambda x, start: table[:, start : start + x.shape[1]])
    yield "`T5Bias`", 0.5, lambda: t5(scores), lambda: plain_t5(scores)
    name = "`SinusoidalPositionalEncoding`, beside a slice of a table"
    yield name, 1, lambda: sinusoids(x, START), lambda: sliced(x, START)
    name = "`AlibiBias`, beside adding a ready bias"
    yield name, 4, lambda: alibi(scores), lambda: scores + ready


def print_costs() -> None:
    print("\n| Call, for one token | Ours | Plain PyTorch | Ratio (quartiles) | Target |")
    print("| --- | --- | --- | --- | --- |")
    for name, target, ours, plain in chain(
        rotary_costs(1), drop_in_costs(), additive_costs(), rotary_costs(512)
    ):
        torch.testing.assert_close(ours(), plain(), rtol=1e-3, atol=1e-3)
        times = rounds_of([ours, plain], 1 if "512" in name else 100, 21)
        micros = " | ".join(f"{1e6 * statistics.median(each):,.1f} µs" for each in times)
        print(f"| {name} | {micros} | {ratio(*times)} | {target} |")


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
    print_costs()
    if options.model:
        generate(options.model, 64)


if __name__ == "__main__":
    main()
