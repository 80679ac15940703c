"""Draws every contender's time over memcpy's, for the target cases."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

PANELS = {"f32/half": "float32, half", "f16/interleaved": "float16, interleaved"}
STYLES = {
    "libposenc": ("#0072b2", "o"),
    "ggml": ("#d55e00", "s"),
    "onnxruntime": ("#009e73", "D"),
    "torch": ("#cc79a7", "v"),
    "torch.compile": ("#e69f00", "^"),
}


def over_memcpy(row: dict[str, Any]) -> dict[str, float]:
    own = row["contenders"][1]["ratio"]["median"]
    timed = (c for c in row["contenders"] if "ratio" in c)
    return {c["name"]: own / c["ratio"]["median"] for c in timed}


def draw(results: dict[str, Any], path: Path) -> None:
    targets = {row["name"]: row for row in results["rows"] if row["name"].startswith("target/")}
    shapes = list(dict.fromkeys(name.split("/")[1] for name in targets))
    figure = Figure(figsize=(8, 3.1), layout="constrained")
    panels = figure.subplots(1, len(PANELS), sharex=True, sharey=True)
    legend = {}
    for axes, (kind, title) in zip(panels, PANELS.items(), strict=True):
        for line, shape in enumerate(shapes):
            row = targets.get(f"target/{shape}/{kind}")
            for name, ratio in over_memcpy(row).items() if row else ():
                if name in STYLES:
                    colour, marker = STYLES[name]
                    # Each has its own height, so that equal times hide none.
                    height = line + 0.11 * (list(STYLES).index(name) - 2)
                    legend[name] = axes.plot(ratio, height, marker, color=colour)[0]
        axes.axvline(1, color="0.3", linewidth=1)
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_yticks(range(len(shapes)), shapes)
        axes.set(title=title, xlabel="time over memcpy", ylim=(len(shapes) - 0.5, -0.5))
        axes.grid(color="0.92")
    figure.legend(
        legend.values(), legend.keys(), loc="outside lower center", ncols=len(STYLES), frameon=False
    )
    # Text stays text, and equal results give an equal file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "posenc"}):
        figure.savefig(path, metadata={"Date": None})
