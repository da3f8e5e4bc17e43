"""Optimizers, and what goes around them."""

from ..clipping.combine import combine_gradients
from .accumulation import AccumulatingOptimizer
from .adam import AdamaxOptimizer, AdamOptimizer, AdamWOptimizer, LazyAdamOptimizer
from .checkpoint import CheckpointError, Saver
from .constraints import MaxNorm, SpectralNorm
from .descent import GradientDescentOptimizer, MomentumOptimizer, NesterovOptimizer
from .grouped import GroupedOptimizer
from .loss_scaling import LossScaleOptimizer
from .muon import MuonOptimizer
from .optimizer import Optimizer
from .qk_clipping import qk_clip
from .registry import get_optimizer
from .rms import AdagradOptimizer, RMSPropOptimizer
from .schedules import warmup_cosine
from .skipping import SkipStepOptimizer
from .step import NonFiniteGradientError
from .towers import towers
from .update_clipping import AdafactorOptimizer, StableAdamWOptimizer
from .variable_clipping import VariableClippingOptimizer
from .yellowfin import YFOptimizer

# So that getattr(mg.train, name + "Optimizer") knows every name that get_optimizer lists.
SGDOptimizer, YellowFinOptimizer = GradientDescentOptimizer, YFOptimizer

__all__ = [
    "Optimizer", "GradientDescentOptimizer", "SGDOptimizer", "MomentumOptimizer",
    "NesterovOptimizer", "AdagradOptimizer", "RMSPropOptimizer", "AdamOptimizer",
    "LazyAdamOptimizer", "AdamaxOptimizer", "AdamWOptimizer", "YFOptimizer", "YellowFinOptimizer",
    "get_optimizer", "NonFiniteGradientError", "MaxNorm", "VariableClippingOptimizer",
    "AccumulatingOptimizer", "LossScaleOptimizer", "GroupedOptimizer", "towers",
    "combine_gradients", "Saver", "CheckpointError",
    "MuonOptimizer", "StableAdamWOptimizer", "AdafactorOptimizer", "SkipStepOptimizer",
    "warmup_cosine", "SpectralNorm", "qk_clip",
]  # fmt: skip
