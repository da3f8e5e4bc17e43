"""The protocol that every clipper follows, and `chain`, which joins clippers."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import NamedTuple

from ..core.has_settings import HasSettings, fixed
from ..core.state import all_or_nothing, checked, find_state
from ..core.tensor import setting
from ..core.variable import Variable, Write
from .inputs import Pair, as_pairs
from .measured import norm_of


class Report(NamedTuple):
    """What one call of a clipper did.

    - `raw_norm`, `clipped_norm`: the global norm before and after. If the optimizer skipped or
      refused the step, they are that step's own norm, and 0.
    - `threshold`: the limit that applied, or None if there is no single one.
    - `clipped`: whether anything was cut down.
    """

    raw_norm: float
    clipped_norm: float
    threshold: float | None
    clipped: bool


class Proposal(NamedTuple):
    """What a clipper would do. Nothing has changed until it is committed.

    - `pairs`: the clipped `(gradient, variable)` pairs.
    - `report`: the `Report` of this call.
    - `writes`: a `Write` for each `State` that would change.
    - `parts`: `(clipper, proposal)` for each clipper inside this one.
    """

    pairs: list[Pair]
    report: Report
    writes: Sequence[Write] = ()
    parts: Sequence[tuple["Clipper", "Proposal"]] = ()


called_in_step: ContextVar[list[tuple["Clipper", Proposal]] | None]
called_in_step = ContextVar("called_in_step", default=None)


class Clipper(HasSettings):
    """Turns `(gradient, variable)` pairs into new ones: `pairs = clipper(pairs)`.

    A subclass writes `propose`, which must change nothing. That lets an optimizer drop a bad
    step and leave no trace of it. Its memory goes in `State` attributes, which checkpoints find.

    ```python
    class Halve(mg.clipping.Clipper):
        def propose(self, pairs):
            size = float(mg.global_norm(g for g, _ in pairs))
            halves = [(None if g is None else g / 2, w) for g, w in pairs]
            return mg.clipping.Proposal(halves, mg.clipping.Report(size, size / 2, None, True))

    [(g, _)] = Halve()([(6.0, mg.Variable(0.0))])
    assert float(g) == 3
    ```
    """

    report: Report | None = None  # of the last call
    _written: frozenset[Variable] = frozenset()  # the state that steps have changed, for Saver
    _called: frozenset["Clipper"] = frozenset()  # the clippers that its `propose` has called
    _parts: Sequence["Clipper"] = ()

    def __call__(self, pairs: Iterable[Pair]) -> list[Pair]:
        """Returns the clipped `pairs`, and sets `report`."""
        proposal = self.propose(as_pairs(pairs))
        check_proposal(proposal, set())
        if (parts := called_in_step.get()) is None:
            all_or_nothing([lambda: self.commit(proposal)])
        else:  # as by `clip=lambda pairs: clipper(pairs)`: its state waits for the step
            parts.append((self, proposal))
            self.report = proposal.report
        return proposal.pairs

    def propose(self, pairs: list[Pair]) -> Proposal:
        """Returns a `Proposal` for `pairs`: the clipped pairs, the report and the next state."""
        raise NotImplementedError(f"{type(self).__name__} must define propose(pairs).")

    def commit(self, proposal: Proposal) -> None:
        """Make the state and report of `proposal` this clipper's own. Safe to repeat."""
        for clipper, part in reversed(proposal.parts):  # one that ran twice reports the first
            clipper.commit(part)
        for write in proposal.writes:
            checked(write).commit()
        self.report = proposal.report

    def _note_refusal(self, pairs: list[Pair]) -> None:
        """These gradients never got here. A log must not show the step before in their place."""
        threshold = self.report.threshold if self.report else None
        self.report = Report(norm_of(pairs), 0.0, threshold, False)
        for clipper, share in self._shares(pairs):
            clipper._note_refusal(share)

    def _shares(self, pairs: list[Pair]) -> list[tuple["Clipper", list[Pair]]]:
        return [(clipper, pairs) for clipper in [*self._parts, *self._called]]

    @property
    def variables(self) -> list[Variable]:
        """The clipper's state: every `State` in its attributes, however deep."""
        return find_state([self])


ClipperLike = Clipper | Callable[[list[Pair]], Iterable[Pair]]


LISTED_TWICE = "a clipper that keeps state is listed twice. Make one for each place."


def propose_in_step(clipper: Clipper, pairs: list[Pair], written: set[Variable]) -> Proposal:
    """A checked proposal, which includes those of any clippers that it called."""
    called: list[tuple[Clipper, Proposal]] = []
    with setting(called_in_step, called):
        proposal, others = clipper.propose(pairs), set(written)
    if called:
        proposal = proposal._replace(parts=[*proposal.parts, *called])
        clipper._called = frozenset(each for each, _ in called)
    check_proposal(proposal, written)
    if written:
        clipper._written |= written - others
    return proposal


def check_proposal(proposal: Proposal, written: set[Variable]) -> None:
    """Raise now, while nothing has changed, if committing would. Adds its state to `written`."""
    if not isinstance(proposal, Proposal):
        raise TypeError(f"propose must return a mg.clipping.Proposal, not {proposal!r:.60}.")
    for _, part in proposal.parts:
        check_proposal(part, written)
    own = {checked(write).variable for write in proposal.writes}
    if own & written:  # both proposals started from the old state, so one would be lost
        raise ValueError(LISTED_TWICE)
    written |= own


class _Function(Clipper):
    """Lets a plain function from pairs to pairs stand in for a clipper."""

    def __init__(self, function: Callable[[list[Pair]], Iterable[Pair]]) -> None:
        self.function = function

    def propose(self, pairs: list[Pair]) -> Proposal:
        result = as_pairs(self.function(list(pairs)))
        before, after = norm_of(pairs), norm_of(result)
        return Proposal(result, Report(before, after, None, after < before))


def as_clipper(clip: ClipperLike) -> Clipper:
    if isinstance(clip, Clipper):
        return clip
    if not callable(clip) or isinstance(clip, type):
        raise TypeError(f"expected a clipper, such as mg.clipping.GlobalNorm(1.0), not {clip!r}.")
    return _Function(clip)


class Composite(Clipper, checks={"clippers": fixed}):
    """A clipper made of others, whose state is theirs."""

    def __init__(self, clippers: Iterable[ClipperLike]) -> None:
        self.clippers = self._parts = [as_clipper(clipper) for clipper in clippers]
        check_listed_once(self.clippers)

    @property
    def variables(self) -> list[Variable]:
        return [variable for clipper in self.clippers for variable in clipper.variables]


def check_listed_once(clippers: Iterable[Clipper]) -> None:
    """What `check_proposal` would find at the first step, found when they are put together."""
    state = [variable for clipper in clippers for variable in clipper.variables]
    if len(set(state)) < len(state):
        raise ValueError(LISTED_TWICE)


class _Chain(Composite):
    def propose(self, pairs: list[Pair]) -> Proposal:
        parts = []
        for clipper in self.clippers:
            proposal = clipper.propose(pairs)
            parts.append((clipper, proposal))
            pairs = proposal.pairs
        reports = [proposal.report for _, proposal in parts]
        if not reports:
            return Proposal(list(pairs), Report(norm_of(pairs), norm_of(pairs), None, False))
        thresholds = [None] + [r.threshold for r in reports if r.threshold is not None]
        clipped = any(r.clipped for r in reports)
        report = Report(reports[0].raw_norm, reports[-1].clipped_norm, thresholds[-1], clipped)
        return Proposal(pairs, report, parts=parts)


def chain(*clippers: ClipperLike) -> Clipper:
    """Run several clippers in order.

    - `clippers`: clippers, or functions from pairs to pairs.

    Returns one clipper. Its report has the norm before the first and after the last, and the last
    threshold.

    ```python
    clip = mg.clipping.chain(mg.clipping.Value(4.0), mg.clipping.GlobalNorm(2.5))
    [(g, _)] = clip([([3.0, 90.0], mg.Variable([0.0, 0.0]))])
    assert g.numpy().tolist() == [1.5, 2]
    ```
    """
    return _Chain(clippers)
