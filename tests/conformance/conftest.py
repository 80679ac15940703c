import random

import pytest
import torch
import transformers

PINNED = "5.27."


def pytest_addoption(parser):
    parser.addoption(
        "--sample",
        type=int,
        default=1,
        metavar="N",
        help="run one in N of the sweep's configs, but at least one for each model type",
    )
    parser.addoption("--seed", default="", help="any text, which chooses the sample")


def pytest_configure(config):
    if not transformers.__version__.startswith(PINNED):
        raise pytest.UsageError(f"needs transformers {PINNED}x, not {transformers.__version__}")
    config.addinivalue_line("markers", "sampled: --sample may leave it out")
    config.addinivalue_line("filterwarnings", "ignore::posenc.ConfigWarning")
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    torch.set_num_threads(1)


def pytest_collection_modifyitems(config, items):
    step, seed = config.getoption("sample"), config.getoption("seed")
    kept, dropped = [], []
    for item in items:
        sampled = item.get_closest_marker("sampled")
        drop = sampled and random.Random(seed + item.name).randrange(step)
        (dropped if drop else kept).append(item)
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept
