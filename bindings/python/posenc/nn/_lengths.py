"""Chooses the frequencies of dynamic NTK and LongRoPE by the length, as transformers does."""

from typing import Any

from ..rope import Rope


class RopeByLength:
    """The handles that stand in for `short` once a sequence passes the original length."""

    def __init__(self, short: Rope) -> None:
        self.short = self.long = short
        self.scaling = short._options.get("scaling")
        is_fixed = short._options.get("sequence_length")
        self.follows_length = self.scaling in ("dynamic_ntk", "longrope") and not is_fixed

    def rope_for(self, length: int) -> Rope:
        """Dynamic NTK keeps the frequencies of the longest length, until a short one resets it."""
        # Threads may share a model, so `long` is all the state, and is read only once.
        options, long = self.short._options, self.long
        if length < options["original_length"] + int(self.scaling == "longrope"):
            if self.scaling == "dynamic_ntk":
                self.long = self.short
            return self.short
        if length > long._options.get("sequence_length", 0):
            # Dynamic NTK needs a new handle for each token, too many to precompute tables for.
            sizes: Any = {"sequence_length": length, "cache_positions": -1}
            if self.scaling == "longrope":
                sizes = {"sequence_length": 2**32, "cache_positions": 0}
            self.long = long = Rope(**options | sizes)
        return long
