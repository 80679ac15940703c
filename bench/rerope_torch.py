"""Times one step of ReRoPE decoding beside two PyTorch forms of it, on one thread."""

import argparse
import statistics
import time
from collections.abc import Callable

import posenc
import torch
from torch import Tensor

KEYS, HEADS, KEY_HEADS, DIM, WINDOW = 8192, 32, 8, 128, 512
ROUNDS = 21


def rotated(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    u, v = x.chunk(2, -1)
    return torch.cat([u * cos - v * sin, v * cos + u * sin], -1)


def torch_forms(q: Tensor, k: Tensor) -> dict[str, Callable[[], Tensor]]:
    """Both get their tables for free, and neither repeats the keys for each query head."""
    distances = torch.arange(KEYS - 1, -1, -1).clamp(max=WINDOW).double()
    angles = -distances[:, None] * 10000 ** -(torch.arange(0, DIM, 2).double() / DIM)
    cos, sin = angles.cos().float(), angles.sin().float()
    groups = q.view(1, KEY_HEADS, -1, DIM)

    def every_key() -> Tensor:
        return groups @ rotated(k, cos, sin).mT

    def near_keys() -> Tensor:
        far = rotated(groups, cos[0], -sin[0]) @ k[:, :, :-WINDOW].mT
        near = groups @ rotated(k[:, :, -WINDOW:], cos[-WINDOW:], sin[-WINDOW:]).mT
        return torch.cat([far, near], -1)

    return {"turns every key by its distance": every_key, "turns only the near keys": near_keys}


def seconds(run: Callable[[], object]) -> float:
    run()
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


@torch.inference_mode()
def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    q, k = torch.randn(1, HEADS, 1, DIM), torch.randn(1, KEY_HEADS, KEYS, DIM)
    scores = torch.empty(1, HEADS, 1, KEYS)
    rerope = posenc.Rerope(rope={"layout": "half", "dim": DIM}, window=WINDOW, threads=1)

    def ours() -> None:
        rerope.apply(q, k, scores, dims="bhsd", offset=KEYS - 1)

    print(f"{KEYS} float32 keys, window {WINDOW}; libposenc takes {seconds(ours) * 1e3:.2f} ms")
    for name, theirs in torch_forms(q, k).items():
        torch.testing.assert_close(theirs().view_as(scores), scores, rtol=0, atol=1e-4)
        ratios = [seconds(theirs) / seconds(ours) for _ in range(ROUNDS)]
        low, median, high = statistics.quantiles(ratios)
        print(f"PyTorch that {name}: {median:.1f}× as long ({low:.1f}–{high:.1f})")


if __name__ == "__main__":
    main()
