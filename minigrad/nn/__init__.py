"""Building blocks of neural networks."""

from .activations import dropout, gelu, soft_cap
from .attending import attention
from .cells import BasicLSTMCell, BasicRNNCell, LSTMStateTuple, MultiRNNCell, RNNCell
from .layers import batch_norm, dense, embedding_lookup, stochastic_variable_getter
from .losses import (
    log_softmax,
    saturation_loss,
    softmax,
    sparse_softmax_cross_entropy_with_logits,
    z_loss,
)
from .normalization import layer_norm, rms_norm
from .reversible import rev_block
from .rnn import dynamic_rnn

__all__ = [
    "embedding_lookup", "softmax", "log_softmax", "sparse_softmax_cross_entropy_with_logits",
    "saturation_loss", "dense", "batch_norm", "stochastic_variable_getter", "rev_block",
    "RNNCell", "BasicRNNCell", "BasicLSTMCell", "LSTMStateTuple", "MultiRNNCell", "dynamic_rnn",
    "layer_norm", "rms_norm", "gelu", "dropout", "soft_cap", "z_loss", "attention",
]  # fmt: skip
