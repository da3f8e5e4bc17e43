"""Optimizers by name."""

from typing import Any

from ..core.settings import Schedule
from .adam import AdamaxOptimizer, AdamOptimizer, AdamWOptimizer, LazyAdamOptimizer
from .descent import GradientDescentOptimizer, MomentumOptimizer, NesterovOptimizer
from .muon import MuonOptimizer
from .optimizer import Optimizer
from .rms import AdagradOptimizer, RMSPropOptimizer
from .update_clipping import AdafactorOptimizer, StableAdamWOptimizer
from .yellowfin import YFOptimizer

KINDS: list[type[Optimizer]] = [
    GradientDescentOptimizer, MomentumOptimizer, NesterovOptimizer, AdagradOptimizer,
    RMSPropOptimizer, AdamOptimizer, LazyAdamOptimizer, AdamaxOptimizer, AdamWOptimizer,
    StableAdamWOptimizer, AdafactorOptimizer, MuonOptimizer, YFOptimizer,
]  # fmt: skip
OPTIMIZERS = {"SGD": KINDS[0]} | {kind.__name__.removesuffix("Optimizer"): kind for kind in KINDS}
OPTIMIZERS["YellowFin"] = YFOptimizer


def get_optimizer(name: str, learning_rate: Schedule, **options: Any) -> Optimizer:
    """Returns a new optimizer of the class that `name` stands for.

    - `name`: such as "adam" or "RMSProp", in any letter case.
    - `learning_rate`, `options`: the arguments of its constructor, such as `clip=`.

    ```python
    optimizer = mg.train.get_optimizer("momentum", 0.1, momentum=0.5)
    assert type(optimizer) is mg.train.MomentumOptimizer and optimizer.momentum == 0.5
    ```
    """
    wanted = str(name).lower().replace("_", "").removesuffix("optimizer")
    for known, optimizer in OPTIMIZERS.items():
        if known.lower() == wanted:
            return optimizer(learning_rate, **options)
    raise ValueError(f"there is no optimizer named {name!r}. Choose from {', '.join(OPTIMIZERS)}.")
