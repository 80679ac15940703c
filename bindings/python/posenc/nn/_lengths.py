"""Chooses the frequencies of dynamic NTK and LongRoPE by the length, as transformers does."""

from typing import Any

from ..rope import Rope


class RopeByLength:
    """The handles that stand in for `short` once a sequence passes the original length."""

    def __init__(self, short: Rope) -> None:
        self.short = self.long = short
        self.scaling = short._options.get("scaling")
        self.length = 0  # which `long` serves
        is_fixed = short._options.get("sequence_length")
        self.follows_length = self.scaling in ("dynamic_ntk", "longrope") and not is_fixed

    def rope_for(self, length: int) -> Rope:
        """Dynamic NTK keeps the frequencies of the longest length, until a short one resets it."""
        options = self.short._options
        if length < options["original_length"] + int(self.scaling == "longrope"):
            if self.scaling == "dynamic_ntk":
                self.length = 0
            return self.short
        if length > self.length:
            # Dynamic NTK needs a new handle for each token, too many to precompute tables for.
            lasting = self.scaling == "longrope"
            self.length = 2**32 if lasting else length
            sizes: Any = {"sequence_length": self.length, "cache_positions": 0 if lasting else -1}
            self.long = Rope(**options | sizes)
        return self.long
