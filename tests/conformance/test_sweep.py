"""Each model type, under each variant, against the queries and keys of its own attention layers."""

import json

import compare
import observe
import posenc
import pytest
import tiny
from departures import as_transformers_needs, refusal_of
from expected_skips import cause_of
from model_types import OBSERVED
from variants import SPECIAL, VARIANTS


def run_transformers(keys):
    """The config as the model's class saves it, that class's object, and what the model did."""
    reference = tiny.load_config(as_transformers_needs(keys))
    return reference.to_json_string(), reference, observe.observe(reference)


def check(keys, saved, reference, observed):
    """The keys as written, and as saved, both give what the model computes."""
    for text in json.dumps(keys), saved:
        compare.check(posenc.Config.parse(text), reference, *observed)


def cases():
    for model_type in OBSERVED:
        for variant in VARIANTS:
            marks = [] if variant == "defaults" else [pytest.mark.sampled]
            yield pytest.param(model_type, variant, marks=marks)


@pytest.mark.parametrize(("model_type", "variant"), list(cases()))
def test_variant(model_type, variant):
    keys = VARIANTS[variant](model_type)
    try:
        theirs = run_transformers(keys)
    except Exception as error:
        if cause := cause_of(error, model_type, variant):
            pytest.skip(f"transformers cannot run this config: {cause}")
        raise
    if refusal := refusal_of(model_type, variant):
        with pytest.raises(posenc.Error, match=refusal):
            posenc.Config.parse(json.dumps(keys))
    else:
        check(keys, *theirs)


@pytest.mark.parametrize("name", SPECIAL)
def test_special_keys(name):
    keys = SPECIAL[name]()
    check(keys, *run_transformers(keys))
