"""A limit on attention's logits, kept by shrinking the weights that make them."""

import numpy as np

from ..core.arrays import Array, values_of
from ..core.settings import check_threshold
from ..core.tensor import TensorLike
from ..core.variable import Variable


def qk_clip(
    query: Variable, key: Variable, largest_logits: TensorLike, max_logit: float = 100.0
) -> Array:
    """Shrink the query and key weights of each head whose logits passed `max_logit`.

    Call it after the optimizer's step. It is from the Kimi Team (2025), "Kimi K2".

    - `query`: The weights that make the queries, of shape (inputs, heads * width), with no bias.
      Each head has one block of neighbouring columns.
    - `key`: The same for the keys. Heads may not share them.
    - `largest_logits`: Each head's largest logit in the step's forward pass.
    - `max_logit`: The limit.

    Returns the factor by which each head's logits have shrunk: 1 for a head that was left alone.

    ```python
    query, key = mg.Variable(np.ones((3, 4))), mg.Variable(np.ones((3, 4)))  # two heads
    factors = mg.train.qk_clip(query, key, [400.0, 30.0], max_logit=100)
    assert factors.tolist() == [0.25, 1.0]
    assert query.numpy()[0].tolist() == [0.5, 0.5, 1.0, 1.0]
    ```
    """
    largest = _one_for_each_head(largest_logits, query, key)
    too_large = largest > check_threshold(max_logit, "max_logit")
    factors = np.divide(max_logit, largest, out=np.ones(len(largest)), where=too_large)
    # A logit is a query times a key, so each of the two takes the square root.
    columns = np.repeat(np.sqrt(factors), query.shape[1] // len(factors))
    new_query, new_key = query.numpy() * columns, key.numpy() * columns
    query.assign(new_query)
    key.assign(new_key)
    return factors


def _one_for_each_head(largest_logits: TensorLike, query: Variable, key: Variable) -> Array:
    for name, weights in (("query", query), ("key", key)):
        if not (isinstance(weights, Variable) and weights.dtype.kind == "f"):
            raise TypeError(
                f"{name} must be the mg.Variable of floats that holds the {name} weights, "
                f"not {weights!r:.60}."
            )
    if query.ndim != 2 or key.ndim != 2 or query.shape[1] != key.shape[1]:
        raise ValueError(
            "query and key must be matrices with heads * width columns each, "
            f"not of shapes {query.shape} and {key.shape}."
        )
    largest = np.atleast_1d(values_of(largest_logits, np.float64))
    if largest.ndim != 1 or not largest.size or query.shape[1] % largest.size:
        raise ValueError(
            f"largest_logits needs one number for each head, but shape {largest.shape} does not "
            f"fit {query.shape[1]} columns. Take the maximum over every axis but the heads'."
        )
    if not np.isfinite(largest).all():
        raise ValueError(
            f"largest_logits is {largest.tolist()}, and no factor can repair that. Nothing was "
            "changed. Go back to a checkpoint, and clip from there."
        )
    return largest
