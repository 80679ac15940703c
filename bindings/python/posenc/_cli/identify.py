"""Say which rotation turned one tensor into another.

Estimates the layout, rotated range, base, scaling, amplitude and position offset from the data, and
prints the simplest options that fit to within its rounding. Tokens must be at consecutive
positions. A few hundred of them, at positions in the thousands, show the most.
Exits with 1 if nothing fits.
"""

import argparse
import json

from . import dumps
from .wording import as_c, as_python, brief


def add_arguments(parser: argparse.ArgumentParser) -> None:
    dumps.add_arguments(parser)
    parser.add_argument(
        "--offset", type=dumps.position, help="the first token's position, if it is known"
    )
    parser.add_argument(
        "--json", action="store_true", help="print JSON, whose options are keywords of posenc.Rope"
    )


def run(arguments: argparse.Namespace) -> int:
    from .estimate import NothingFits, explain

    dump = dumps.require_signal(dumps.load(arguments))
    try:
        found = explain(dump, arguments.offset)
    except NothingFits as reason:
        failure = {"options": None, "offset": None, "reason": str(reason)}
        print(json.dumps(failure) if arguments.json else f"Nothing fits: {reason}")
        return 1

    if not found.fits(float32_angles=False):
        found.notes.append("The angles were worked out in float32, which explains the residual.")
    if found.options["layout"] in ("compat_roll", "compat_gather", "compat_tiled"):
        found.notes.append("This layout is no rotation: q.k depends on more than the distance.")
    residual = found.rotation.residual(found.dump).summary()
    precision = found.dump.precision
    if arguments.json:
        result = {"options": found.options, "offset": found.offset, "residual": residual}
        remarks = {"precision": precision.name, "undecided": found.undecided, "notes": found.notes}
        print(json.dumps(result | remarks))
        return 0

    for name, value in (found.options | {"offset": found.offset}).items():
        print(f"{name:<22} {brief(value)}")
    if "scaling" in found.options and "amplitude" not in found.options:
        print(f"{'amplitude':<22} {found.rotation.info.amplitude:.7g} (the scaling's own)")
    print(
        f"{'residual':<22} {residual['rms']:.1e} rms, {residual['max']:.1e} at most, of a pair's "
        f"length ({precision.name} rounding: {precision.unit:.1e})"
    )
    for line in found.notes + [f"The data cannot decide {what}." for what in found.undecided]:
        print(line)
    dims = arguments.dims or ("sd" if dump.tokens > 1 else "d")
    print(f"\n/* C */\n{as_c(found.options, found.offset)}")
    print(f"\n# Python\n{as_python(found.options, found.offset, dims)}")
    return 0
