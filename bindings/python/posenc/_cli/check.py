"""Compare a dump of a port with what the model should do, and name the difference.

The tensors are a layer's queries or keys, just before and after the rotation. For a model that adds
its encoding instead, they are the embeddings before and after the addition.
Exits with 1 if they differ from the model.
"""

import argparse
import json

import numpy as np

from ..config import Config
from ..errors import InvalidError, UnsupportedError
from . import additions, dumps, models
from .dumps import Dump
from .files import read_array
from .pairing import Pairing, handle
from .precision import Values
from .rotation import Rotation, consecutive
from .wording import BACKWARD, LAYOUT_NOTE, ORDER_NOTE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    models.add_arguments(parser)
    dumps.add_arguments(parser)
    parser.add_argument("--layer", type=int, default=0, help="counted from 0 (default: 0)")
    parser.add_argument(
        "--offset", type=dumps.position, default=0, help="the first token's position (default: 0)"
    )
    parser.add_argument(
        "--positions",
        metavar="FILE",
        help="ids, to which --offset is added: [seq], [batch, seq] or [batch, seq, axes]",
    )
    parser.add_argument(
        "--sequence-length",
        type=dumps.position,
        metavar="LENGTH",
        help="for dynamic NTK and LongRoPE (default: the last position plus one)",
    )
    parser.add_argument("--table", metavar="FILE", help="the weights of a learned encoding")
    parser.add_argument(
        "--grid",
        type=int,
        nargs=2,
        metavar=("HEIGHT", "WIDTH"),
        help="the grid of patches that --table is resampled to",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def _positions(arguments: argparse.Namespace, dump: Dump, axes: int) -> Values:
    if arguments.positions is None:
        return consecutive(arguments.offset, dump.tokens)
    given = read_array(arguments.positions)
    if given.dtype.kind not in "iuf" or not (np.abs(given.astype(float)) < 2**32).all():
        raise InvalidError(f"{arguments.positions} must hold numbers within ±2^32")
    ids = {1: given[None, ..., None], 2: given[..., None]}.get(given.ndim, given)
    batch = len(dump.before)
    if ids.shape not in [(b, dump.tokens, a) for b in (1, batch) for a in (1, axes)]:
        raise InvalidError(
            f"{arguments.positions} has shape {given.shape}; as [batch, seq, axes] it must be "
            f"{(batch, dump.tokens, axes)}"
        )
    positions: Values = ids.astype(float if ids.dtype.kind == "f" else np.int64) + arguments.offset
    return positions


def _check_addition(arguments: argparse.Namespace, config: Config, dump: Dump) -> list[str]:
    added = models.added_encodings(config)
    table = None
    if arguments.table:
        if "learned" not in added:
            raise InvalidError("--table is given, but this model has no learned table")
        table = np.array(read_array(arguments.table), np.float32)
        table = table[0] if table.ndim == 3 and len(table) == 1 else table
    elif "sinusoidal" not in added:
        raise InvalidError("this model adds a learned table, so give its weights with --table")
    options = added["sinusoidal" if table is None else "learned"]
    ids = _positions(arguments, dump, options.get("axis_count", 1))
    return additions.differences(options, dump, ids, table, arguments.grid)


def _in_heads(arguments: argparse.Namespace, config: Config, dump: Dump) -> tuple[Rotation, Dump]:
    """The layer's rotation, and the dump in heads of its width."""
    options = dict(config.rope_options(arguments.layer))
    pairing = Pairing.of(options)
    batch, tokens, heads, dim = dump.before.shape
    if dim == pairing.width:
        options |= {"dim": dim, "rotary_start": 0}  # the rotated channels alone
    elif dim == pairing.dim or (heads == 1 and pairing.dim and dim % pairing.dim == 0):
        dump = dump.reshape(batch, tokens, -1, pairing.dim)
    else:
        raise InvalidError(
            f"the dump's heads have {dim} channels, but those of layer {arguments.layer} have "
            f"{pairing.dim}; are --dims and the model right?"
        )
    positions = _positions(arguments, dump, handle(options).describe().axis_count)
    if (farthest := np.abs(positions).max()) >= 2**32:
        raise InvalidError(f"positions reach {farthest}; they must be within ±2^32")
    least = max(int(positions.max()) + 1, 1)
    if (length := arguments.sequence_length or least) < least:
        raise InvalidError(f"--sequence-length is {length}, but positions reach {least - 1}")
    return Rotation(options | {"sequence_length": length}, positions), dump


def run(arguments: argparse.Namespace) -> int:
    from .diagnosis import Verdict, diagnose

    config = models.load(arguments.model, arguments.family, arguments.tower)
    dump = dumps.load(arguments)
    layer = config.describe_layer(arguments.layer)
    if arguments.grid and not arguments.table:
        raise InvalidError("--grid is given without --table")
    if arguments.table or ("rope" not in layer.encodings and models.added_encodings(config)):
        subject, verdict = "what this model adds", Verdict(_check_addition(arguments, config, dump))
        swapped = Dump.of(dump.after, dump.before)
        if verdict.differences and not _check_addition(arguments, config, swapped):
            verdict.notes.append(ORDER_NOTE)
    elif not layer.attends:
        raise UnsupportedError(f"layer {arguments.layer} has no attention; choose one with --layer")
    else:
        model, dump = _in_heads(arguments, config, dumps.require_signal(dump))
        subject, verdict = f"layer {arguments.layer}", diagnose(model, config, dump)
    if any(s.startswith(("pairs are inter", "pairs are split")) for s in verdict.differences):
        verdict.notes.append(LAYOUT_NOTE)
    if BACKWARD in verdict.differences:
        verdict.notes.append(ORDER_NOTE)

    if arguments.json:
        result = {"matches": not verdict.differences, "differences": verdict.differences}
        print(json.dumps(result | {"notes": verdict.notes, "warnings": config.warnings()}))
    else:
        print(f"The dump {'differs from' if verdict.differences else 'matches'} {subject}.")
        labelled = {"-": verdict.differences, "Note:": verdict.notes, "Warning:": config.warnings()}
        for label, sentences in labelled.items():
            for sentence in sentences:
                print(label, sentence)
    return 1 if verdict.differences else 0
