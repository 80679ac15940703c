"""The hand-written layer against the generated declarations."""

import re
from dataclasses import fields
from pathlib import Path

import posenc
import pytest
from posenc import _abi, _library, _views, errors, parts

DECLARATIONS = (Path(__file__).parents[1] / "native" / "declarations.inc").read_text()
RUNS = "in_run", "in_run_stride", "out_run", "out_run_stride"  # which follow from strides


@pytest.mark.parametrize("name", re.findall(r'{"posenc_((?!cuda)\w+)", run_', DECLARATIONS))
def test_the_libraries_export(name):
    prefix = "config_" if name.startswith("config_") else ""
    assert callable(getattr(_library.Functions(f"posenc_{prefix}"), name.removeprefix(prefix)))


def test_every_constant_has_a_spelling():
    tables = [*_abi.ENUMS.values(), _views.DTYPES, parts._BLOCK_DTYPES]
    spelled = [value for table in tables for value in table.values()]
    statuses = range(len(errors.BY_STATUS))
    # Python slices its arrays itself, so it has no use for the axes of posenc_tensor_narrow.
    declared = [value for name, value in vars(_abi).items() if re.match("POSENC_(?!ALONG)", name)]
    assert sorted([*spelled, *statuses, _abi.POSENC_VERSION]) == sorted(declared)
    assert errors.BY_STATUS[_abi.POSENC_ERROR_MEMORY] is posenc.AllocationError


@pytest.mark.parametrize("name", [name for name in vars(_abi) if name.endswith("Options")])
def test_every_handles_keywords_are_public(name):
    assert name in posenc.__all__


@pytest.mark.parametrize(
    ("kind", "struct", "folded"),
    [
        (posenc.RopePart, "rope_part", {"in", *RUNS}),
        (posenc.Norm, "norm", set()),
        (posenc.Segment, "segment", set()),
        (posenc.RopeInfo, "rope_info", {"pair_count"}),
        (posenc.ConfigInfo, "config_info", set()),
        (posenc.LayerInfo, "config_layer_info", set()),
    ],
)
def test_every_field_of_a_struct_is_in_python(kind, struct, folded):
    declared = set(re.findall(rf"offsetof\(posenc_{struct}, (?!size|reserved)(\w+)", DECLARATIONS))
    assert declared - {field.name for field in fields(kind)} == folded


def test_the_library_is_the_release_of_the_headers():
    major, minor, patch = posenc.library_version()
    assert major * 10000 + minor * 100 + patch == _abi.POSENC_VERSION
