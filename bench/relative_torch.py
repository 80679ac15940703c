"""Times the relative encoder beside torch.gather, eager and compiled, on one thread."""

import argparse
import ctypes
import statistics
import time
from collections.abc import Callable
from typing import Any

import posenc
import torch
from torch import Tensor

ROUNDS = 15
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4
DEBERTA = {"map": "deberta", "buckets": 256}
SWIN = {"map": "window", "height": 7, "width": 7}
SAM = {"map": "window", "height": 64, "width": 64, "separate_axes": True}
SHAW = {"map": "clipped", "lowest": -8, "highest": 64, "reversed": True}
# The map, its terms, and the batch, heads, queries and keys of the scores.
CASES: dict[str, tuple[Any, list[str], tuple[int, int, int, int]]] = {
    "DeBERTa, `table`": (DEBERTA, ["table"], (1, 12, 512, 512)),
    "DeBERTa, `by_query`": (DEBERTA, ["by_query"], (1, 12, 512, 512)),
    "DeBERTa, both products": (DEBERTA, ["by_query", "by_key"], (1, 12, 512, 512)),
    "Swin, 64 windows": (SWIN, ["table"], (64, 3, 49, 49)),
    "SAM, 768 queries": (SAM, ["by_query"], (1, 1, 768, 4096)),
    "Shaw, one query": (SHAW, ["by_query"], (1, 16, 1, 8192)),
}


def torch_form(relative: posenc.Relative, queries: int, keys: int) -> Callable[..., Tensor]:
    """It gets each score's row for free."""
    numbers = torch.arange(relative.rows).float()[:, None]
    rows = relative.fill(torch.empty(1, 1, queries, keys), table=numbers).long()

    def gathered(x: Tensor, terms: dict[str, Tensor]) -> Tensor:
        if "table" in terms:
            x = x + terms["table"].T[:, rows[0, 0]]
        if "by_query" in terms:
            x = x + terms["by_query"].gather(-1, rows.expand_as(x))
        if "by_key" in terms:
            x = x + terms["by_key"].gather(-1, rows.expand_as(x).mT).mT
        return x

    return gathered


def sam_form(queries: int, side: int) -> Callable[..., Tensor]:
    """As SAM's own code does, it gathers one value for each y and x, and broadcasts them."""
    cells = torch.arange(side * side - queries, side * side)[:, None]
    ys = (cells // side - torch.arange(side) + side - 1)[None, None]
    xs = (cells % side - torch.arange(side) + 3 * side - 2)[None, None]

    def gathered(x: Tensor, terms: dict[str, Tensor]) -> Tensor:
        by_y, by_x = (terms["by_query"].gather(-1, rows) for rows in (ys, xs))
        return (x.view(queries, side, side) + by_y[..., None] + by_x[..., None, :]).view_as(x)

    return gathered


def seconds(run: Callable[[], object]) -> float:
    run()
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def compare(name: str) -> str:
    options, names, (batch, heads, queries, keys) = CASES[name]
    relative = posenc.Relative(**options, threads=1)
    shapes = {
        "table": (relative.rows, heads),
        "by_query": (batch, heads, queries, relative.rows),
        "by_key": (batch, heads, keys, relative.rows),
    }
    terms: Any = {term: torch.randn(shapes[term]) for term in names}
    x = torch.randn(batch, heads, queries, keys)
    eager = sam_form(queries, 64) if options is SAM else torch_form(relative, queries, keys)
    torch.compiler.reset()

    def ours() -> object:
        return relative.apply(x, **terms)

    def ratio(form: Callable[..., Tensor]) -> float:
        torch.testing.assert_close(form(x, terms), ours())
        return statistics.median(
            seconds(lambda: form(x, terms)) / seconds(ours) for _ in range(ROUNDS)
        )

    return f"| {name} | {ratio(eager):.1f} | {ratio(torch.compile(eager, dynamic=False)):.1f} |"


@torch.inference_mode()
def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    # Keep freed memory in glibc's heap, or page faults would be most of every time.
    ctypes.CDLL(None).mallopt(M_MMAP_MAX, 0)
    ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 1 << 30)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print("Each column is that form's time divided by libposenc's. All allocate their output.\n")
    print("| Case | `torch.gather` | torch.compile |\n| --- | --- | --- |")
    for name in CASES:
        print(compare(name), flush=True)


if __name__ == "__main__":
    main()
