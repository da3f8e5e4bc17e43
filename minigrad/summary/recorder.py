"""The recorder: numbers, histograms and notes, by tag and step."""

import logging
import os
import time
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from ..clipping.clipper import ClipperLike, as_clipper, propose_in_step
from ..clipping.inputs import Pair, as_pairs
from ..clipping.measured import norm_of
from ..core.arrays import values_of
from ..core.settings import check_counter, count
from ..core.tensor import TensorLike
from ..core.variable import Variable
from ..names import unused_name
from . import files
from .records import Histogram, Record
from .statistics import Entries

Path = str | os.PathLike[str]
STATISTICS = ("sparsity", "mean", "rms", "stddev", "norm", "max", "min")


class Recorder:
    """Keeps summaries in memory, NaN and infinity included, until you export them.

    `recorder["loss"]` gives a tag's values, and `steps("loss")` their steps.

    - `global_step`: your step counter. A summary's step is the one you pass, or else this one's
      value, or else one more than its tag's last.

    ```python
    log = mg.summary.Recorder()
    for loss in (2.0, 0.5):
        log.scalar("loss", loss)
    assert log["loss"] == [2, 0.5] and log.steps("loss") == [0, 1]
    ```
    """

    def __init__(self, global_step: Variable | None = None) -> None:
        check_counter(global_step)
        self.global_step = global_step
        self.records: list[Record] = []
        self._by_tag: dict[str, list[Record]] = {}

    def scalar(self, tag: str, value: TensorLike, step: Any = None) -> None:
        """Record one number, `value`, under `tag` at `step`."""
        array = values_of(value)
        if array.size != 1 or array.dtype.kind not in "biuf":
            raise ValueError(
                f"'{tag}' needs one number, not {value!r:.60}. For a tensor, record its "
                "histogram, norm or mean."
            )
        self._add([(tag, float(array.item()))], step)

    def histogram(self, tag: str, tensor: TensorLike, step: Any = None, bins: int = 30) -> None:
        """Record a `Histogram` of `tensor`, in up to `bins` bins, under `tag` at `step`."""
        self._add([(tag, Entries(tensor).histogram(count(bins, "bins")))], step)

    def text(self, tag: str, line: str, step: Any = None) -> None:
        """Record a `line` of text, under `tag` at `step`."""
        self._add([(tag, str(line))], step)

    def sparsity(self, tag: str, tensor: TensorLike, step: Any = None) -> None:
        """Record the share of the entries of `tensor` that are zero, under `tag` at `step`."""
        self.scalar(tag, Entries(tensor).sparsity(), step)

    def mean(self, tag: str, tensor: TensorLike, step: Any = None) -> None:
        """Record the mean entry of `tensor`, under `tag` at `step`."""
        self.scalar(tag, Entries(tensor).mean(), step)

    def rms(self, tag: str, tensor: TensorLike, step: Any = None) -> None:
        """Record the root of the mean square of `tensor`, under `tag` at `step`."""
        self.scalar(tag, Entries(tensor).rms(), step)

    def stddev(self, tag: str, tensor: TensorLike, step: Any = None) -> None:
        """Record the population standard deviation of `tensor`, under `tag` at `step`."""
        self.scalar(tag, Entries(tensor).stddev(), step)

    def norm(self, tag: str, tensor: TensorLike, step: Any = None) -> None:
        """Record the Euclidean norm of `tensor`, under `tag` at `step`."""
        self.scalar(tag, Entries(tensor).norm(), step)

    def max(self, tag: str, tensor: TensorLike, step: Any = None) -> None:
        """Record the largest entry of `tensor`, under `tag` at `step`."""
        self.scalar(tag, Entries(tensor).max(), step)

    def min(self, tag: str, tensor: TensorLike, step: Any = None) -> None:
        """Record the smallest entry of `tensor`, under `tag` at `step`."""
        self.scalar(tag, Entries(tensor).min(), step)

    def statistics(self, tag: str, tensor: TensorLike, step: Any = None) -> None:
        """Record all seven statistics of `tensor` at `step`, as `tag` + "/mean" and so on."""
        values = Entries(tensor)
        self._add([(f"{tag}/{name}", getattr(values, name)()) for name in STATISTICS], step)

    def gradients(
        self, pairs: Iterable[Pair], step: Any = None, clip: ClipperLike | None = None
    ) -> None:
        """Record raw gradients. Call it before `apply_gradients`, which moves the weights.

        For each variable: `gradients/NAME/histogram`, `/norm`, and `/ratio` to the weights' norm,
        or a line of text if it has no gradient. For all: `global_norm/raw`.

        - `pairs`: `(gradient, variable)` for each variable.
        - `step`: as for any summary.
        - `clip`: a clipper, to record `global_norm/clipped` too. The clipper is not changed.
        """
        pairs = as_pairs(pairs)
        summaries: list[tuple[str, Any]] = [("global_norm/raw", norm_of(pairs))]
        if clip is not None:
            report = propose_in_step(as_clipper(clip), pairs, set()).report
            summaries.append(("global_norm/clipped", report.clipped_norm))
        names: dict[Variable, str] = {}
        taken: set[str] = set()
        last: dict[str, int] = {}
        for g, variable in pairs:
            if not isinstance(variable, Variable):
                raise TypeError(f"pairs are (gradient, variable), not (..., {variable!r:.60}).")
            if g is None and variable in names:
                continue  # listed twice, and its sum is recorded already
            name = names[variable] = unused_name(variable.name, taken, last)
            taken.add(name)
            summaries += _gradient_summaries(name, g, variable)
        self._add(summaries, step)

    @property
    def tags(self) -> list[str]:
        """Every tag, in the order of first use."""
        return list(self._by_tag)

    def __getitem__(self, tag: str) -> list[Any]:
        return [record.value for record in self._tagged(tag)]

    def __contains__(self, tag: str) -> bool:
        return tag in self._by_tag

    def steps(self, tag: str) -> list[int]:
        """Returns the steps at which `tag` was recorded."""
        return [record.step for record in self._tagged(tag)]

    def to_csv(self, path: Path) -> None:
        """Write a row for each record to `path`. A spreadsheet will run no tag as a formula."""
        files.write_csv(path, self.records)

    def to_jsonl(self, path: Path) -> None:
        """Write one line of strict JSON for each record to `path`."""
        files.write_jsonl(path, self.records)

    def to_tensorboard(self, folder: Path) -> None:
        """Add an event file with every record to `folder`. Needs the `tensorboard` package."""
        from .events import write_events

        write_events(folder, self.records)

    @classmethod
    def load(cls, path: Path, global_step: Variable | None = None) -> Self:
        """Returns a recorder that goes on from what `to_csv` or `to_jsonl` wrote at `path`.

        - `global_step`: your step counter, as for a new recorder.
        """
        recorder = cls(global_step)
        for record in files.read(path):
            recorder._keep(record)
        return recorder

    def _tagged(self, tag: str) -> list[Record]:
        if tag not in self._by_tag:
            raise KeyError(f"nothing is recorded as {tag!r}. The tags are {self.tags}.")
        return self._by_tag[tag]

    def _add(self, summaries: list[tuple[str, float | Histogram | str]], step: Any) -> None:
        for tag, _ in summaries:
            if not isinstance(tag, str) or not tag:
                raise TypeError(f"a summary starts with its tag, such as 'loss', not {tag!r:.60}.")
        if step is None:
            step = self.global_step
        if step is None:
            earlier = self._by_tag.get(summaries[0][0])
            step = earlier[-1].step + 1 if earlier else 0
        if np.asarray(step).dtype.kind not in "iuf" or np.ndim(step) or float(step) % 1 != 0:
            raise ValueError(f"step must be a whole number, not {step!r:.60}.")
        for tag, value in summaries:
            self._keep(Record(int(step), tag, value, time.time()))

    def _keep(self, record: Record) -> None:
        self.records.append(record)
        self._by_tag.setdefault(record.tag, []).append(record)


def _gradient_summaries(name: str, g: Any, variable: Variable) -> list[tuple[str, Any]]:
    if g is None:
        line = f"'{name}' has no gradient: the loss does not depend on it."
        logging.getLogger("minigrad.summary").info("%s", line)
        return [(f"gradients/{name}/missing", line)]
    values = Entries(g)
    size = values.norm()
    with np.errstate(all="ignore"):  # weights of zero make the ratio infinite, and we say so
        ratio = float(np.float64(size) / Entries(variable).norm()) if size else 0.0
    found = {"histogram": values.histogram(30), "norm": size, "ratio": ratio}
    return [(f"gradients/{name}/{what}", value) for what, value in found.items()]
