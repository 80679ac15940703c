"""Reports what the installed transformers adds to the catalogue, or changes in it.

    python tests/conformance/survey.py [MODEL_TYPE ...]

It drafts an entry for each rotary model type that the catalogue lacks, or for the ones given.
"""

import runpy
import sys
import warnings
from pathlib import Path

import compare
import posenc
import pytest
import test_sweep
import torch
import transformers
from model_types import LISTING, OBSERVED, REFUSED, rotary_types
from variants import VARIANTS

GENERATOR = Path(__file__).parents[2] / "src/config/catalogue/write_defaults.py"
# Together they show the pairing, the fraction, the layers, the axes and the reach of a scaling.
TELLING = "defaults", "yarn_mscale", "old_partial"


def observations(model_type):
    """What the model does under each telling config that it can run, and why it ran no others."""
    runs, causes = [], []
    for variant in TELLING:
        try:
            runs.append(test_sweep.run_transformers(VARIANTS[variant](model_type)))
        except Exception as error:  # A model that nobody has seen may fail in any way.
            causes.append(f"{variant}: {type(error).__name__}: {error}".splitlines()[0])
    return runs, causes


def behaves_as(family, runs):
    try:
        for saved, reference, observed in runs:
            compare.check(posenc.Config.parse(saved, family=family), reference, *observed)
    except (AssertionError, posenc.Error):
        return False
    return True


def describe_layers(observed):
    plain, (run, _) = observed
    for before, after in zip(plain.calls, run.calls, strict=True):
        turned = (before.query != after.query).flatten(0, 2).any(0).nonzero().flatten().tolist()
        channels = f"channels {turned[0]}-{turned[-1]}" if turned else "no channel"
        yield (
            f"layer {before.layer} turns {channels} of {before.query.shape[-1]} on "
            f"{run.ids.shape[-1]} axes, with a softmax scale of {before.scale}"
        )


def draft(model_type):
    """An entry that is like the simplest family that behaves the same, or else what was seen."""
    runs, causes = observations(model_type)
    if not runs:
        return "\n".join([f"/* {model_type} needs sizes or inputs in tiny.py:", *causes, "*/"])
    others = [family for family in OBSERVED if family != model_type]
    for family in sorted(others, key=lambda name: len(LISTING["rules_of"](name))):
        if behaves_as(family, runs):
            rules = f"like {family};" if LISTING["rules_of"](family) else ""
            return f'{{NAMES("{model_type}"), "{rules}"}},'
    seen = describe_layers(runs[0][2])
    return "\n".join([f"/* No family behaves as {model_type} does:", *seen, "*/"])


def changes():
    generator = runpy.run_path(str(GENERATOR))
    if generator["text"]() != generator["OUTPUT"].read_text(encoding="utf-8"):
        yield f"Defaults have changed: run {GENERATOR.name}, and read the difference."
    for model_type in OBSERVED:
        try:
            test_sweep.test_variant(model_type, "defaults")
        except (Exception, pytest.skip.Exception) as error:
            yield f"{model_type} has changed: {type(error).__name__}: {error}".splitlines()[0]


def main(wanted):
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    rotary = set(rotary_types())
    read, refused = rotary & set(posenc.families()), rotary & set(REFUSED)
    new = sorted(rotary - read - refused)
    print(
        f"transformers {transformers.__version__} has {len(rotary)} rotary model types: "
        f"{len(read)} are read ({len(read) / len(rotary):.1%}), {len(refused)} are refused by "
        f"name, and {len(new)} are new."
    )
    for model_type in wanted or new:
        print(draft(model_type))
    for change in [] if wanted else changes():
        print(change)


if __name__ == "__main__":
    main(sys.argv[1:])
