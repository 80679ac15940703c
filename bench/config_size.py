"""Times reading a config against one that is ten times as large, in layers or in other keys."""

import json
import statistics
import timeit
from collections.abc import Callable

import posenc

ROUNDS = 9


def with_layers(count: int) -> dict[str, object]:
    kinds = ["sliding_attention", "full_attention"] * (count // 2)
    return {"model_type": "gemma3_text", "num_hidden_layers": count, "layer_types": kinds}


def with_labels(count: int) -> dict[str, object]:
    return {"model_type": "llama", "id2label": {str(i): f"label {i}" for i in range(count)}}


def seconds(text: str) -> float:
    return min(timeit.repeat(lambda: posenc.Config.parse(text).close(), number=1, repeat=3))


def compare(name: str, keys: Callable[[int], dict[str, object]], count: int) -> None:
    small, large = (json.dumps(keys(size)) for size in (count, 10 * count))
    ratio = statistics.median(seconds(large) / seconds(small) for _ in range(ROUNDS))
    print(f"{10 * count} {name} take {ratio:.1f}× as long as {count}")


if __name__ == "__main__":
    for size in (60, 600, 6000):
        compare("layers", with_layers, size)
        compare("labels", with_labels, size)
