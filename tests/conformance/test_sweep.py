"""Each model type, under each variant, against the queries of its own attention layers."""

import json

import compare
import observe
import posenc
import pytest
import tiny
from departures import as_transformers_needs, refusal_of
from model_types import OBSERVED
from variants import SPECIAL, VARIANTS


def check(keys, *, must_run=False, refusal=None):
    """The keys as written, and as the model's class saves them, both give the model's queries."""
    try:
        reference = tiny.load_config(as_transformers_needs(keys))
        saved = reference.to_json_string()
        observed = observe.observe(reference)
    except Exception as error:
        if must_run:
            raise
        pytest.skip(f"transformers cannot run this config: {type(error).__name__}")
    if refusal:
        with pytest.raises(posenc.Error, match=refusal):
            posenc.Config.parse(json.dumps(keys))
        return
    for text in json.dumps(keys), saved:
        compare.check(posenc.Config.parse(text), reference, *observed)


def cases():
    for model_type in OBSERVED:
        for variant in VARIANTS:
            marks = [] if variant == "defaults" else [pytest.mark.sampled]
            yield pytest.param(model_type, variant, marks=marks)


@pytest.mark.parametrize(("model_type", "variant"), list(cases()))
def test_variant(model_type, variant):
    # transformers runs Mistral 4 only with a scaling.
    required = ("defaults", "yarn" if model_type == "mistral4" else "plain")
    keys = VARIANTS[variant](model_type)
    check(keys, must_run=variant in required, refusal=refusal_of(model_type, variant))


@pytest.mark.parametrize("name", SPECIAL)
def test_special_keys(name):
    check(SPECIAL[name](), must_run=True)
