"""Print a model's positional encodings, or where those of two models differ.

Lists each tower's encodings, with equal layers grouped, and any warnings. Two models, such as a
checkpoint and its conversion, are compared by what they compute, however their files spell it.
"""

import argparse
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import product
from math import isclose

from ..attention import Alibi
from ..config import Config
from ..errors import Error
from . import models
from .pairing import Options, Pairing, handle
from .wording import LAYOUT_NOTE, brief, listed, terms

_ENCODINGS = "rope", "alibi", "t5", "relative", "temperature"
_ADDED = "learned", "sinusoidal"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    models.add_arguments(parser, tower=False)
    parser.add_argument("other", nargs="?", help="a second model, to compare with")
    parser.add_argument(
        "--json", action="store_true", help="print JSON, in which options are keywords of posenc"
    )


def _group(config: Config, layers: list[int]) -> Options:
    group: Options = {"layers": layers} | asdict(config.describe_layer(layers[0]))
    encodings, _ = group.pop("encodings"), group.pop("same_as")
    group["output_rotation"] = "output_rotation" in encodings
    group |= {n: getattr(config, f"{n}_options")(layers[0]) for n in _ENCODINGS if n in encodings}
    if "rope" in group:
        info = handle(group["rope"]).describe()
        group |= {"amplitude": info.amplitude, "softmax_multiplier": info.softmax_multiplier}
    return group


def _towers(config: Config, path: str = "") -> dict[str, Options]:
    """The model as "model", then each tower, and under a name such as "encoder/vision" its own."""
    groups = [_group(config, layers) for layers in models.layer_groups(config)]
    own = asdict(config.describe()) | models.added_encodings(config)
    towers = {path or "model": own | {"groups": groups, "warnings": config.warnings()}}
    for name in config.towers():
        full_name = f"{path}/{name}" if path else name
        try:
            towers |= _towers(config.tower(name), full_name)
        except Error as error:
            towers[full_name] = {"error": str(error)}
    return towers


def _lines(name: str, tower: Options) -> Iterator[str]:
    if "error" in tower:
        yield f"{name}: cannot be read: {tower['error']}"
        return
    context = f", {tower['max_positions']} positions" if tower["max_positions"] else ""
    yield f"{name}: {tower['family']}, {tower['layers']} layers{context}"
    yield from (f"  added to embeddings, {n}: {terms(tower[n])}" for n in _ADDED if n in tower)
    for group in tower["groups"]:
        shape = f"{group['heads']} heads ({group['key_heads']} for keys) of {group['dim']}"
        layers = listed("layer", group["layers"], None)
        yield f"  {layers}: {shape if group['attends'] else 'no attention'}"
        encodings = [f"    {n}: {terms(group[n])}" for n in _ENCODINGS if n in group]
        yield from encodings or ["    no positional encoding"] * group["attends"]
        if group.get("amplitude", 1) != 1:
            yield f"    rotated channels are multiplied by {group['amplitude']:.7g}"
        if group["output_rotation"]:
            yield "    attention's output is turned back by the query's position"
        if scale := group["softmax_scale"]:
            multiplier = group.get("softmax_multiplier", 1)
            detail = f", of which the scaling's multiplier is {multiplier:.7g}" * (multiplier != 1)
            yield f"    the softmax scale is {scale:.7g}{detail}"
    yield from (f"  warning: {text}" for text in tower["warnings"])


def _flat(options: Options, names: Iterable[str]) -> Options:
    """The options of the encodings with these names, each under a key such as "t5 buckets"."""
    return {f"{name} {k}": v for name in names for k, v in options.get(name, {}).items()}


def _behaviour(group: Options, encodings: list[str], longest: int) -> Options:
    """What a layer computes with these of its encodings, however its options spell that."""
    plain = "attends", "heads", "key_heads", "dim", "softmax_scale", "output_rotation"
    facts = {name: group[name] for name in plain}
    facts["encodings"] = ", ".join(name for name in _ENCODINGS if name in group) or "none"
    facts |= _flat(group, (name for name in encodings if name not in ("rope", "alibi")))
    if "alibi" in encodings:
        facts["slopes"] = Alibi(**group["alibi"]).slopes()
    if "rope" in encodings:
        pairing, info = Pairing.of(group["rope"]), handle(group["rope"]).describe()
        facts |= {"layout": pairing.layout, "block_dim": pairing.block_dim}
        facts |= {"rotary_start": pairing.start, "rotary_dim": pairing.width}
        facts |= {"frequencies": info.frequencies, "pair_axes": info.pair_axes}
        facts |= {"amplitude": info.amplitude, "softmax_multiplier": info.softmax_multiplier}
        if longest:
            info = handle(group["rope"] | {"sequence_length": longest}).describe()
            facts[f"frequencies at length {longest}"] = info.frequencies
            facts[f"amplitude at length {longest}"] = info.amplitude
    return facts


def _same(a: object, b: object) -> bool:
    """Allows for the rounding of GGUF's numbers, which are float32."""
    return isclose(a, b, rel_tol=2e-6) if isinstance(a, float) and isinstance(b, float) else a == b


def _compare(first: Options, second: Options) -> Iterator[str]:
    for name in first | second:
        a, b = first.get(name), second.get(name)
        if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
            if differ := [i for i in range(len(a)) if not _same(a[i], b[i])]:
                where, last = listed("head" if name == "slopes" else "pair", differ), differ[-1]
                yield f"{name} of {where}: the last is {brief(a[last])} against {brief(b[last])}"
        elif not _same(a, b):
            yield f"{name}: {brief(a)} against {brief(b)}"


def _group_differences(*groups: Options) -> list[str]:
    shared = [name for name in _ENCODINGS if all(name in group for group in groups)]
    ropes = [group.get("rope", {}) for group in groups]
    longest = max(2 * r["original_length"] if models.depends_on_length(r) else 0 for r in ropes)
    texts = list(_compare(*(_behaviour(group, shared, longest) for group in groups)))
    if not any(text.startswith("frequencies") for text in texts):
        return texts
    causes = ({name: rope.get(name) for name in ("base", "scaling", "factor")} for rope in ropes)
    return [*_compare(*causes), *texts]


def _tower_differences(*towers: Options) -> Iterator[str]:
    whole = "error", "layers", "max_positions"
    yield from _compare(*({n: t.get(n) for n in whole} | _flat(t, _ADDED) for t in towers))
    found: dict[str, list[int]] = {}
    for a, b in product(*(tower.get("groups", []) for tower in towers)):
        if layers := {*a["layers"]} & {*b["layers"]}:
            for text in _group_differences(a, b):
                found.setdefault(text, []).extend(layers)
    yield from (f"{listed('layer', sorted(where), None)}: {text}" for text, where in found.items())


def _differences(first: dict[str, Options], second: dict[str, Options]) -> Iterator[str]:
    for name in first | second:
        if name in first and name in second:
            yield from (f"{name}: {text}" for text in _tower_differences(first[name], second[name]))
        else:
            yield f"{name}: only in the {'first' if name in first else 'second'}"


def run(arguments: argparse.Namespace) -> int:
    towers = _towers(models.load(arguments.model, arguments.family))
    result: Options = {"towers": towers}
    lines = [line for name, tower in towers.items() for line in _lines(name, tower)]
    if arguments.other:
        others = _towers(models.load(arguments.other, arguments.family))
        differences = list(_differences(towers, others))
        result |= {"other_towers": others, "differences": differences}
        verb = "differ" if differences else "are the same"
        lines = [f"The encodings of {arguments.model} and {arguments.other} {verb}."]
        lines += [f"- {text}" for text in differences]
        for file, each in {arguments.model: towers, arguments.other: others}.items():
            texts = (text for tower in each.values() for text in tower.get("warnings", []))
            lines += [f"Warning: {file}: {text}" for text in texts]
        if any(": layout: " in text for text in differences):
            lines.append(f"Note: {LAYOUT_NOTE}")
    print(json.dumps(result) if arguments.json else "\n".join(lines))
    return 0
