import zlib

import pytest
import torch
import transformers

PINNED = "5.17."


def pytest_addoption(parser):
    parser.addoption(
        "--sample",
        type=int,
        default=1,
        metavar="N",
        help="run one in N of the sweep's configs, but at least one for each model type",
    )


def pytest_configure(config):
    if not transformers.__version__.startswith(PINNED):
        raise pytest.UsageError(f"needs transformers {PINNED}x, not {transformers.__version__}")
    config.addinivalue_line("markers", "sampled: --sample may leave it out")
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    torch.set_num_threads(1)


def pytest_collection_modifyitems(config, items):
    step = config.getoption("sample")
    kept, dropped = [], []
    for item in items:
        drop = item.get_closest_marker("sampled") and zlib.crc32(item.name.encode()) % step
        (dropped if drop else kept).append(item)
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept
