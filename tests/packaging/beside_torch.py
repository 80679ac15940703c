"""Imports the modules that are named, in that order, and then uses the threads of both."""

import importlib
import sys

modules = {name: importlib.import_module(name) for name in sys.argv[1:]}
posenc, torch = modules["posenc"], modules["torch"]
torch.set_num_threads(2)

x = torch.randn(1, 512, 8, 128)
threaded = posenc.Rope(dim=128, layout="half", threads=2)
alone = posenc.Rope(dim=128, layout="half", threads=1)
for _ in range(3):
    x = torch.softmax(x, -1)
    assert torch.equal(
        threaded.apply(x, offset=7, dims="bshd"), alone.apply(x, offset=7, dims="bshd")
    )
print(f"The wheel works when {sys.argv[1]} is imported first.")
