"""The rows of a relative map in plain torch operations, as posenc/relative.h gives them."""

import json
from typing import Any

import torch
from torch import Tensor

from ..errors import InvalidError
from ._arguments import Call, find_handle
from ._plain import bucket_of, checked, constant, query_and_key_positions, whole_numbers


def _is_separate(options: dict[str, Any]) -> bool:
    """Whether a score has a row for each axis, in place of their sum."""
    return bool(options.get("separate_axes") or options.get("spatial_buckets"))


def _coordinates(options: dict[str, Any], where: Tensor) -> tuple[Tensor, Tensor]:
    """The tokens' [batch or 1, tokens, axes] positions, and which of them are class tokens."""
    is_window, classes = options.get("map") == "window", options.get("class_tokens", 0)
    axes = 3 if "spatial_buckets" in options else 2 if is_window else len(options.get("axes", "x"))
    if where.shape[2] not in (1, axes):
        raise InvalidError(f"ids has {where.shape[2]} axes; the map has {axes}")
    where = whole_numbers(where).long()
    if where.shape[2] > 1:
        return where, where[..., 0] < 0
    is_class = where[..., 0] < classes
    if not is_window:
        return where.expand(-1, -1, axes), is_class
    cell, width = where - classes, options["width"]
    inside = (where >= 0) & (cell < options["height"] * width)
    cell = checked(cell, inside, "each token must be a class token or a cell of the window")
    return torch.cat((cell // width, cell % width), 2), is_class


def _clipped(distance: Tensor, lowest: int, highest: int, beyond: str, ignored: Tensor) -> Tensor:
    inside = (lowest <= distance) & (distance <= highest)
    if beyond == "refuse":
        distance = checked(distance, inside | ignored, "a distance is outside the map")
    rows = distance.clamp(lowest, highest) - lowest
    return rows.where(inside, -1) if beyond == "nothing" else rows


def _rows_by_axis(options: dict[str, Any], distances: list[Tensor], ignored: Tensor) -> Any:
    kind, first = options.get("map", "explicit"), distances[0]
    if kind == "clipped":
        ends = options.get("lowest", 0), options.get("highest", 0)
        if options.get("reversed"):
            first, ends = -first, (-ends[1], -ends[0])
        yield _clipped(first, *ends, options.get("beyond", "clamp"), ignored)
    elif kind == "window":
        height, width = options["height"] - 1, options["width"] - 1
        y, x = first.clamp(-height, height) + height, distances[1].clamp(-width, width) + width
        yield from (y, x + 2 * height + 1) if _is_separate(options) else (y * (2 * width + 1), x)
    elif kind == "explicit":
        for axis, distance in zip(options["axes"], distances, strict=True):
            rows = constant(tuple(axis["rows"]), torch.int64, distance)
            yield rows[(distance - axis.get("lowest", 0)).clamp(0, len(axis["rows"]) - 1)]
    else:
        both_ways, start = options.get("bidirectional", False), options["buckets"]
        yield bucket_of(first, kind, start, options.get("max_distance", 0), both_ways)
        for distance in distances[1:]:
            count, farthest = options["spatial_buckets"], options.get("spatial_max_distance", 256)
            yield start + bucket_of(distance, kind, count, farthest, both_ways)
            start += count


def _check_both_have_ids(call: Call) -> None:
    """Only in a window can a token's index stand beside ids of several axes."""
    if call.key_ids is None and call.ids is not None and (axes := call.ids.shape[2]) > 1:
        raise InvalidError(f"ids has {axes} axes, so the keys need key_ids too")
    if call.ids is None and call.key_ids is not None and (axes := call.key_ids.shape[2]) > 1:
        raise InvalidError(f"key_ids has {axes} axes, so the queries need ids too")


def rows_of(scores: Tensor, call: Call) -> Tensor:
    """[separate axes or 1, batch or 1, queries, keys] rows for scores, with -1 for no term."""
    options = json.loads(call.options)
    if options.get("map") != "window":
        _check_both_have_ids(call)
    placed = query_and_key_positions(scores, call, *scores.shape[2:])
    (queries, class_query), (keys, class_key) = (_coordinates(options, each) for each in placed)
    distances = list((queries[:, :, None] - keys[:, None]).unbind(3))
    # This is 1 for a class token as the query, 2 as the key, and 3 as both.
    roles = class_query[:, :, None].long() + 2 * class_key[:, None].long()
    roles = roles * int(options.get("class_tokens", 0) > 0)
    rows = torch.stack(list(_rows_by_axis(options, distances, roles > 0)))
    if _is_separate(options):
        return rows
    rows = rows.sum(0).where(rows.amin(0) >= 0, -1)
    return rows.where(roles == 0, find_handle("relative", call.options).rows - 4 + roles)[None]
