"""The C++ kernels that torch.compile generates for each shape."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch_compile_step import record_step
from torch_operands import Operands, channel_tables, operands, partners, tensor
from torch_recording import Recording, record, replayed, seconds
from work import HALF, INTERLEAVED, ROTATION, STEP, SUM, SWAPPED, TABLES, TILED, Prepared, Work

VERSION = f"{torch.__version__}, for {torch.backends.cpu.get_cpu_capability()}"
KINDS = ROTATION | STEP | TABLES | SUM


def crossed(x: Tensor, layout: int) -> Tensor:
    """Each channel's partner. A flip fuses into one loop, where a concatenation makes several."""
    if layout in (HALF, SWAPPED):
        return torch.unflatten(x, -1, (2, -1)).flip(-2).flatten(-2)
    if layout in (INTERLEAVED, TILED):
        return torch.unflatten(x, -1, (-1, 2)).flip(-1).flatten(-2)
    return torch.cat([x[..., source] for _, source in partners(layout, x.shape[-1])], -1)


# `threads` is an argument only so that each count gets kernels of its own.
@torch.compile(dynamic=False, fullgraph=True)
def by_channel(views: list[Operands], cos: Tensor, sin: Tensor, layout: int, threads: int) -> None:
    width = cos.shape[-1]
    for x, out, slots in views:
        y = x[..., :width] * cos + crossed(x[..., :width], layout) * sin
        if width < x.shape[-1]:
            y = torch.cat((y, x[..., width:]), -1)
        if out is None:
            x.copy_(y)
        elif slots is None:
            out.copy_(y)
        else:
            out[:, slots] = y.flatten(0, 1).to(out.dtype)


@torch.compile(dynamic=False, fullgraph=True)
def by_pair(x: Tensor, tables: list[Tensor], halves: bool, threads: int) -> tuple[Tensor]:
    """The first two tables serve a pair's first channel, and the last two its second."""
    u, v = x.chunk(2, -1) if halves else (x[..., 0::2], x[..., 1::2])
    first, second = u * tables[0] - v * tables[1], v * tables[-2] + u * tables[-1]
    parts = first.to(x.dtype), second.to(x.dtype)
    return (torch.cat(parts, -1) if halves else torch.stack(parts, -1).flatten(-2),)


def record_by_channel(work: Work) -> Recording:
    return record(by_channel, operands(work), *channel_tables(work), work.layout, work.threads)


def record_by_pair(work: Work) -> Recording:
    x, out, _ = operands(work)[0]
    assert out is not None
    tables = [torch.from_numpy(table).unsqueeze(2) for table in work.tables()]
    if work.layout == SWAPPED:
        tables.reverse()
    if work.layout == TILED:
        tables = [t.repeat(1, 1, 1, 2)[..., i::2].contiguous() for i in (0, 1) for t in tables]
    if not x.is_contiguous():
        x, tables = x.transpose(1, 2), [table.transpose(1, 2) for table in tables]
    return record(by_pair, x, tables, work.layout in (HALF, SWAPPED), work.threads, into=(out,))


best_forms: dict[object, Callable[[Work], Recording]] = {}


def record_best_form(work: Work) -> Recording:
    """Which form compiles to the faster loop depends on the dtype, the layout and the CPU."""
    x, out, _ = operands(work)[0]
    pairs = work.layout in (HALF, INTERLEAVED, SWAPPED, TILED) and work.rotary_dim == x.shape[-1]
    if not pairs or work.view_count > 1 or out is None or out.dtype != x.dtype:
        return record_by_channel(work)
    key = (work.layout, work.threads, x.dtype, x.shape, x.stride())
    if key not in best_forms:
        best_forms[key] = min(record_by_channel, record_by_pair, key=lambda f: seconds(f(work)))
    return best_forms[key](work)


@torch.compile(dynamic=False, fullgraph=True)
def tables_of(frequencies: Tensor, tokens: int) -> tuple[Tensor, Tensor]:
    angles = torch.arange(tokens)[:, None] * frequencies
    return angles.cos().repeat_interleave(2, -1), angles.sin().repeat_interleave(2, -1)


def record_tables(work: Work) -> Recording:
    frequencies = torch.tensor(work.frequencies[: work.rotary_dim // 2])
    cos, sin = map(tensor, work.outputs[:2])
    return record(tables_of, frequencies, cos.shape[1], into=(cos, sin))


@torch.compile(dynamic=False, fullgraph=True)
def sum_of(x: Tensor, rows: Tensor) -> tuple[Tensor]:
    return (x + rows,)


def record_sum(work: Work) -> Recording:
    return record(sum_of, *map(tensor, work.inputs[:2]), into=(tensor(work.outputs[0]),))


@torch.no_grad()
def prepare(work: Work) -> Prepared:
    torch.set_num_threads(work.threads)
    forms = {ROTATION: record_best_form, STEP: record_step, TABLES: record_tables, SUM: record_sum}
    return replayed(forms[work.kind](work), "out of place" if work.kind == STEP else "")
