"""A fused step that is checked once, and then run many times."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

from ._library import Functions, Pointer, Resource, own
from ._memory import HOST, Loan
from .errors import InvalidError
from .parts import RopePart, describe_step, view_values

_C = Functions("posenc_rope_plan_")
# What the library takes on trust of an array that replaces a planned one.
_STRIDES = "batch_stride", "seq_stride", "head_stride", "run_stride"
_layout = attrgetter("dtype", "batch", "seq", "heads", "dim", "run", *_STRIDES)


class Plan(Resource):
    """What `Rope.plan` returns. It keeps its handle and arrays alive, and threads may share it.

    It refuses to run once an array has another address, shape, strides or dtype, as after `t_()`.
    """

    def __init__(
        self, rope: Pointer, parts: Sequence[RopePart], dims: str | None, call: Mapping[str, Any]
    ) -> None:
        loan = Loan()
        structs, placement, outputs = describe_step(loan, parts, dims, call)
        planned = [
            (f"inputs[{i}]", parts[i].dims or dims, _layout(c["in"]), c["in"] is c["out"])
            for i, c in enumerate(structs)
        ]
        created = _C.create(rope, structs, len(structs), placement, ...)
        self._pointer = own(created, _C.destroy, (rope, loan, outputs, planned))

    def run(
        self,
        inputs: Sequence[Any] | None = None,
        *,
        offset: int = 0,
        tokens: int = 0,
        threads: int = 0,
        worker: int = 0,
        workers: int = 0,
    ) -> list[Any]:
        """Runs the step on what its arrays hold now, and returns the outputs.

        `offset` is added to the planned one, and `tokens` runs only the first so many. `inputs` has
        an entry for each part: None, or another `x` of the same dtype, shape and strides. A part
        that was planned in place then writes to that array.
        """
        pointer = self._open_pointer()
        _, loan, planned_outputs, planned = pointer.borrowed
        outputs = list(planned_outputs)
        run: dict[str, Any] = {"offset": offset, "tokens": tokens}
        if threads or worker or workers:
            run |= {"threads": threads, "worker": worker, "workers": workers}
        if inputs is not None:
            if len(inputs) != len(planned):
                raise InvalidError(f"inputs has {len(inputs)} entries; it needs {len(planned)}")
            replaced = run["parts"] = [{} for _ in planned]
            for i, (name, dims, layout, in_place) in enumerate(planned):
                if inputs[i] is None:
                    continue
                x = replaced[i]["in"] = view_values(HOST, name, inputs[i], dims, in_place)
                if _layout(x) != layout:
                    raise InvalidError(f"{name} lacks the planned dtype, shape or strides")
                if in_place:
                    replaced[i]["out"], outputs[i] = x, inputs[i]
        loan.renew()
        _C.run(pointer, run)
        return outputs
