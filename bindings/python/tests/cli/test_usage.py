import subprocess
import sys
from pathlib import Path

import numpy as np
import posenc
import pytest
from safetensors.numpy import save_file

X = np.ones((4, 8), np.float32)
LLAMA = {"model_type": "llama", "head_dim": 8}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "required"),
        (["identify", X], "required: after"),
        (["identify", "absent.npy", X], "absent.npy"),
        (["identify", ".", X], "directory"),
        (["identify", "text.npy", X], "text.npy is no .npy file"),
        (["identify", "text.safetensors", X], "is no safetensors file"),
        (["identify", "two.safetensors", X], "holds k, q; choose one"),
        (["identify", np.array([{}]), X], "is no .npy file"),
        (["identify", X, X[:2]], "has shape (4, 8), but"),
        (["identify", X.astype(int), X], "holds int64"),
        (["identify", X[:0], X[:0]], "is empty"),
        (["identify", X[None], X[None]], "give --dims"),
        (["identify", X, X, "--dims", "ss"], "distinct letters"),
        (["identify", X * np.nan, X], "NaN"),
        (["identify", X * 0, X], "all zeros"),
        (["identify", X, X, "--rounding", "nan"], "--rounding"),
        (["identify", X, X, "--offset", 2**70], "beyond"),
        (["check", LLAMA, X, X, "--layer", 32], "32"),
        (["check", LLAMA, X[:, :6], X[:, :6]], "heads have 6 channels"),
        (["check", LLAMA, X, X, "--positions", np.arange(5)], "has shape (5,)"),
        (["check", LLAMA, X, X, "--sequence-length", 2], "positions reach 3"),
        (["check", LLAMA, X, X, "--offset", 2**32 - 2], "within ±2^32"),
        (["check", LLAMA, X, X, "--tower", "vision"], "vision"),
        (["check", {"model_type": "gpt2"}, X, X], "--table"),
        (["describe", "absent.json"], "absent.json"),
        (["describe", "."], "config.json"),
        (["describe", "text.npy"], "JSON"),
        (["describe", {"model_type": "unheard_of"}], "unheard_of"),
        (["plot", {"model_type": "gpt2"}], "nothing to draw"),
        (["plot", LLAMA, "-o", "plot.txt"], "must end in"),
        (["plot", LLAMA, "-o", "absent/plot.svg"], "absent/plot.svg"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_line(command, arguments, cause):
    for name in "text.npy", "text.safetensors":
        Path(name).write_text("some words")
    save_file({"q": X, "k": X}, "two.safetensors")
    result = command(*arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


@pytest.mark.parametrize("name", ["identify", "check", "describe", "plot"])
def test_help(command, name):
    assert name in command("--help").out
    assert command(name, "--help").out.startswith(f"usage: posenc {name}")


def run_without(packages, *arguments):
    hide = f"import runpy, sys; sys.modules.update(dict.fromkeys({packages}))"
    code = f"{hide}; runpy.run_module('posenc', run_name='__main__')"
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


def test_the_extra_is_named_and_torch_is_not_needed(tmp_path):
    files = str(tmp_path / "before.npy"), str(tmp_path / "after.npy")
    np.save(files[0], X)
    np.save(files[1], posenc.Rope(layout="half", dim=8).apply(X))
    assert run_without(["torch", "matplotlib", "ml_dtypes"], "identify", *files).returncode == 0
    result = run_without(["scipy"], "identify", *files)
    assert result.returncode == 2
    assert result.stderr == "posenc: this needs scipy: pip install 'posenc[cli]'\n"
