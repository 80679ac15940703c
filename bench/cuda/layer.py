"""One layer of Qwen3-32B between its projection and its attention, by each who can run it."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import posenc
import torch
from posenc.cuda import DeviceArray, Rope
from torch import Tensor

Q_HEADS, KV_HEADS, DIM = 64, 8, 128
BASE, EPSILON = 1e6, 1e-6
PAGE_ROWS, POSITIONS = 16, 4096

Step = Callable[[], object]


@dataclass
class Layer:
    """`q`, `k` and `v` are views of one projection. The rest are outputs, and what places them."""

    projection: Tensor
    q: Tensor
    k: Tensor
    v: Tensor
    weight: Tensor
    positions: Tensor
    slots: Tensor
    q_out: Tensor
    k_cache: Tensor
    v_cache: Tensor

    @classmethod
    def random(cls, tokens: int, cache: torch.dtype, device: str) -> "Layer":
        torch.manual_seed(0)
        with torch.device(device):
            projection = torch.randn(tokens, Q_HEADS + 2 * KV_HEADS, DIM, dtype=torch.bfloat16)
            q, k, v = torch.split(projection, [Q_HEADS, KV_HEADS, KV_HEADS], dim=1)
            pages = tokens // PAGE_ROWS + 1
            rows = torch.randperm(pages)[:, None] * PAGE_ROWS + torch.arange(PAGE_ROWS)
            k_cache, v_cache = torch.zeros(2, pages, PAGE_ROWS, KV_HEADS, DIM).unbind()
            slots = rows.flatten()[:tokens]
            # flashinfer takes a token's row in its page from its position.
            positions = torch.randint(POSITIONS // PAGE_ROWS, (tokens,)) * PAGE_ROWS
            return cls(
                projection.flatten(1),
                q,
                k,
                v,
                weight=torch.rand(DIM, dtype=torch.bfloat16) + 0.5,
                positions=positions + slots % PAGE_ROWS,
                slots=slots,
                q_out=torch.zeros(q.shape, dtype=q.dtype),
                k_cache=k_cache.to(cache),
                v_cache=v_cache.to(cache),
            )

    def outputs(self) -> tuple[Tensor, ...]:
        return self.q_out, self.k_cache, self.v_cache

    def bytes_moved(self) -> int:
        stored = 2 * self.k.numel() * self.k_cache.element_size()
        return 2 * self.q.nbytes + self.k.nbytes + self.v.nbytes + stored

    def table(self) -> Tensor:
        """The cosines and then the sines of each position, as engines keep them."""
        with torch.device(self.q.device):
            frequencies = BASE ** -(torch.arange(0, DIM, 2, dtype=torch.float64) / DIM)
            angles = torch.arange(POSITIONS)[:, None] * frequencies
        return torch.cat([angles.cos(), angles.sin()], dim=-1).float()


def libposenc(layer: Layer) -> Step:
    of, on_gpu = DeviceArray.of, layer.q.is_cuda
    rope = Rope(0, layout="half", dim=DIM, base=BASE)
    norm, slots = posenc.Norm("rms", EPSILON, of(layer.weight)), of(layer.slots)
    parts = [posenc.RopePart(of(layer.q), of(layer.q_out), norm=norm)] + [
        posenc.RopePart(
            of(x),
            of(cache),
            slots=slots,
            paged=True,
            out_dims="bshd",
            norm=None if x is layer.v else norm,
            no_rotation=x is layer.v,
        )
        for x, cache in [(layer.k, layer.k_cache), (layer.v, layer.v_cache)]
    ]
    return lambda: rope.apply_parts(
        parts,
        dims="shd",
        ids=of(layer.positions),
        stream=torch.cuda.current_stream().cuda_stream if on_gpu else 0,
        no_pointer_checks=not on_gpu,
    )


def _in_torch(layer: Layer, table: Tensor) -> None:
    cos, sin = table[layer.positions, None].chunk(2, dim=-1)

    def turned(heads: Tensor) -> Tensor:
        x = heads.float()
        x = x * torch.rsqrt(x.square().mean(-1, keepdim=True) + EPSILON) * layer.weight
        u, v = x.chunk(2, dim=-1)
        return torch.cat([u * cos - v * sin, v * cos + u * sin], dim=-1)

    layer.q_out.copy_(turned(layer.q))
    for x, cache in [(turned(layer.k), layer.k_cache), (layer.v, layer.v_cache)]:
        cache[layer.slots // PAGE_ROWS, layer.slots % PAGE_ROWS] = x.to(cache.dtype)


def eager(layer: Layer) -> Step:
    table = layer.table()
    return lambda: _in_torch(layer, table)


def compiled(layer: Layer) -> Step:
    table, function = layer.table(), torch.compile(_in_torch, dynamic=False, fullgraph=True)
    return lambda: function(layer, table)


def flashinfer(layer: Layer) -> Step:
    """Its one fused kernel, for a bfloat16 cache on sm_90 or sm_100. Each token is a request."""
    library = import_module("flashinfer.cake_fused_qk_rope_append")
    starts = torch.arange(len(layer.slots) + 1, dtype=torch.int32, device=layer.q.device)
    pages = (layer.slots // PAGE_ROWS).int()[:, None].repeat(1, POSITIONS // PAGE_ROWS)
    table, lengths, weight = layer.table(), layer.positions.int() + 1, layer.weight.float()
    return lambda: library.cake_fused_qk_rmsnorm_rope_append_paged_kv_cache(
        *(layer.projection, table, lengths, starts, pages, layer.k_cache, layer.v_cache),
        num_q_heads=Q_HEADS,
        num_kv_heads=KV_HEADS,
        qk_norm_policy=2,  # the norm comes first
        q_norm_weight=weight,
        k_norm_weight=weight,
        eps=EPSILON,
        out_q=layer.q_out,
        clear_unused_last_page_rows=False,
    )


def flashinfer_unfused(layer: Layer) -> Step:
    """For other GPUs and caches. Each token is a request with one page."""
    library = import_module("flashinfer")
    starts = torch.arange(len(layer.slots) + 1, dtype=torch.int32, device=layer.q.device)
    pages, rows = (layer.slots // PAGE_ROWS).int(), (layer.slots % PAGE_ROWS).int()
    lengths, positions = rows + 1, layer.positions.int()
    caches, dtype = (layer.k_cache, layer.v_cache), layer.k_cache.dtype

    def step() -> None:
        library.rmsnorm(layer.q, layer.weight, EPSILON, out=layer.q_out)
        k = library.rmsnorm(layer.k, layer.weight, EPSILON)
        library.apply_rope_pos_ids_inplace(layer.q_out, k, positions, rope_theta=BASE)
        library.append_paged_kv_cache(
            k.to(dtype), layer.v.to(dtype), starts[:-1], rows, caches, pages, starts, lengths
        )

    return step


def vllm(layer: Layer) -> Step:
    """Its fused norm and rotation work in place, and a second kernel stores K and V."""
    ops = import_module("vllm._custom_ops")
    table, one = layer.table().bfloat16(), torch.ones(1, device=layer.q.device)
    sizes, weights = (Q_HEADS, KV_HEADS, KV_HEADS, DIM), (layer.weight, layer.weight)
    layer.q_out = layer.q
    kind = "auto" if layer.k_cache.dtype == layer.k.dtype else "fp8"

    def step() -> None:
        ops.fused_qk_norm_rope(
            layer.projection, *sizes, EPSILON, *weights, table, True, layer.positions
        )
        ops.reshape_and_cache_flash(
            layer.k, layer.v, layer.k_cache, layer.v_cache, layer.slots, kind, one, one
        )

    return step


def copy(layer: Layer) -> Step:
    """Reads and writes as many bytes in all as the step."""
    source = torch.zeros(layer.bytes_moved() // 2, dtype=torch.uint8, device=layer.q.device)
    target = torch.empty_like(source)
    return lambda: target.copy_(source)


def empty_kernel(layer: Layer) -> Step:
    """One thread that waits for no cycles."""
    wait: Callable[[int], None] = torch.cuda._sleep
    return lambda: wait(0)


Maker = Callable[[Layer], Step]
FLOORS: dict[str, Maker] = {"copy": copy, "empty kernel": empty_kernel}
PEERS: dict[str, Maker] = {
    "eager": eager,
    "torch.compile": compiled,
    "flashinfer": flashinfer,
    "flashinfer, unfused": flashinfer_unfused,
    "vLLM": vllm,
}
