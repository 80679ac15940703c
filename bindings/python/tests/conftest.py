from types import SimpleNamespace

import numpy as np
import pytest


@pytest.fixture
def normal():
    """Makes seeded float32 arrays of any shape."""
    generator = np.random.default_rng(0)
    return lambda *shape: generator.standard_normal(shape, np.float32)


@pytest.fixture
def torchscript():
    """What older releases of PyTorch offer as `torch.jit`, and newer ones keep only inside."""
    from torch.jit._script import script
    from torch.jit._serialization import load, save
    from torch.jit._trace import trace

    return SimpleNamespace(script=script, trace=trace, save=save, load=load)
