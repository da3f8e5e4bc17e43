import numpy as np
import pytest

import minigrad as mg
from minigrad.clipping import GlobalNorm, PerTensorNorm, Value, chain
from tests.helpers import as_slices, assert_close, assert_same, dense, f16, f32, f64

CLIPPERS = [GlobalNorm, PerTensorNorm, Value]
CLIPPERS += [pytest.param(lambda c: chain(Value(c), GlobalNorm(c)), id="chain")]


def pairs_of(*gradients):
    return [(g, mg.Variable(0.0 if g is None else np.zeros_like(dense(g)))) for g in gradients]


@pytest.mark.parametrize("form", [mg.constant, np.asarray, as_slices])
@pytest.mark.parametrize(
    ("clipper", "expected"),
    [
        (GlobalNorm(6.5), [1.5, 2, -6]),
        (PerTensorNorm(6.5), [3, 4, -6.5]),
        (Value(3.5), [3, 3.5, -3.5]),
        (chain(Value(3), GlobalNorm(3**0.5)), [1, 1, -1]),
        (chain(GlobalNorm(6.5), Value(3)), [1.5, 2, -3]),
        (chain(chain(GlobalNorm(6.5)), chain(Value(3))), [1.5, 2, -3]),
        (chain(), [3, 4, -12]),
        (GlobalNorm(None), [3, 4, -12]),
    ],
)
def test_result_and_report(form, clipper, expected):
    (a, _), (b, _) = clipper(pairs_of(form(f32([3, 4])), form(f32([-12]))))
    assert_close(np.concatenate([dense(a), dense(b)]), expected)
    assert clipper.report.raw_norm == pytest.approx(13)
    assert clipper.report.clipped_norm == pytest.approx(np.linalg.norm(expected))
    assert clipper.report.clipped == (expected != [3, 4, -12])


@pytest.mark.parametrize("kind", [GlobalNorm, PerTensorNorm, Value])
def test_the_report_holds_the_threshold(kind):
    clipper = kind(2)
    clipper(pairs_of(f32([1])))
    assert clipper.report.threshold == 2


@pytest.mark.parametrize("kind", CLIPPERS)
class TestEveryClipper:
    def test_gives_a_new_list_of_the_same_variables(self, kind):
        pairs = pairs_of(f32([5]), None, as_slices(f64([5])), f16([5]))
        before = list(pairs)
        for given in (pairs, zip(*zip(*pairs))):
            result = kind(1)(given)
            assert isinstance(result, list) and result is not pairs
            assert [v for _, v in result] == [v for _, v in pairs]
            assert result[1][0] is None and isinstance(result[2][0], mg.IndexedSlices)
            assert [dense(result[i][0]).dtype for i in (0, 2, 3)] == ["f4", "f8", "f2"]
        assert all(a is b for a, b in zip(pairs, before, strict=True))

    @pytest.mark.parametrize("gradients", [[], [None], [f32([])], [f32([0, 0])]])
    def test_nothing_to_clip(self, kind, gradients):
        clipper = kind(1)
        clipper(pairs_of(f32([5])))
        assert len(clipper(pairs_of(*gradients))) == len(gradients)
        report = clipper.report
        assert (report.raw_norm, report.clipped_norm, report.clipped) == (0, 0, False)

    def test_thresholds(self, kind):
        assert_same(kind(np.inf)(pairs_of(f32([3, 4])))[0][0], f32([3, 4]))
        for bad in (0, -1, np.nan):
            with pytest.raises(ValueError, match=str(bad)):
                kind(bad)

    def test_exactly_at_the_threshold_is_not_clipped(self, kind):
        clipper = kind(5)
        clipper(pairs_of(f32([0, 5])))
        assert not clipper.report.clipped

    def test_a_small_clip_beside_a_large_norm_is_still_reported(self, kind):
        clipper = kind(1)
        clipper(pairs_of(f64([1 + 1e-15]), *[f64([1])] * 1000))
        assert clipper.report.clipped

    @pytest.mark.parametrize("row", [f32([3e20, 4e20]), f16([48000, 64000]), f32([2.4e38, 3.2e38])])
    def test_the_report_survives_overflow(self, kind, row):
        clipper = kind(1)
        clipper(pairs_of(row))
        assert clipper.report.raw_norm == pytest.approx(np.linalg.norm(f64(row)))

    @pytest.mark.parametrize("bad", [np.inf, np.nan])
    def test_the_report_does_not_hide_a_bad_entry(self, kind, bad):
        clipper = kind(1)
        clipper(pairs_of(f32([bad, 1])))
        assert_close(clipper.report.raw_norm, bad)

    def test_repeated_rows_are_summed_first(self, kind):
        assert_close(kind(1)(pairs_of(mg.IndexedSlices([0.6, 0.6], [0, 0], (1,))))[0][0], [1])

    def test_a_variable_listed_twice_is_limited_as_a_whole(self, kind):
        v = mg.Variable([0.0])
        result = kind(1)([(f32([0.6]), v), (f32([0.6]), v)])
        assert_close(sum(dense(g) for g, _ in result if g is not None), [1])

    def test_pairs_the_wrong_way_round(self, kind):
        with pytest.raises(TypeError, match=r"\(gradient, variable\)"):
            kind(1)([(mg.Variable([1.0]), mg.constant([1.0]))])

    def test_bare_gradients_are_not_unpacked_as_pairs(self, kind):
        with pytest.raises(TypeError, match=r"\(gradient, variable\)"):
            kind(1)([mg.constant([1.0, 2.0])])


def test_measuring_alone_leaves_even_a_bad_gradient_as_it_is():
    assert_same(GlobalNorm(None)(pairs_of(f32([np.inf, 1])))[0][0], f32([np.inf, 1]))


def test_each_link_of_a_chain_reports_its_own_part():
    first, second = GlobalNorm(2), GlobalNorm(1)
    chain(first, second)(pairs_of(f32([8])))
    assert (first.report.raw_norm, second.report.raw_norm) == (8, 2)


def test_a_chain_takes_clippers():
    with pytest.raises(TypeError, match="(?i)clipper"):
        chain(1.0)


def test_a_plain_function_can_be_a_link():
    clipper = chain(lambda pairs: [(g / 2, v) for g, v in pairs], Value(3))
    assert_close(clipper(pairs_of(f32([4, 8])))[0][0], [2, 3])


def test_proposing_changes_nothing_until_the_commit():
    link = GlobalNorm(1)
    clipper = chain(link)
    proposal = clipper.propose(pairs_of(mg.constant([5.0])))
    assert clipper.report is None and link.report is None
    clipper.commit(proposal)
    assert clipper.report.raw_norm == link.report.raw_norm == 5


@pytest.mark.parametrize(("factor", "clipped"), [(0.5, True), (1, False)])
def test_a_plain_function_is_reported_and_a_chain_keeps_the_last_threshold(factor, clipped):
    clipper = chain(Value(9), Value(8), Value(7), lambda pairs: [(g * factor, v) for g, v in pairs])
    clipper(pairs_of(f32([4])))
    assert clipper.report == (4, 4 * factor, 7, clipped)
    assert clipper.clippers[-1].report == (4, 4 * factor, None, clipped)


def test_a_nan_that_passes_through_is_not_a_clip():
    clipper = Value(1)
    clipper(pairs_of(f32([np.nan, 0.5])))
    assert clipper.report.clipped is False


def test_plain_numbers_take_their_variables_dtype():
    assert_same(Value(1)([([0.1], mg.Variable(f64([0])))])[0][0], f64([0.1]))


def test_a_variable_may_be_a_gradient_and_a_label_may_stand_for_its_variable():
    (a, _), (b, label) = Value(1)([(mg.Variable(5.0), mg.Variable(0.0)), (-5.0, "label")])
    assert (float(a), float(b), label) == (1, -1, "label")


def test_parts_whose_sum_overflows_show_in_the_report_without_a_warning():
    clipper, w = GlobalNorm(1), mg.Variable([0.0])
    for pairs in ([([3e38], w)] * 2, [(mg.IndexedSlices([3e38] * 2, [0, 0], (1,)), w)]):
        clipper(pairs)
        assert clipper.report.raw_norm == np.inf
