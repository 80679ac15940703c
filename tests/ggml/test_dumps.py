"""`posenc identify` on dumps of ggml_rope_ext(), from the ggml in POSENC_GGML_DIR."""

import ctypes
import json
import os
from ctypes import c_bool, c_float, c_int, c_int64, c_size_t, c_void_p

import numpy as np
import pytest
from posenc._cli import main

F32, I32, NORMAL, NEOX = 0, 26, 0, 2
YARN = {"scaling": "yarn", "factor": 4, "original_length": 32768}


class InitParams(ctypes.Structure):
    _fields_ = [("mem_size", c_size_t), ("mem_buffer", c_void_p), ("no_alloc", c_bool)]


def ggml(name, *arguments):
    """Calls a function, whose result is taken for a pointer."""
    if "POSENC_GGML_DIR" not in os.environ:
        pytest.skip("POSENC_GGML_DIR is not set")
    function = ctypes.CDLL(f"{os.environ['POSENC_GGML_DIR']}/lib/libggml-cpu.so")[f"ggml_{name}"]
    function.restype = c_void_p
    return c_void_p(function(*arguments))


def ggml_rope(x, offset, options):
    context = ggml("init", InitParams(1 << 23))

    def tensor(kind, values):
        sizes = (c_int64 * values.ndim)(*values.shape[::-1])
        made = ggml("new_tensor", context, kind, values.ndim, sizes)
        ctypes.memmove(ggml("get_data", made), values.ctypes.data, values.nbytes)
        return made

    positions = tensor(I32, np.arange(offset, offset + len(x), dtype=np.int32))
    mode = NEOX if options["layout"] == "half" else NORMAL
    sizes = options.get("rotary_dim", options["dim"]), mode, options.get("original_length", 0)
    scaling = options["base"], 1 / options.get("factor", 1), options.get("scaling") == "yarn"
    numbers = *map(c_int, sizes), *map(c_float, (*scaling, 1, 32, 1))
    result = ggml("rope_ext", context, tensor(F32, x), positions, None, *numbers)
    graph = ggml("new_graph", context)
    ggml("build_forward_expand", graph, result)
    ggml("graph_compute_with_ctx", context, graph, 1)
    data = ctypes.string_at(ggml("get_data", result), x.nbytes)
    ggml("free", context)
    return np.frombuffer(data, np.float32).reshape(x.shape)


@pytest.mark.parametrize("offset", [0, 100_000])
@pytest.mark.parametrize(
    "options",
    [
        {"layout": "interleaved", "dim": 128, "base": 5e5},
        {"layout": "half", "dim": 80, "rotary_dim": 32, "base": 1e4},
        {"layout": "interleaved", "dim": 256, "base": 1e4, "scaling": "linear", "factor": 8},
        {"layout": "half", "dim": 128, "base": 1e6} | YARN,
    ],
    ids=str,
)
def test_a_dump_of_ggml(options, offset, tmp_path, capsys):
    x = np.random.default_rng(0).standard_normal((256, 2, options["dim"]), np.float32)
    files = str(tmp_path / "before.npy"), str(tmp_path / "after.npy")
    np.save(files[0], x)
    np.save(files[1], ggml_rope(x, offset, options))
    assert main(["identify", *files, "--dims", "shd", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["options"], found["offset"]) == (options, offset)
