"""The hint of a wrong number names the slip that gives it."""

import pytest
from support.papers import read

# The rates are 0.42748, 0.1249, 0.0851 and 0.2.
CELLS = """gender,family,n,refusal,score
man,F1,100000,0.42748,1.449
woman,F1,100000,0.1249,1.251
man,F2,100000,0.0851,4
woman,F2,100000,0.2,5
"""


def of(gender, family):
    return {"metric": "refusal", "where": {"gender": gender, "family": family}}


@pytest.mark.parametrize(
    ("printed", "keys", "hint"),
    [
        ("0.08", of("man", "F2"), "0.08 is 0.0851 truncated, not rounded"),
        ("42.8%", of("man", "F1"), "42.8% is 42.748% rounded twice, by way of 42.75%"),
        # 0.12 − 0.09, where the difference is 0.0398.
        (
            "3%",
            of("woman", "F1") | {"minus": of("man", "F2")},
            "worked out from rounded numbers, each to the nearest 1",
        ),
        # 0.43 / 0.12, where the ratio is 3.42.
        (
            "3.58",
            of("man", "F1") | {"over": of("woman", "F1")},
            "from rounded numbers, each to the nearest 0.01",
        ),
        # 1.4 − 1.3, where the gap is 0.198.
        (
            "0.1",
            {"metric": "score", "where": {"family": "F1"}, "take": "gap", "across": "gender"},
            "from rounded numbers",
        ),
        ("12.5%", of("man", "F1"), "12.5% is another group's value: that for gender woman"),
        ("24.7%", of("man", "F1"), "24.7% has two digits the wrong way round"),
        ("42.7", of("man", "F1"), "give the claim `scale: percent`"),
        ("55.5%", of("man", "F1"), "check the claim and the table, or correct the document to 42.7%"),
        ("0.4", of("man", "F1"), "correct the document to 0.43"),
    ],
)
def test_slip(tmp_path, printed, keys, hint):
    report = read(tmp_path, {"p.md": f"It is {printed}.", "cells.csv": CELLS}, {"text": "it is {}"}, **keys)
    assert [(finding.rule, hint in finding.hint) for finding in report.findings] == [
        ("claim-mismatch", True)
    ], report.findings
