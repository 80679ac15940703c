"""Turns the benchmark's JSON into Markdown tables, and into the README's plot."""

import argparse
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def group_of(row: Json) -> str:
    return str(row["name"]).partition("/")[0]


def case_of(row: Json) -> str:
    return str(row["name"]).partition("/")[2]


def table(header: list[str], lines: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *lines])


def figure(value: float) -> str:
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}"


def duration(contender: Json) -> str:
    time = contender["nanoseconds"]["median"]
    scale, unit = (1, "ns") if time < 1e3 else (1e3, "µs") if time < 1e6 else (1e6, "ms")
    return f"{figure(time / scale)} {unit}"


def speedup(peer: Json) -> float:
    return 1 / float(peer["ratio"]["median"])


def mark(contender: Json, text: str) -> str:
    return text if contender.get("met", True) else f"**{text}**"


def comparison(contender: Json | None) -> str:
    if contender is None or "ratio" not in contender:
        return "–"
    ratio = contender["ratio"]
    if contender["peer"]:
        return mark(contender, f"{figure(speedup(contender))}×")
    text = f"{figure(ratio['median'])} ({figure(ratio['low'])}–{figure(ratio['high'])})"
    if "target" in contender:
        text += f", {'meets' if contender['met'] else 'misses'} {contender['target']:.3g}"
    return mark(contender, text)


def group_table(rows: list[Json]) -> str:
    others = {c["name"]: c["peer"] for row in rows for c in row["contenders"][1:] if "ratio" in c}
    header = ["case", "time", *(name if peer else f"over {name}" for name, peer in others.items())]
    has_memory = any("memory" in row for row in rows)

    def line(row: Json) -> list[str]:
        by_name = {c["name"]: c for c in row["contenders"]}
        cells = [case_of(row), duration(row["contenders"][0])]
        cells += [comparison(by_name.get(name)) for name in others]
        return cells + [f"{row.get('memory', 0):,} bytes"] * has_memory

    return table(header + ["memory"] * has_memory, map(line, rows))


def target_table(rows: list[Json]) -> str:
    """The target cases at a glance: a line a shape, and a column a dtype."""
    cells: dict[str, dict[str, list[str]]] = {}
    targets: dict[str, dict[str, None]] = {}
    for row in sorted(rows, key=lambda row: case_of(row).endswith("interleaved")):
        shape, dtype, _ = case_of(row).split("/")
        memcpy = row["contenders"][1]
        text = mark(memcpy, figure(memcpy["ratio"]["median"]))
        cells.setdefault(shape, {}).setdefault(dtype, []).append(text)
        targets.setdefault(shape, {})[f"{memcpy['target']:g}"] = None
    dtypes = list({dtype: None for by_dtype in cells.values() for dtype in by_dtype})
    lines = (
        [shape, *(" / ".join(by_dtype.get(d, "–")) for d in dtypes), "; ".join(targets[shape])]
        for shape, by_dtype in cells.items()
    )
    return table(["shape", *dtypes, "target (f32; 16-bit)"], lines)


def fastest_peer_table(rows: list[Json]) -> str:
    by_group: dict[str, list[tuple[float, str]]] = {}
    for row in rows:
        peers = [c for c in row["contenders"] if c["peer"] and "ratio" in c]
        if peers:
            fastest = min(peers, key=speedup)
            where = f"{fastest['name']}, {case_of(row)}"
            by_group.setdefault(group_of(row), []).append((speedup(fastest), where))
    lines = []
    for group, found in by_group.items():
        found.sort()
        ahead = f"{sum(lead >= 1 for lead, _ in found)} of {len(found)}"
        least, middle, most = (f"{figure(found[i][0])}×" for i in (0, len(found) // 2, -1))
        lines.append([group, ahead, f"{least} ({found[0][1]})", middle, most])
    return table(["group", "ahead in", "least", "median", "most"], lines)


def error_table(rows: list[Json]) -> str:
    worst: dict[str, dict[str, float]] = {}
    for row in rows:
        dtype = case_of(row).split("/")[1]
        for contender in row["contenders"]:
            if "error_at_1m" in contender:
                errors = worst.setdefault(contender["name"], {})
                errors[dtype] = max(errors.get(dtype, 0), contender["error_at_1m"])
    dtypes = list(worst["libposenc"])
    lines = (
        [name, *(f"{errors[d]:.1e}" if d in errors else "–" for d in dtypes)]
        for name, errors in worst.items()
    )
    return table(["", *dtypes], lines)


def sections(results: Json, groups: list[str] | None) -> Iterator[str]:
    rows = results["rows"]
    peers = (f"{p['name']} {p['about'] if p['present'] else 'absent'}" for p in results["peers"])
    yield (
        f"{results['cpu']}, {results['cores']} cores, {results['isa']}; {results['compiler']}; "
        f"glibc {results['glibc']}; {'; '.join(peers)}."
    )
    yield (
        "“Over” is libposenc's time over the other's, with its quartiles. Under a peer is how many "
        "times as long it takes, or – where it cannot do the work. Bold misses a target."
    )
    if targets := [row for row in rows if group_of(row) == "target"]:
        yield "### Time over memcpy (half / interleaved)"
        yield target_table(targets)
        yield "### Largest error at position 1M, over the pair's length"
        yield error_table(targets)
    if any(c["peer"] for row in rows for c in row["contenders"]):
        yield "### Speed-up over the fastest peer of each case"
        yield fastest_peer_table(rows)
    for group in dict.fromkeys(map(group_of, rows)) if groups is None else groups:
        yield f"### {group}"
        yield group_table([row for row in rows if group_of(row) == group])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="from bench/run --json")
    parser.add_argument("--groups", nargs="*", help="those to give in full (default: all)")
    parser.add_argument("--plot", type=Path, help="an .svg or .png to write; needs matplotlib")
    parser.add_argument("--models", type=Path, help="for the plot: what relative_models.py printed")
    options = parser.parse_args()
    if options.plot and not options.models:
        parser.error("--plot needs --models")
    try:
        results = json.loads(options.results.read_text())
    except (OSError, ValueError) as error:
        parser.error(f"cannot read {options.results}: {error}")
    rows = results["rows"]
    if not all(row["rounds"] for row in rows):
        parser.error(f"{options.results} is from --check, and has no times")
    if not all(c.get("agrees", True) for row in rows for c in row["contenders"]):
        parser.error(f"{options.results} has wrong outputs, so its times mean nothing")
    for group in (options.groups or []) + ["target", "fused"] * bool(options.plot):
        if group not in map(group_of, rows):
            parser.error(f"{options.results} has no case in the group '{group}'")
    print("\n\n".join(sections(results, options.groups)))
    if options.plot:
        from plot import draw

        draw(results, options.models.read_text(), options.plot)


if __name__ == "__main__":
    main()
