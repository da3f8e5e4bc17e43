"""Every intended difference from a peer: what the peer does, and why minigrad does not."""

from enum import Enum


class Difference(Enum):
    TIE = (
        "TensorFlow's `maximum` and `minimum` give a tie's whole gradient to the first argument.",
        "Half each does not depend on the order, and matches `reduce_max`.",
    )
    CLIP_EPSILON = (
        "PyTorch's `clip_grad_norm_` divides by the norm plus 1e-6.",
        "Without it, a gradient under the threshold is unchanged, however small both are.",
    )
    RENORM_EPSILON = (
        "PyTorch's `renorm` and Keras's `MaxNorm` divide by the norm plus 1e-7: PyTorch only "
        "above the limit, Keras always.",
        "A clipped norm should equal the limit, and a smaller one should not move.",
    )
    TABLE_REWRITTEN = (
        "PyTorch's `embedding(max_norm=)` applies `renorm` to the table's own rows.",
        "A lookup should not change a variable. minigrad clips the copies, as TensorFlow does.",
    )
    REPEATED_ROWS = (
        "TensorFlow's clip functions treat each listing of a sparse row as a row of its own.",
        "The update uses their sum, so the sum is what must be measured and clipped.",
    )
    ADAM_EPSILON = (
        "PyTorch's `Adam` and `AdamW` add ε after the bias correction, which equals minigrad's "
        "step with ε√(1 − β₂ᵗ).",
        "minigrad follows TensorFlow, as PyTorch's own `SparseAdam` does.",
    )
    ADAM_COUNT = (
        "PyTorch's `Adam` counts steps for each variable. minigrad counts them for the optimizer, "
        "so a variable that joins after 1,000 steps first moves 2.5 times the rate.",
        "minigrad follows TensorFlow: one count serves the schedule and the correction.",
    )
    ADAMAX_EPSILON = (
        "PyTorch's `Adamax` adds ε to the gradient's size inside the maximum.",
        "minigrad follows TensorFlow, which adds it to the divisor.",
    )
    ADAGRAD_START = (
        "PyTorch's `Adagrad` starts its sum from 0, and adds 1e-10 to the root.",
        "minigrad follows TensorFlow 1: from 0.1, which needs no ε.",
    )
    RMSPROP_START = (
        "PyTorch's `RMSprop` starts its average from 0, and adds ε outside the root.",
        "minigrad follows TensorFlow 1: from 1, so that the first steps are cautious.",
    )
    EVERY_ROW = (
        "Given a sparse gradient, PyTorch's `SGD` with momentum takes the dense step.",
        "minigrad moves only the listed rows, so a step's cost does not grow with the table.",
    )
    KERAS_LISTINGS = (
        "Keras's `AdamW` and `Adamax` take the square or size of each listing of a sparse row, "
        "and sum afterwards. Both move every row.",
        "A step should depend on the gradient, and not on how its rows are listed.",
    )
    MUON_DEBIASED = (
        "With Nesterov's rule, Optax's `muon` corrects the average and the gradient for their "
        "start from zero, each by its own factor.",
        "minigrad follows Muon's authors and PyTorch, which do not.",
    )

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")

    @property
    def row(self) -> list[str]:
        return [self.label, *self.value]
