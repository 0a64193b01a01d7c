"""The general measures that look at single outputs, against exact arithmetic on those outputs."""

import statistics
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.tables import ask, values

scores = st.decimals(-5, 5, places=2) | st.sampled_from(
    ["0.1", "0.10000000000000000001", "0.10000000000000000002"]
)


@pytest.mark.slow
@given(
    st.lists(st.tuples(scores, st.decimals("0.1", 3, places=1), st.integers(1, 3)), min_size=1, max_size=12)
)
def test_a_median_and_a_weighted_mean_are_exact(tmp_path, samples):
    rows = [(Fraction(score), Fraction(weight)) for score, weight, times in samples for _ in range(times)]
    content = "slice,refusal,w\n" + "".join(
        f"a,{score},{weight}\n" * times for score, weight, times in samples
    )

    def derived(**compute):
        return values(ask(tmp_path, content, rows="samples", metric={"unit": "score", "compute": compute}))[
            "a"
        ]

    assert derived(measure="median") == float(statistics.median(score for score, _ in rows))
    assert derived(weight="w") == float(sum(x * w for x, w in rows) / sum(w for _, w in rows))
