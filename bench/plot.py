"""Draws what a user gains: faster relative models, exact long positions and the fused step."""

import re
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

OURS, OTHERS = "#0072b2", "#999999"
NAMES = {"onnxruntime": "ONNX Runtime", "torch": "PyTorch"}
FUSED_CASE = "fused/512/f32-to-f16"


def draw_bars(axes: Axes, values: dict[str, float], title: str, unit: str, style: str) -> None:
    colours = [OTHERS if "libposenc" in values and name != "libposenc" else OURS for name in values]
    names = [NAMES.get(name, name) for name in values]
    bars = axes.barh(names, list(values.values()), color=colours)
    axes.bar_label(bars, fmt=style, padding=2)
    axes.invert_yaxis()
    axes.margins(x=0.15)
    axes.set(title=title, xlabel=unit)
    axes.spines[["top", "right"]].set_visible(False)


def model_speedups(table: str) -> dict[str, float]:
    """Reads the rows that relative_models.py prints."""
    rows = [line.split("|")[1:] for line in table.splitlines() if " ms |" in line]
    return {re.sub(r", \d+ layers", "", row[0].strip()): float(row[2].split()[0]) for row in rows}


def errors_at_1m(rows: list[dict[str, Any]]) -> dict[str, float]:
    worst: dict[str, float] = {}
    for row in rows:
        for contender in row["contenders"] if "/f32/" in row["name"] else ():
            if error := contender.get("error_at_1m"):
                worst[contender["name"]] = max(worst.get(contender["name"], 0), error)
    return worst


def over_memcpy(row: dict[str, Any]) -> dict[str, float]:
    ours, memcpy, *peers = row["contenders"]
    own = memcpy["ratio"]["median"]
    return {ours["name"]: own} | {
        peer["name"]: own / peer["ratio"]["median"] for peer in peers if "ratio" in peer
    }


def draw(results: dict[str, Any], models: str, path: Path) -> None:
    figure = Figure(figsize=(12.5, 2.9), layout="constrained")
    relative, exact, fused = figure.subplots(1, 3)
    draw_bars(relative, model_speedups(models), "Patched models", "speed-up", "%.1f×")
    exact.set_xscale("log")
    errors = errors_at_1m(results["rows"])
    draw_bars(exact, errors, "RoPE at position 1,000,000", "float32 error", "%.0e")
    step = next(row for row in results["rows"] if row["name"] == FUSED_CASE)
    draw_bars(fused, over_memcpy(step), "Fused step, 512 tokens", "time over memcpy", "%.1f")
    # Text stays text, and equal results give an equal file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "posenc"}):
        figure.savefig(path, metadata={"Date": None})
