"""Clippers: objects that take `(gradient, variable)` pairs and return tamer ones."""

from ..core.state import History
from ..core.variable import State, Write
from .adaptive import AGC, Adaptive, AdaptiveMaxNorm, AutoClip, Decision, ZClip
from .clipper import Clipper, Proposal, Report, chain
from .fixed import GlobalNorm, PerTensorNorm, Value
from .groups import per_example, per_group
from .noise import Noise

adaptive_clipping_fn = AdaptiveMaxNorm  # its name in TensorFlow 1

__all__ = [
    "Clipper", "Proposal", "Report", "State", "Write", "History", "Adaptive", "Decision",
    "GlobalNorm", "PerTensorNorm", "Value", "Noise",
    "AdaptiveMaxNorm", "adaptive_clipping_fn", "AutoClip", "ZClip", "AGC",
    "chain", "per_group", "per_example",
]  # fmt: skip
