"""Draw a model's positional encodings.

For each kind of rotary layer: its pairs' wavelengths before and after scaling, against the trained
length, and q.k against distance. For ALiBi and T5, the bias against distance.
"""

import argparse
from pathlib import Path

import numpy as np

from ..errors import InvalidError
from . import models
from .files import read_array


def add_arguments(parser: argparse.ArgumentParser) -> None:
    models.add_arguments(parser)
    parser.add_argument(
        "-o",
        "--output",
        default="posenc.png",
        metavar="FILE",
        help="a .png, .svg or .pdf file to write (default: posenc.png)",
    )
    parser.add_argument("--layer", type=int, help="this layer alone (default: one of each kind)")
    parser.add_argument(
        "--table",
        metavar="FILE",
        help="T5's [buckets, heads] weights, as FILE or FILE:NAME; without them, the "
        "buckets are drawn",
    )


def run(arguments: argparse.Namespace) -> int:
    from .figures import draw

    config = models.load(arguments.model, arguments.family, arguments.tower)
    groups = models.layer_groups(config) if arguments.layer is None else [[arguments.layer]]
    table = np.array(read_array(arguments.table), np.float32) if arguments.table else None
    figure = draw(config, groups, table)
    formats = figure.canvas.get_supported_filetypes().keys() - {"pgf"}  # which needs LaTeX
    if Path(arguments.output).suffix[1:].lower() not in formats:
        raise InvalidError(f"--output is {arguments.output}; it must end in .png, .svg or .pdf")
    figure.savefig(arguments.output, dpi=110)
    for text in config.warnings():
        print("Warning:", text)
    print("Wrote", arguments.output)
    return 0
