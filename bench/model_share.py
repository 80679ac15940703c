"""Measures RoPE's share of a whole model's time under transformers, in prefill and in decoding.

RoPE is the model's table building and every layer's apply_rotary_pos_emb, clocked where they run.
"""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers


class Stopwatch:
    def __init__(self) -> None:
        self.seconds = 0.0

    def watch(self, owner: object, name: str) -> None:
        function = getattr(owner, name)

        def timed(*args: Any, **kwargs: Any) -> Any:
            start = time.perf_counter()
            result = function(*args, **kwargs)
            self.seconds += time.perf_counter() - start
            return result

        setattr(owner, name, timed)

    def sample(self, step: Callable[[], object]) -> tuple[float, float]:
        """The step's seconds, and the share of them that was watched."""
        self.seconds = 0.0
        start = time.perf_counter()
        step()
        total = time.perf_counter() - start
        return total, self.seconds / total


def summarise(samples: list[tuple[float, float]]) -> dict[str, float]:
    seconds, shares = zip(*samples, strict=True)
    low, median, high = statistics.quantiles(shares, method="inclusive")
    return {"seconds": statistics.median(seconds), "share": median, "low": low, "high": high}


@torch.inference_mode()
def measure(model: Any, tokens: int, rounds: int) -> dict[str, dict[str, float]]:
    rope = Stopwatch()
    rope.watch(model.model.rotary_emb, "forward")
    rope.watch(sys.modules[type(model).__module__], "apply_rotary_pos_emb")
    prompt = torch.arange(tokens).remainder(model.config.vocab_size).unsqueeze(0)
    cache = transformers.DynamicCache(config=model.config)

    def prefill() -> None:
        model(prompt, logits_to_keep=1)

    def decode() -> None:
        model(prompt[:, :1], past_key_values=cache)

    model(prompt, past_key_values=cache, logits_to_keep=1)
    decode()
    return {
        "prefill": summarise([rope.sample(prefill) for _ in range(rounds)]),
        "decode": summarise([rope.sample(decode) for _ in range(4 * rounds)]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="Llama-like; name or folder"
    )
    parser.add_argument("--tokens", type=int, default=512, help="of the prompt")
    parser.add_argument("--threads", type=int, default=1, help="PyTorch's")
    parser.add_argument("--rounds", type=int, default=5, help="prefills; 4 decode steps for each")
    parser.add_argument("--json", type=Path, help="also write the results here")
    options = parser.parse_args()
    for name, least in (("tokens", 1), ("threads", 1), ("rounds", 2)):
        if getattr(options, name) < least:
            parser.error(f"--{name} is {getattr(options, name)}, but must be at least {least}")

    torch.set_num_threads(options.threads)
    model = transformers.AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    if not hasattr(getattr(model, "model", None), "rotary_emb"):
        parser.error(f"{options.model} has no model.rotary_emb, as Llama-like models do")
    phases = measure(model, options.tokens, options.rounds)
    setting = (
        f"{options.model}, float32, a prompt of {options.tokens} tokens, {options.threads} "
        f"thread(s), transformers {transformers.__version__}, torch {torch.__version__}"
    )
    print(setting)
    for phase, found in phases.items():
        print(
            f"{phase}: {1e3 * found['seconds']:.1f} ms, of which RoPE is {found['share']:.1%} "
            f"(quartiles {found['low']:.1%} to {found['high']:.1%})"
        )
    if options.json:
        options.json.write_text(json.dumps({"setting": setting, **phases}, indent=1) + "\n")


if __name__ == "__main__":
    main()
