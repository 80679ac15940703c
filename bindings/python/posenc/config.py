"""From a model's config.json or GGUF file to the options of exactly its encodings."""

import itertools
import json
import mmap
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self, TypeAlias

import numpy as np

from . import _abi
from ._library import Functions, Pointer, Resource, own
from ._structs import enum_value
from ._views import view
from .errors import ConfigWarning, FileError, InvalidError
from .segments import Positions, PositionsInfo, Segment

_C = Functions("posenc_config_")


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
    encodings: frozenset[_abi.Encoding]
    same_as: int
    heads: int
    key_heads: int
    dim: int
    softmax_scale: float


def _strings(function: Any, *arguments: object) -> list[str]:
    """All that a function gives for the indices from 0, until it gives NULL."""
    return list(itertools.takewhile(bool, (function(*arguments, i) for i in itertools.count())))


def families() -> list[str]:
    """The model types that the library knows."""
    return _strings(_C.family)


def _c_string(name: str, text: bytes) -> bytes:
    if b"\0" in text:
        raise InvalidError(f"{name} is {text!r}; it must not contain a NUL")
    return text


class _HasDict(Protocol):
    def to_dict(self) -> dict[str, Any]: ...


Source: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | _HasDict
_WEIGHTS = ".safetensors", ".bin", ".pt", ".pth", ".h5", ".msgpack"
_TRAINING_STATE = "training_args", "optimizer", "scheduler", "scaler", "rng_state"


def _file_in(folder: Path) -> Path:
    """The file that describes the weights, since each format orders their rows in its own way."""
    files = list(folder.glob("*.gguf"))
    names = [path.name for path in folder.iterdir()]
    weights = [n for n in names if n.endswith(_WEIGHTS) and not n.startswith(_TRAINING_STATE)]
    only_consolidated = bool(weights) and all(n.startswith("consolidated") for n in weights)
    if weights or not files:
        if "params.json" in names and (only_consolidated or "config.json" not in names):
            return folder / "params.json"
        if "config.json" in names:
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


def _open(source: Source | bytes | memoryview, family: str | None) -> Pointer:
    arguments: list[object]
    if isinstance(source, str | os.PathLike):
        path = _file_in(Path(source)) if os.path.isdir(source) else source
        verb, arguments = "load", [_c_string("path", os.fsencode(path))]
    elif isinstance(source, bytes | memoryview):
        data = np.ascontiguousarray(memoryview(source)).reshape(-1).view(np.int8)
        verb, arguments = "parse", [view("json", data, "d"), data.size]
    elif isinstance(source, Mapping) or hasattr(source, "to_dict"):
        return _open(json.dumps(source, default=_as_json).encode(), family)
    else:
        allowed = "a dict, a transformers config, or the path of a folder or file"
        raise TypeError(f"source is a {type(source).__name__}; it must be {allowed}")
    if family is not None:
        verb, arguments = f"{verb}_as", [*arguments, _c_string("family", family.encode())]
    return own(getattr(_C, verb)(*arguments, ...), _C.destroy)


def _as_fields(segments: Sequence[Segment]) -> tuple[list[dict[str, Any]], int]:
    fields = [vars(s) | {"kind": enum_value("segment_kind", s.kind, "kind")} for s in segments]
    return fields, len(fields)


class Config(Resource):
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

    def _hold(self, pointer: Pointer) -> Self:
        self._pointer = pointer
        for text in self.warnings():
            warnings.warn(text, ConfigWarning, stacklevel=3)
        return self

    def towers(self) -> list[str]:
        """The names of the model's towers, such as "vision", "encoder", "decoder" or "indexer"."""
        return _strings(_C.tower_name, self._open_pointer())

    def tower(self, name: str) -> Self:
        """One of `towers`, as a config with warnings of its own. It may outlive this one."""
        whole = self._open_pointer()
        tower = own(_C.tower(whole, _c_string("name", name.encode()), ...), None, whole)
        return type(self).__new__(type(self))._hold(tower)

    def warnings(self) -> list[str]:
        """What the result does not follow in the file. Loading gave each as a `ConfigWarning`."""
        return _strings(_C.warning, self._open_pointer())

    def describe(self) -> ConfigInfo:
        return self._ask(ConfigInfo, _C.describe)

    def describe_layer(self, layer: int) -> LayerInfo:
        """Layers count from 0, and an encoder-decoder model lists its encoder's first."""
        return self._ask(LayerInfo, _C.describe_layer, layer)

    def rope_options(self, layer: int) -> _abi.RopeOptions:
        """For `Rope`. The layout is "none" if the layer has no rotation."""
        return self._ask(_abi.RopeOptions, _C.rope_options, layer)

    def rope_slice_options(self, layer: int) -> _abi.RopeOptions:
        """For a `Rope` of the rotated channels alone, which latent attention's cache stores."""
        return self._ask(_abi.RopeOptions, _C.rope_slice_options, layer)

    def alibi_options(self, layer: int) -> _abi.AlibiOptions:
        """For `Alibi`. Raises `UnsupportedError` if the layer has none."""
        return self._ask(_abi.AlibiOptions, _C.alibi_options, layer)

    def relative_options(self, layer: int) -> _abi.RelativeOptions:
        """For `Relative`. Raises `UnsupportedError` if the layer has none."""
        return self._ask(_abi.RelativeOptions, _C.relative_options, layer)

    def t5_options(self, layer: int) -> _abi.T5Options:
        """For `T5`. Raises `UnsupportedError` if the layer has none."""
        return self._ask(_abi.T5Options, _C.t5_options, layer)

    def temperature_options(self, layer: int) -> _abi.TemperatureOptions:
        """For `Temperature`. The formula is "none" if the layer has no temperature."""
        return self._ask(_abi.TemperatureOptions, _C.temperature_options, layer)

    def learned_options(self) -> _abi.LearnedOptions:
        """For `Learned`. Raises `UnsupportedError` if no table is added to the embeddings."""
        return self._ask(_abi.LearnedOptions, _C.learned_options)

    def sinusoidal_options(self) -> _abi.SinusoidalOptions:
        """For `Sinusoidal`. Raises `UnsupportedError` if none are added to the embeddings."""
        return self._ask(_abi.SinusoidalOptions, _C.sinusoidal_options)

    def describe_positions(self, segments: Sequence[Segment]) -> PositionsInfo:
        """How many tokens and axes `positions` would give, without making them."""
        (info,) = _C.describe_positions(self._open_pointer(), *_as_fields(segments), ...)
        following = int(info["next"]) if info["next"].is_integer() else info["next"]
        return PositionsInfo(info["tokens"], info["axes"], bool(info["fractional"]), following)

    def positions(self, segments: Sequence[Segment]) -> Positions:
        """Places a whole prompt as the model's own code does, in int64 or else float64 ids."""
        info = self.describe_positions(segments)
        ids = np.empty((1, info.tokens, info.axes), np.float64 if info.fractional else np.int64)
        _C.positions(self._open_pointer(), *_as_fields(segments), view("ids", ids, "bsh"), None)
        return Positions(ids, info.next)
