"""Fresh interpreters, in which the order of loading is under the test's control."""

import os
import subprocess
import sys

import pytest

USE_POSENC = """
import numpy as np, posenc
x = np.tile(np.float32([1, 2, 3, 4]), (1, 1 << 16, 4, 1))
y = posenc.Rope(dim=4, layout="half", threads=2).apply(x, dims="bshd")
assert np.allclose(y[0, 1], [-1.984111, 1.959901, 2.462378, 4.019800])
"""
USE_TORCH = """
import torch
torch.set_num_threads(2)
assert (torch.ones(512, 512) @ torch.ones(512, 512)).eq(512).all()
"""


def run(program):
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("OMP_", "KMP_"))}
    command = [sys.executable, "-c", program]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    "steps", [(USE_POSENC, USE_TORCH), (USE_TORCH, USE_POSENC)], ids=["posenc first", "torch first"]
)
def test_both_use_their_threads_in_one_process(steps):
    run("".join(steps * 2))


def test_numpy_users_do_not_load_torch():
    run(USE_POSENC + "import sys; assert 'torch' not in sys.modules")


def test_a_forked_child_may_make_the_first_call():
    fork = """
import os, signal
if child := os.fork():
    os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
signal.alarm(60)
"""
    run(USE_TORCH + "import posenc" + fork + USE_POSENC)


def test_a_build_without_an_optional_library_says_what_it_needs():
    without = """
import doctest, posenc.cuda, pytest
name, posenc._library._FILE_NAME = posenc._library._FILE_NAME, "lib{}.absent"
with pytest.raises(OSError, match="libposenc-config.absent.*needs json-c"):
    posenc.Config({"model_type": "llama"})
with pytest.raises(OSError, match="libposenc-cuda.absent.*POSENC_CUDA=ON"):
    posenc.cuda.Rope(dim=4, layout="half")
doctest.DocTestFinder().find(posenc.cuda)  # which probes every global for attributes
posenc._library._FILE_NAME = name
"""
    run(without + USE_POSENC)


def test_a_library_that_lacks_a_function_cannot_be_loaded():
    run("""
import posenc, pytest
posenc._library._FILE_NAME = posenc._library._FILE_NAME.format("posenc")
with pytest.raises(OSError, match="posenc_config_"):
    posenc.Config({"model_type": "llama"})
""")
