"""From a model's config.json or GGUF file to the options of exactly its encodings."""

import ctypes
import itertools
import json
import mmap
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self, TypeAlias, cast

import numpy as np

from . import _abi, _library, _structs
from ._enums import ENCODING_BITS, Encoding
from ._views import view
from .attention import AlibiOptions, T5Options, TemperatureOptions
from .embeddings import LearnedOptions, SinusoidalOptions
from .errors import ConfigWarning, FileError, InvalidError
from .rope import RopeOptions
from .segments import Positions, PositionsInfo, Segment, c_array


@dataclass(frozen=True)
class ConfigInfo:
    """What a config says of the whole model. `max_positions` is 0 where it has no such limit."""

    family: str
    layers: int
    max_positions: int


@dataclass(frozen=True)
class LayerInfo:
    """What a config says of one layer. It can share the handles of layer `same_as`."""

    attends: bool
    encodings: frozenset[Encoding]
    same_as: int
    heads: int
    key_heads: int
    dim: int


def _strings(function: str, *arguments: object) -> list[str]:
    """All that a function gives for the indices from 0, until it gives NULL."""
    texts = (_library.function(function)(*arguments, index) for index in itertools.count())
    return [text.decode(errors="replace") for text in itertools.takewhile(bool, texts)]


def families() -> list[str]:
    """The model types that the library knows."""
    return _strings("config_family")


def _c_string(name: str, text: bytes) -> bytes:
    if b"\0" in text:
        raise InvalidError(f"{name} is {text!r}; it must not contain a NUL")
    return text


class _HasDict(Protocol):
    def to_dict(self) -> dict[str, Any]: ...


Source: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | _HasDict
_WEIGHTS = ".safetensors", ".bin", ".pt", ".pth", ".h5", ".msgpack"


def _file_in(folder: Path) -> Path:
    """A config.json does not describe GGUF weights, whose rows the converter may have permuted."""
    files = list(folder.glob("*.gguf"))
    has_other_weights = any(path.suffix in _WEIGHTS for path in folder.iterdir())
    if (folder / "config.json").exists() and (has_other_weights or not files):
        return folder / "config.json"
    if len(files) != 1:
        lacks = (
            "no weights for its config.json"
            if any(folder.glob("config.json"))
            else "no config.json"
        )
        raise FileError(f"{folder} has {lacks} and {len(files)} GGUF files; name one file")
    return files[0]


def _as_json(value: Any) -> Any:
    """What a config in memory holds besides JSON's types: mappings, configs, arrays and dtypes."""
    if isinstance(value, Mapping):
        return dict(value)
    convert = getattr(value, "to_dict", None) or getattr(value, "tolist", None)
    return convert() if convert else str(value)


def _open(source: Source | bytes | memoryview, family: str | None) -> _library.Pointer:
    arguments: list[object]
    if isinstance(source, str | os.PathLike):
        path = _file_in(Path(source)) if os.path.isdir(source) else source
        verb, arguments = "load", [_c_string("path", os.fsencode(path))]
    elif isinstance(source, bytes | memoryview):
        data = np.ascontiguousarray(memoryview(source))
        verb, arguments = "parse", [data.ctypes.data_as(ctypes.c_char_p), data.nbytes]
    elif isinstance(source, Mapping) or hasattr(source, "to_dict"):
        return _open(json.dumps(source, default=_as_json).encode(), family)
    else:
        allowed = "a dict, a transformers config, or the path of a folder or file"
        raise TypeError(f"source is a {type(source).__name__}; it must be {allowed}")
    if family is not None:
        verb, arguments = f"{verb}_as", [*arguments, _c_string("family", family.encode())]
    return _library.Pointer(f"config_{verb}", "config_destroy", *arguments)


class Config(_library.Resource):
    """A model's config. Its options are a handle's keyword arguments.

    `source` is a dict, a transformers config, or the path of a config.json, a GGUF file or a
    model's folder. `family` reads it as that one of `posenc.families()`, whatever its `model_type`
    says: use it for an unknown model that copies a known one's code. Each positional key that the
    family leaves unread then gives a `ConfigWarning`.
    """

    def __init__(self, source: Source, *, family: str | None = None) -> None:
        self._hold(_open(source, family))

    @classmethod
    def load(cls, path: Source, *, family: str | None = None) -> Self:
        """The same as `Config(path, family=family)`."""
        source = os.fsdecode(path) if isinstance(path, bytes) else path
        return cls.__new__(cls)._hold(_open(source, family))

    @classmethod
    def parse(
        cls, json: str | bytes | mmap.mmap | Mapping[str, Any], *, family: str | None = None
    ) -> Self:
        """As `load`, from a file's contents. A buffer, such as an `mmap`, is not copied."""
        text = json.encode() if isinstance(json, str) else json
        source = text if isinstance(text, Mapping) else memoryview(text)
        return cls.__new__(cls)._hold(_open(source, family))

    def _hold(self, pointer: _library.Pointer) -> Self:
        self._pointer = pointer
        for text in self.warnings():
            warnings.warn(text, ConfigWarning, stacklevel=3)
        return self

    def towers(self) -> list[str]:
        """The names of the model's parts, such as "vision", "encoder", "decoder" or "indexer"."""
        return _strings("config_tower_name", self._open_pointer())

    def tower(self, name: str) -> Self:
        """One of `towers`, as a config with warnings of its own. It may outlive this one."""
        key = _c_string("name", name.encode())
        tower = _library.Part("config_tower", self._open_pointer(), key)
        return type(self).__new__(type(self))._hold(tower)

    def _ask(self, function: str, kind: type[ctypes.Structure], *layer: int) -> dict[str, Any]:
        struct = _structs.build(kind, {})
        pointer = self._open_pointer()  # the arrays in `struct` live as long as it does
        indices = [_structs.integer("layer", index, ctypes.c_int32) for index in layer]
        _library.call(f"config_{function}", pointer, *indices, struct)
        return _structs.read(struct)

    def warnings(self) -> list[str]:
        """What the result does not follow in the file. Loading gave each as a `ConfigWarning`."""
        return _strings("config_warning", self._open_pointer())

    def describe(self) -> ConfigInfo:
        info = self._ask("describe", _abi.ConfigInfo)
        return ConfigInfo(info["family"].decode(), info["layers"], info.get("max_positions", 0))

    def describe_layer(self, layer: int) -> LayerInfo:
        """Layers count from 0, and an encoder-decoder model lists its encoder's first."""
        info = self._ask("describe_layer", _abi.ConfigLayerInfo, layer)
        bits = info.get("encodings", 0)
        return LayerInfo(
            attends="attends" in info,
            encodings=frozenset(name for name, bit in ENCODING_BITS.items() if bits & bit),
            **{name: info.get(name, 0) for name in ("same_as", "heads", "key_heads", "dim")},
        )

    def rope_options(self, layer: int) -> RopeOptions:
        """For `Rope`. The layout is "none" if the layer has no rotation."""
        return cast(RopeOptions, self._ask("rope_options", _abi.RopeOptions, layer))

    def alibi_options(self, layer: int) -> AlibiOptions:
        """For `Alibi`. Raises `UnsupportedError` if the layer has none."""
        return cast(AlibiOptions, self._ask("alibi_options", _abi.AlibiOptions, layer))

    def t5_options(self, layer: int) -> T5Options:
        """For `T5`. Raises `UnsupportedError` if the layer has none."""
        return cast(T5Options, self._ask("t5_options", _abi.T5Options, layer))

    def temperature_options(self, layer: int) -> TemperatureOptions:
        """For `Temperature`. The formula is "none" if the layer has no temperature."""
        options = self._ask("temperature_options", _abi.TemperatureOptions, layer)
        return cast(TemperatureOptions, options)

    def learned_options(self) -> LearnedOptions:
        """For `Learned`. Raises `UnsupportedError` if no table is added to the embeddings."""
        return cast(LearnedOptions, self._ask("learned_options", _abi.LearnedOptions))

    def sinusoidal_options(self) -> SinusoidalOptions:
        """For `Sinusoidal`. Raises `UnsupportedError` if none are added to the embeddings."""
        return cast(SinusoidalOptions, self._ask("sinusoidal_options", _abi.SinusoidalOptions))

    def describe_positions(self, segments: Sequence[Segment]) -> PositionsInfo:
        """How many tokens and axes `positions` would give, without making them."""
        array, info = c_array(segments), _structs.build(_abi.PositionsInfo, {})
        _library.call("config_describe_positions", self._open_pointer(), array, len(array), info)
        following = int(info.next) if info.next.is_integer() else info.next
        return PositionsInfo(info.tokens, info.axes, bool(info.fractional), following)

    def positions(self, segments: Sequence[Segment]) -> Positions:
        """Places a whole prompt as the model's own code does, in int64 or else float64 ids."""
        array, info = c_array(segments), self.describe_positions(segments)
        ids = np.empty((1, info.tokens, info.axes), np.float64 if info.fractional else np.int64)
        target = view("ids", ids, "bsh", "write")
        _library.call("config_positions", self._open_pointer(), array, len(array), target, None)
        return Positions(ids, info.next)
