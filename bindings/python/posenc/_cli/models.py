"""Opens a model, and asks it what the commands need."""

import argparse
from functools import reduce

from ..config import Config
from ..errors import Error, UnsupportedError
from .pairing import Options

MODEL_HELP = "a config.json, a GGUF file, or a folder that holds one"
# All that shapes the frequencies of a base.
_SCALING_OPTIONS = {
    *("scaling", "factor", "original_length", "amplitude", "softmax_multiplier", "fraction"),
    *("low_frequency_factor", "high_frequency_factor", "frequencies", "frequency_factors"),
    *("beta_fast", "beta_slow", "mscale", "mscale_all_dim", "no_truncate"),
    *("short_factors", "long_factors", "long_amplitude"),
}


def add_arguments(parser: argparse.ArgumentParser, tower: bool = True) -> None:
    parser.add_argument("model", help=MODEL_HELP)
    parser.add_argument("--family", help="read it as this known model type, whatever it says")
    if tower:
        parser.add_argument("--tower", help="the tower to read, such as vision or encoder/vision")


def load(path: str, family: str | None, tower: str | None = None) -> Config:
    try:
        names = tower.split("/") if tower else []
        return reduce(Config.tower, names, Config.load(path, family=family))
    except Error as error:
        raise type(error)(str(error) if path in str(error) else f"{path}: {error}") from None


def layer_groups(config: Config) -> list[list[int]]:
    """The layers, with equal ones together."""
    groups: dict[int, list[int]] = {}
    for layer in range(config.describe().layers):
        groups.setdefault(config.describe_layer(layer).same_as, []).append(layer)
    return list(groups.values())


def added_encodings(config: Config) -> dict[str, Options]:
    """The options of what is added to the embeddings, under "learned" or "sinusoidal"."""
    found = {}
    for name in "learned", "sinusoidal":
        try:
            found[name] = getattr(config, f"{name}_options")()
        except UnsupportedError:
            continue
    return found


def unscaled(options: Options) -> Options:
    return {name: value for name, value in options.items() if name not in _SCALING_OPTIONS}


def depends_on_length(options: Options) -> bool:
    return options.get("scaling") in ("dynamic_ntk", "stepped_ntk", "longrope")
