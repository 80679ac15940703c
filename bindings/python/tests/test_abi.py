"""The ctypes declarations against the C headers, as the C compiler reads them."""

import ctypes
import os
import re
import subprocess
from pathlib import Path

import posenc
import pytest
from posenc import _abi, _enums, _library, _structs, errors

INCLUDE = Path(__file__).parents[3] / "include"
COMPILER = [os.environ.get("CC", "cc"), f"-I{INCLUDE}", "-include", "posenc/config.h", "-xc", "-"]
SCALARS = {
    "void": None,
    "char": ctypes.c_char,
    "double": ctypes.c_double,
    "int32_t": ctypes.c_int32,
    "int64_t": ctypes.c_int64,
    "uint32_t": ctypes.c_uint32,
    "size_t": ctypes.c_size_t,
    "posenc_status": ctypes.c_int32,
}
ENUM_PREFIXES = {
    "isa": "ISA",
    "operation": "OP",
    "layout": "LAYOUT",
    "scaling": "SCALING",
    "axis_layout": "AXES",
    "columns": "TABLE",
    "rows": "TABLE",
    "order": "ORDER",
    "formula": "TEMPERATURE",
    "part": "REROPE",
}


def compile_c(source, *flags):
    result = subprocess.run([*COMPILER, *flags], input=source, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def headers():
    return re.sub(r"__attribute__\(\(.*?\)\)\)", "", compile_c("", "-E", "-P"))


def python_name(struct):
    return struct.removeprefix("posenc_").title().replace("_", "")


def parse(declaration):
    """The name and ctypes type of a C declaration such as `const int64_t *const *slots`."""
    base, name, *length = re.findall(r"\w+", re.sub(r"\bconst\b", "", declaration))
    kind = SCALARS[base] if base in SCALARS else getattr(_abi, python_name(base), None)
    for _ in range(declaration.count("*")):
        special = {None: ctypes.c_void_p, ctypes.c_char: ctypes.c_char_p}
        kind = special.get(kind) or ctypes.POINTER(kind)
    return name, kind * int(length[0]) if length else kind


def test_structs_have_the_fields_offsets_and_sizes_of_the_headers(headers):
    structs = re.findall(r"typedef struct (posenc_\w+) \{(.*?);\s*\}", headers, re.DOTALL)
    declared = {name for name, value in vars(_abi).items() if hasattr(value, "_fields_")}
    assert {python_name(name) for name, _ in structs} == declared
    claims = []
    for name, body in structs:
        struct = getattr(_abi, python_name(name))
        assert struct._fields_ == [parse(field) for field in body.split(";")]
        claims.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        for field, _ in struct._fields_:
            claims.append(f"offsetof({name}, {field}) == {getattr(struct, field).offset}")
    compile_c("".join(f'_Static_assert({c}, "{c}");\n' for c in claims), "-fsyntax-only")


def test_every_function_has_the_prototype_of_the_headers(headers):
    expected = {}
    headers = headers.replace("__attribute__((access(none, 1)))", "").replace(") ;", ");")
    for head, arguments in re.findall(r"([\w\s*]+\bposenc_\w+)\((.*?)\);", headers, re.DOTALL):
        name, result = parse(head)
        kinds = [parse(text)[1] for text in arguments.split(",") if text != "void"]
        expected[name.removeprefix("posenc_")] = result, kinds
    assert expected == _abi.PROTOTYPES


@pytest.mark.parametrize("name", _abi.PROTOTYPES)
def test_the_libraries_export(name):
    assert _library.function(name).__name__ == f"posenc_{name}"


def test_constants_have_the_values_of_the_headers(headers):
    ours = {"OK": 0, "ERROR_MEMORY": 3, "ERROR_IO": 5}
    assert errors.BY_STATUS[3] is posenc.AllocationError
    assert errors.BY_STATUS[5] is posenc.FileError
    for status, kind in errors.BY_STATUS.items():
        if status not in ours.values():
            ours[f"ERROR_{kind.__name__.removesuffix('Error').upper()}"] = status
    for field, values in _enums.ENUMS.items():
        ours |= {f"{ENUM_PREFIXES[field]}_{name.upper()}": n for name, n in values.items()}
    ours |= {f"ENCODING_{name.upper()}": bit for name, bit in _enums.ENCODING_BITS.items()}
    ours |= {re.sub("loat|nt", "", name).upper(): n for name, n in _enums.DTYPES.items()}
    assert ours == {name: int(n) for name, n in re.findall(r"POSENC_(\w+) = (\d+)", headers)}


@pytest.mark.parametrize("name", [name for name in vars(_abi) if name.endswith("Options")])
def test_every_option_is_a_typed_keyword(name):
    fields = _structs._settable_fields(getattr(_abi, name)).keys() - {"weights"}
    assert getattr(posenc, name).__annotations__.keys() == fields


def test_the_library_is_the_release_of_the_headers():
    major, minor, patch = posenc.library_version()
    assert int(compile_c("POSENC_VERSION", "-E", "-P").split()[-1]) == (
        major * 10000 + minor * 100 + patch
    )
