"""Runs an encoding on this rank's shard of a `DTensor`, at that shard's own positions.

Shards of the batch, the sequence and the heads need no communication. Any other placement, such as
a partial sum or a shard of the channels, is replicated first.
"""

from typing import Any

import torch
from torch import Tensor

from ._arguments import Call, size
from ._modes import is_sharded
from ._plain import positions


def replicated_like(x: Any, values: Tensor) -> Tensor:
    """`values`, which every rank has, as a `DTensor` on the mesh of x if x is one."""
    if not is_sharded(x) or is_sharded(values):
        return values
    return torch.distributed.tensor.DTensor.from_local(values, x.device_mesh, run_check=False)


def assign(target: Tensor, values: Tensor) -> None:
    """Copies into a parameter or a buffer, of which this rank may hold only a shard."""
    with torch.no_grad():
        target.copy_(replicated_like(target, values.to(target.device)))


class Shards:
    """How x is divided among the ranks. Only the dimensions in `letters` may stay divided."""

    def __init__(self, x: Any, dims: str, letters: str = "bsh") -> None:
        self.x, self.dims, shard = x, dims, torch.distributed.tensor.Shard
        cuts = [dims[each.dim] if type(each) is shard else "d" for each in x.placements]
        self.cuts = [letter if letter in letters else None for letter in cuts]

    def start(self, letter: str) -> int:
        """The index of this rank's first entry along a dimension."""
        mesh, first, left = self.x.device_mesh, 0, size(self.x, self.dims, letter)
        for axis, cut in enumerate(self.cuts):
            if cut == letter:
                chunk = -(-left // mesh.size(axis))
                skipped = min(left, chunk * mesh.get_local_rank(axis))
                first, left = first + skipped, min(chunk, left - skipped)
        return first

    def _placements(self, tensor: Tensor, dims: str, whole: Any) -> list[Any]:
        """`whole` is the placement to use where x is divided, but the tensor is not."""
        kinds, placements = torch.distributed.tensor, list[Any]()
        for cut in self.cuts:
            if cut and cut in dims and size(tensor, dims, cut) == size(self.x, self.dims, cut):
                placements.append(kinds.Shard(dims.index(cut)))
            else:
                placements.append(whole if cut and whole else kinds.Replicate())
        return placements

    def local(self, tensor: Any, dims: str) -> Any:
        """The slice of any tensor that belongs with this rank's shard. Gradients are summed."""
        if tensor is None:
            return None
        gradients = self._placements(tensor, dims, torch.distributed.tensor.Partial())
        tensor = replicated_like(self.x, tensor)
        tensor = tensor.redistribute(placements=self._placements(tensor, dims, None))
        return tensor.to_local(grad_placements=gradients)

    def call(self, call: Call) -> Call:
        """The call that places this rank's tokens where `call` places them in the whole."""
        if call.cu_seqlens is not None:
            ids = positions(call, self.x, size(self.x, self.dims, "s"))
            ids = ids.long() if call.ids is None or not call.ids.is_floating_point() else ids
            call = call._replace(offset=0, offsets=None, cu_seqlens=None, ids=ids)
        counts_tokens = call.ids is None and call.operation != "shift"
        return call._replace(
            offset=call.offset + (self.start("s") if counts_tokens else 0),
            offsets=self.local(call.offsets, "b"),
            ids=self.local(call.ids, "bs"),
            key_ids=self.local(call.key_ids, "b"),
        )

    def joined(self, result: Tensor) -> Tensor:
        """The `DTensor` of the ranks' dense results, each of which is shaped as its shard of x."""
        whole = torch.empty(self.x.shape, device="meta")
        placements = self._placements(whole, self.dims, None)
        return torch.distributed.tensor.DTensor.from_local(
            result, self.x.device_mesh, placements, shape=whole.shape, stride=whole.stride()
        )
