"""Reads a tensor from a .npy, .npz, .safetensors or .pt file. No reader runs a file's code."""

import io
import re
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InvalidError
from ..parts import BLOCK_BYTES, BLOCK_VALUES, Blocks, RopePart
from ..rope import Rope
from .precision import Values

BYTE_TYPES = "float8_e4m3fn", "float8_e5m2", *BLOCK_BYTES
_SAFETENSORS = {"F16": "<f2", "F32": "<f4", "F64": "<f8", "I8": "i1", "I32": "<i4", "I64": "<i8"}
_SAFETENSORS |= {"BF16": "V2", "U8": "u1", "F8_E4M3": "V1", "F8_E5M2": "V1"}


def _chosen(path: str, names: Collection[str], name: str | None) -> str:
    if name in names or (not name and len(names) == 1):
        return name or next(iter(names))
    listed = ", ".join(sorted(names)[:8]) or "no tensor"
    raise InvalidError(f"{path} holds {listed}; choose one, as {path}:NAME")


def _widened(array: Values, e5m2: bool) -> Values:
    """NumPy has no bfloat16 or fp8, and holds them as bytes of no type."""
    if array.dtype == "V2":
        return (array.view("<u2").astype(np.uint32) << 16).view(np.float32)
    if array.dtype != "V1":
        return array
    codes = array.view(np.uint8).astype(np.uint16)
    if e5m2:
        return (codes << 8).view(np.float16)
    # Moved into a float16, e4m3's exponent has a bias that is 8 too large.
    halves = ((codes & 0x80) << 8 | (codes & 0x7F) << 7).view(np.float16)
    return np.where(codes & 0x7F == 0x7F, np.nan, halves * 256)


def _from_blocks(source: str, data: Values, dtype: Any) -> Values:
    if not data.ndim or not data.size or data.shape[-1] % BLOCK_BYTES[dtype]:
        raise InvalidError(f"{source} has shape {data.shape}, which ends in no {dtype} blocks")
    blocks = np.ascontiguousarray(data).reshape(-1, BLOCK_BYTES[dtype])
    part = RopePart(Blocks(blocks, dtype), np.empty((len(blocks), BLOCK_VALUES), np.float32))
    (values,) = Rope(layout="none", dim=BLOCK_VALUES).apply_parts([part], dims="sd")
    return np.reshape(values, (*data.shape[:-1], -1))


def _npy(path: str, data: bytes) -> Values:
    # NumPy saves the e5m2 of ml_dtypes under a name that it cannot read.
    e5m2 = b"'descr': '<f1'" in data[:64]
    try:
        file = io.BytesIO(data.replace(b"'<f1'", b"'|V1'", e5m2))
        return _widened(np.lib.format.read_array(file, allow_pickle=False), e5m2)
    except (ValueError, MemoryError) as error:
        formats = "other dumps end in .npz, .safetensors or .pt"
        raise InvalidError(f"{path} is no .npy file of numbers ({formats}): {error}") from None


def _npz(path: str, name: str | None) -> Values:
    try:
        with zipfile.ZipFile(path) as archive:
            members = {member.removesuffix(".npy"): member for member in archive.namelist()}
            return _npy(path, archive.read(members[_chosen(path, members, name)]))
    except zipfile.BadZipFile as error:
        raise InvalidError(f"{path} is no .npz file: {error}") from None


def _safetensors(path: str, name: str | None) -> Values:
    import safetensors

    try:
        # Its other readers need ml_dtypes or torch for bfloat16.
        tensors = dict(safetensors.deserialize(Path(path).read_bytes()))  # type: ignore[no-untyped-call]
    except safetensors.SafetensorError as error:
        raise InvalidError(f"{path} is no safetensors file: {error}") from None
    tensor = tensors[_chosen(path, tensors, name)]
    if (dtype := tensor["dtype"]) not in _SAFETENSORS:
        raise InvalidError(f"{path} holds {dtype}; it must be one of {', '.join(_SAFETENSORS)}")
    array = np.frombuffer(tensor["data"], _SAFETENSORS[dtype]).reshape(tensor["shape"])
    return _widened(array, e5m2=dtype == "F8_E5M2")


def _pt(path: str, name: str | None) -> Values:
    import torch

    if torch.__version__ < "2.6":  # whose weights_only can be made to run code
        raise InvalidError(f"{path} needs PyTorch 2.6 to be read safely; save it as .npy")
    with open(path, "rb") as file:
        try:
            saved: Any = torch.load(file, "cpu", weights_only=True)
        except Exception:  # a damaged pickle can raise anything
            raise InvalidError(f"{path} is no torch.save() of tensors alone") from None
    saved = saved if isinstance(saved, dict | list | tuple) else [saved]
    items = saved.items() if isinstance(saved, dict) else enumerate(saved)
    tensors = {str(key): value.detach() for key, value in items if torch.is_tensor(value)}
    tensor = tensors[_chosen(path, tensors, name)].to_dense()
    narrow = tensor.is_floating_point() and tensor.element_size() < 4
    return (tensor.float() if narrow else tensor).numpy(force=True)


def read_array(source: str, byte_type: str | None = None) -> Values:
    """Reads FILE or FILE:NAME, widening the types that NumPy lacks. uint8 holds a `byte_type`."""
    if match := re.fullmatch(r"(.*\.(npz|safetensors|pt|pth))(?::(.*))?", source):
        array = {"npz": _npz, "safetensors": _safetensors}.get(match[2], _pt)(match[1], match[3])
    else:
        array = _npy(source, Path(source).read_bytes())
    if not byte_type or array.dtype != "u1":
        return array
    if byte_type in BLOCK_BYTES:
        return _from_blocks(source, array, byte_type)
    return _widened(array.view("V1"), e5m2=byte_type == "float8_e5m2")
