import pytest
from hypothesis import given, settings
from support.fuzz import (
    cards,
    check_card,
    check_document,
    check_formula,
    check_table,
    documents,
    formulas,
    tables,
)


@pytest.mark.slow
@settings(max_examples=60)
@given(cards())
def test_a_damaged_card_gives_a_report(case):
    check_card(case)


@pytest.mark.slow
@settings(max_examples=120)
@given(tables())
def test_a_damaged_table_gives_a_report(case):
    check_table(case)


@pytest.mark.slow
@settings(max_examples=80)
@given(formulas())
def test_any_formula_gives_a_report(case):
    check_formula(case)


@pytest.mark.slow
@settings(max_examples=30)
@given(documents())
def test_a_damaged_document_gives_a_report(case):
    check_document(case)
