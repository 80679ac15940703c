"""Print a model's positional encodings, or where those of two models differ.

Lists each tower's encodings, with equal layers grouped, and any warnings. Two models, such as a
checkpoint and its conversion, are compared by what they compute, however their files spell it.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from ..attention import Alibi
from ..config import Config
from ..errors import Error
from . import models
from .pairing import Options, Pairing, handle
from .wording import LAYOUT_NOTE, brief, listed

_ENCODINGS = "rope", "alibi", "t5", "relative", "temperature"
_ADDED = "learned", "sinusoidal"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    models.add_arguments(parser, tower=False)
    parser.add_argument("other", nargs="?", help="a second model, to compare with")
    parser.add_argument(
        "--json", action="store_true", help="print JSON, in which options are keywords of posenc"
    )


def _group(config: Config, layers: list[int]) -> Options:
    layer = config.describe_layer(layers[0])
    group = {"layers": layers, "attends": layer.attends}
    group |= {"heads": layer.heads, "key_heads": layer.key_heads, "dim": layer.dim}
    group["softmax_scale"] = layer.softmax_scale
    group["output_rotation"] = "output_rotation" in layer.encodings
    names = (name for name in _ENCODINGS if name in layer.encodings)
    found: Options = group | {n: getattr(config, f"{n}_options")(layers[0]) for n in names}
    if "rope" in found:
        info = handle(found["rope"]).describe()
        found |= {"amplitude": info.amplitude, "softmax_multiplier": info.softmax_multiplier}
    return found


def _tower(config: Config) -> Options:
    groups = [_group(config, layers) for layers in models.layer_groups(config)]
    rest = {"groups": groups, "warnings": config.warnings()}
    return asdict(config.describe()) | models.added_encodings(config) | rest


def _parts(config: Config, path: str = "") -> Iterator[tuple[str, Options]]:
    """Each tower, and under a name such as "encoder/vision" each of its own."""
    for name in config.towers():
        try:
            tower = config.tower(name)
            yield path + name, _tower(tower)
        except Error as error:
            yield path + name, {"error": str(error)}
        else:
            yield from _parts(tower, f"{path}{name}/")


def _towers(name: str, family: str | None) -> dict[str, Options]:
    """The model itself comes first, as "model"."""
    config = models.load(name, family)
    return {"model": _tower(config), **dict(_parts(config))}


def _terms(options: Options) -> str:
    return ", ".join(f"{name} {brief(value)}" for name, value in options.items())


def _lines(name: str, tower: Options) -> Iterator[str]:
    if "error" in tower:
        yield f"{name}: cannot be read: {tower['error']}"
        return
    context = f", {tower['max_positions']} positions" if tower["max_positions"] else ""
    yield f"{name}: {tower['family']}, {tower['layers']} layers{context}"
    yield from (f"  added to embeddings, {n}: {_terms(tower[n])}" for n in _ADDED if n in tower)
    for group in tower["groups"]:
        shape = f"{group['heads']} heads ({group['key_heads']} for keys) of {group['dim']}"
        layers = listed("layer", group["layers"], None)
        yield f"  {layers}: {shape if group['attends'] else 'no attention'}"
        encodings = [f"    {n}: {_terms(group[n])}" for n in _ENCODINGS if n in group]
        yield from encodings or ["    no positional encoding"] * group["attends"]
        if group.get("amplitude", 1) != 1:
            yield f"    rotated channels are multiplied by {group['amplitude']:.7g}"
        if group["output_rotation"]:
            yield "    attention's output is turned back by the query's position"
        if scale := group["softmax_scale"]:
            multiplier = group.get("softmax_multiplier", 1)
            share = f", of which the scaling's multiplier is {multiplier:.7g}" * (multiplier != 1)
            yield f"    the softmax scale is {scale:.7g}{share}"
    yield from (f"  warning: {text}" for text in tower["warnings"])


def _behaviour(group: Options, longest: int) -> Options:
    """What a layer computes, without the options that only spell it."""
    plain = "attends", "heads", "key_heads", "dim", "softmax_scale", "output_rotation"
    facts = {name: group[name] for name in plain}
    facts["encodings"] = ", ".join(name for name in _ENCODINGS if name in group) or "none"
    for name in group.keys() & {"t5", "relative", "temperature"}:
        facts |= {f"{name} {option}": value for option, value in group[name].items()}
    if "alibi" in group:
        facts["slopes"] = Alibi(**group["alibi"]).slopes()
    if rope := group.get("rope"):
        pairing, info = Pairing.of(rope), handle(rope).describe()
        facts |= {"layout": pairing.layout, "block_dim": pairing.block_dim}
        facts |= {"rotary_start": pairing.start, "rotary_dim": pairing.width}
        facts |= {"frequencies": info.frequencies, "pair_axes": info.pair_axes}
        facts |= {"amplitude": info.amplitude, "softmax_multiplier": info.softmax_multiplier}
        if longest:
            info = handle(rope | {"sequence_length": longest}).describe()
            facts[f"frequencies at length {longest}"] = info.frequencies
            facts[f"amplitude at length {longest}"] = info.amplitude
    return facts


def _compare(first: Options, second: Options) -> Iterator[str]:
    for name in first | second:
        a, b = first.get(name), second.get(name)
        numeric = all(isinstance(value, float | int | tuple) for value in (a, b))
        if not numeric or np.shape(a or 0) != np.shape(b or 0):
            if a != b:
                yield f"{name}: {brief(a)} against {brief(b)}"
            continue
        # GGUF holds numbers in float32.
        differ = np.flatnonzero(~np.isclose(first[name], second[name], rtol=2e-6, atol=0))
        if differ.size and isinstance(a, tuple) and isinstance(b, tuple):
            last = differ[-1]
            where = listed("head" if name == "slopes" else "pair", differ)
            yield f"{name} of {where}: the last is {brief(a[last])} against {brief(b[last])}"
        elif differ.size:
            yield f"{name}: {brief(a)} against {brief(b)}"


def _whole(tower: Options) -> Options:
    added = {f"{n} {k}": v for n in _ADDED for k, v in tower.get(n, {}).items()}
    return {name: tower.get(name) for name in ("error", "layers", "max_positions")} | added


def _layer_differences(first: Options, second: Options) -> Iterator[str]:
    found: dict[str, list[int]] = {}
    for a in first.get("groups", []):
        for b in second.get("groups", []):
            if not (layers := sorted({*a["layers"]} & {*b["layers"]})):
                continue
            ropes = [g["rope"] for g in (a, b) if models.depends_on_length(g.get("rope", {}))]
            longest = max((2 * rope["original_length"] for rope in ropes), default=0)
            facts = [_behaviour(group, longest) for group in (a, b)]
            shared = [
                {k: v for k, v in f.items() if k in facts[0] and k in facts[1]} for f in facts
            ]
            texts = list(_compare(*shared))
            if any(text.startswith("frequencies") for text in texts):
                spelled = [
                    {k: g["rope"].get(k) for k in ("base", "scaling", "factor")} for g in (a, b)
                ]
                texts = [*_compare(*spelled), *texts]
            for text in texts:
                found.setdefault(text, []).extend(layers)
    yield from (f"{listed('layer', sorted(where), None)}: {text}" for text, where in found.items())


def _differences(first: dict[str, Options], second: dict[str, Options]) -> Iterator[str]:
    for name in first | second:
        if name not in first or name not in second:
            yield f"{name}: only in the {'first' if name in first else 'second'}"
            continue
        a, b = first[name], second[name]
        texts = *_compare(_whole(a), _whole(b)), *_layer_differences(a, b)
        yield from (f"{name}: {text}" for text in texts)


def run(arguments: argparse.Namespace) -> int:
    towers = _towers(arguments.model, arguments.family)
    result: dict[str, Any] = {"towers": towers}
    lines = [line for name, tower in towers.items() for line in _lines(name, tower)]
    if arguments.other:
        others = _towers(arguments.other, arguments.family)
        differences = list(_differences(towers, others))
        result |= {"other_towers": others, "differences": differences}
        verb = "differ" if differences else "are the same"
        lines = [f"The encodings of {arguments.model} and {arguments.other} {verb}."]
        lines += [f"- {text}" for text in differences]
        files = {arguments.model: towers, arguments.other: others}
        for file, parts in files.items():
            texts = (text for tower in parts.values() for text in tower.get("warnings", []))
            lines += [f"Warning: {file}: {text}" for text in texts]
        if any(": layout: " in text for text in differences):
            lines.append(f"Note: {LAYOUT_NOTE}")
    print(json.dumps(result) if arguments.json else "\n".join(lines))
    return 0
