"""Rewords the library's messages, which name C's structs, fields and constants."""

import re
from collections.abc import Callable

from . import _abi
from ._enums import DTYPES, ENUMS

_Rule = tuple[str, str | Callable[[re.Match[str]], str]]
_SIZES = {"batch": "batch size", "seq": "length", "heads": "number of heads", "dim": "width"}


def _choices(match: re.Match[str]) -> str:
    return f"one of {', '.join(ENUMS[match[1].lower().replace('temperature', 'formula')])}"


def _spelling(match: re.Match[str]) -> str:
    """An option's value, by its name instead of its number."""
    spellings = {number: name for name, number in ENUMS[match[1]].items()}
    name = spellings.get(int(match[3]))
    return f"{match[1]}{match[2]}{name!r}" if name else f"{match[1]} is missing"


def _dtype(match: re.Match[str]) -> str:
    return next(name for name, code in DTYPES.items() if code == int(match[1]))


def _dtypes(match: re.Match[str]) -> str:
    names = {code: name for name, code in DTYPES.items()}
    constant = r"(?:POSENC)?_(\w+)"
    return re.sub(constant, lambda found: names[getattr(_abi, f"POSENC_{found[1]}")], match[0])


# Few, since these messages quote the user's own keys and paths.
_OF_CONFIGS: list[_Rule] = [
    (r"posenc_config_(load|parse)_as\b", "family="),
    (r"posenc_config_family\(\)", "posenc.families()"),
]
_OF_ENCODINGS: list[_Rule] = [
    (r"\b(call|tables|options|launch)\.(?=[a-z])", ""),
    (r"POSENC_(LAYOUT|TEMPERATURE)_.*", _choices),
    (r"\b(layout|axis_layout|formula|interpolation|scaling)( is | )(\d+)\b", _spelling),
    (r"(?<=dtype is )(\d+) \([^)]*\)", _dtype),
    (r"POSENC_(F32|I32)((, | or )_\w+)*", _dtypes),
    (r"\bin is NULL", "fill() has no input"),
    (r"(?<=\])\.in\b", ".x"),
    (r"\bin\[", "inputs["),
    (r"\bout\[", "outputs["),
    (r"(^|(?<=differ: )|(?<=overlaps )|(?<=extent of )|(?<=but ))in\b(?= has|[.,]| over)", "x"),
    (r"ids\.heads\b", r"ids' number of axes"),
    (r"([\w.\[\]]+)\.(batch|seq|heads|dim)\b", lambda m: f"the {_SIZES[m[2]]} of {m[1]}"),
    (r"the width of rope\b", "rope's dim"),
    (r"\.data is\b", "'s address is"),
    (r"\b(a sequence_count of) (\d+)", r"\2 sequences"),
    (r" and a sequence_count of at least 0, not (\d+) and \d+", r", not \1"),
    (r"^pair_count is", "the length of each array of options is"),
    (r"^count is", "the number of inputs is"),
    (r"\bis NULL\b", "is None"),
]


def reword(function: str, message: str) -> str:
    """The message of a failed call, with the names and spellings that Python's caller used."""
    for pattern, replacement in _OF_CONFIGS if function.startswith("config") else _OF_ENCODINGS:
        message = re.sub(pattern, replacement, message)
    return message
