import numpy as np
import pytest


@pytest.fixture
def normal():
    """Makes seeded float32 arrays of any shape."""
    generator = np.random.default_rng(0)
    return lambda *shape: generator.standard_normal(shape, np.float32)
