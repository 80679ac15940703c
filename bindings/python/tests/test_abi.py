"""The hand-written layer against the generated declarations."""

import posenc
import pytest
from posenc import _abi, _enums, _library, _structs, errors


@pytest.mark.parametrize("name", _abi.PROTOTYPES)
def test_the_libraries_export(name):
    assert _library.function(name).__name__ == f"posenc_{name}"


def test_every_constant_has_a_spelling():
    tables = [*_enums.ENUMS.values(), _enums.ENCODING_BITS, _enums.DTYPES]
    spelled = [value for table in tables for value in table.values()] + list(errors.BY_STATUS)
    declared = [value for name, value in vars(_abi).items() if name.startswith("POSENC_")]
    assert sorted([*spelled, _abi.POSENC_OK, _abi.POSENC_VERSION]) == sorted(declared)


@pytest.mark.parametrize("name", [name for name in vars(_abi) if name.endswith("Options")])
def test_every_option_is_a_typed_keyword(name):
    fields = _structs._settable_fields(getattr(_abi, name)).keys() - {"weights"}
    assert getattr(posenc, name).__annotations__.keys() == fields


def test_the_library_is_the_release_of_the_headers():
    major, minor, patch = posenc.library_version()
    assert major * 10000 + minor * 100 + patch == _abi.POSENC_VERSION
