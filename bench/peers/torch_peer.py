"""PyTorch's eager operators, as few as will do, writing to tensors that already exist.

TorchScript's interpreter calls them, with its optimiser off: the same kernels with no Python.
"""

import torch
from torch import Tensor
from torch_operands import Operands, channel_tables, operands, partners
from work import INTERLEAVED, ROTATION, Prepared, Work

VERSION = torch.__version__
KINDS = ROTATION

Step = tuple[str, tuple[Tensor, ...]]


def multiply(a: Tensor, b: Tensor, out: Tensor) -> Step:
    return "torch.mul({}, {}, out={})", (a, b, out)


def copy(source: Tensor, out: Tensor) -> Step:
    return "{}.copy_({})", (out, source)


def complex_steps(work: Work, x: Tensor, out: Tensor) -> list[Step]:
    """One complex product. For 16 bits, going through float32 beats strided arithmetic."""
    turns = torch.complex(*(torch.from_numpy(table).unsqueeze(2) for table in work.tables()))
    if x.dtype == torch.float32:
        return [multiply(x.view(torch.complex64), turns, out.view(torch.complex64))]
    wide = torch.zeros_like(x, dtype=torch.float32)
    return [copy(x, wide), *complex_steps(work, wide, wide), copy(wide, out)]


def real_steps(work: Work, x: Tensor, out: Tensor) -> list[Step]:
    cos, sin = (table.to(x.dtype) for table in channel_tables(work))
    crossed = torch.zeros_like(x) if out.data_ptr() == x.data_ptr() else out
    return [
        *(
            multiply(x[..., source], sin[..., target], crossed[..., target])
            for target, source in partners(work.layout, work.rotary_dim)
        ),
        ("torch.addcmul({}, {}, {}, out={})", (crossed, x, cos, out)),
    ]


def steps_of(work: Work, view: Operands) -> list[Step]:
    x, out, slots = view
    width = work.rotary_dim
    rotate = complex_steps if work.layout == INTERLEAVED else real_steps
    if out is None:
        return rotate(work, x[..., :width], x[..., :width])
    result = out if slots is None and out.dtype == x.dtype else torch.zeros_like(x)
    steps = rotate(work, x[..., :width], result[..., :width])
    if width < x.shape[-1]:
        steps.append(copy(x[..., width:], result[..., width:]))
    if out.dtype != x.dtype:
        narrow = out if slots is None else torch.zeros_like(x, dtype=out.dtype)
        steps.append(copy(result, narrow))
        result = narrow
    if slots is not None:
        steps.append(("{}.index_copy_(0, {}, {})", (out[0], slots, result.flatten(0, 1))))
    return steps


@torch.inference_mode()
def prepare(work: Work) -> Prepared:
    torch.set_num_threads(work.threads)
    tensors: list[Tensor] = []
    body = ""
    for view in operands(work):
        for line, used in steps_of(work, view):
            body += f"    {line.format(*(f't{len(tensors) + i}' for i in range(len(used))))}\n"
            tensors += used
    parameters = ", ".join(f"t{i}" for i in range(len(tensors)))
    source = f"def run({parameters}):\n  for _ in range({work.chain}):\n{body}"
    script = torch.jit.CompilationUnit(source).run

    def run() -> None:
        with torch.inference_mode(), torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
            script(*tensors)

    return Prepared(run)
