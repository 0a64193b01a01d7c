"""The measure `regression`, as statsmodels fits it."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from fairness_card.card.labels import Spellings, fold
from fairness_card.card.stated import FITTED
from fairness_card.card.views import Compute
from fairness_card.findings.wording import clip, listing, suggest
from fairness_card.measures.measure import Fault, Measure, Reads, level_of, named
from fairness_card.measures.table import Selected
from fairness_card.measures.value import IllPosedError, UndefinedError, Value
from fairness_card.tables.arrays import group
from fairness_card.tables.cells import Floats

_OF_A_TERM = ("coefficient", "se", "statistic", "p", "low", "high")
_OF_THE_FIT = ("r2", "p", "aic")
_MOST_TERMS, _MOST_ENTRIES = 500, 20_000_000
_INTERCEPT = "intercept"


def _numbers(compute: Compute) -> tuple[str, ...]:
    plain = (name for name in compute.predictors if name not in compute.reference)
    return (compute.column, *plain, *named(compute.offset))


def _design_matrix(rows: Selected, compute: Compute) -> dict[str, Floats]:
    """A column for each term. A predictor of labels has one for each label but its reference."""
    n, terms = rows.table.cells.n[rows.index], {_INTERCEPT: np.ones(rows.outputs())}
    for name in compute.predictors:
        if name not in compute.reference:
            terms[name] = rows.values(name)
            continue
        labels = rows.table.cells.labels[name]
        codes = np.repeat(labels.codes[rows.index], n)
        found = {labels.names[code]: code for code in np.unique(codes).tolist()}
        if found.pop(rows.table.find_label(name, compute.reference[name]) or "", None) is None:
            raise UndefinedError(f"no output has the reference, {name} {clip(compute.reference[name])}")
        _check_size(len(terms) + len(found), len(codes))
        terms |= {f"{name}={label}": (codes == found[label]).astype(np.float64) for label in sorted(found)}
    _check_size(len(terms), rows.outputs())
    return terms


def _check_size(terms: int, outputs: int) -> None:
    if terms > _MOST_TERMS or terms * outputs > _MOST_ENTRIES:
        message = f"a regression has at most {_MOST_TERMS} terms, and {_MOST_ENTRIES:,} terms times outputs"
        raise IllPosedError(message, "use fewer predictors, or fewer labels in them")


def _fit(rows: Selected, compute: Compute) -> tuple[list[str], Any]:
    rows = rows.complete(*_numbers(compute)).labelled(*compute.reference, *compute.cluster)
    terms, outcome = _design_matrix(rows, compute), rows.values(compute.column)
    matrix = np.column_stack(list(terms.values()))
    if len(outcome) <= len(terms) or np.linalg.matrix_rank(matrix) < len(terms):
        raise UndefinedError(
            "its terms cannot be told apart: there are too few outputs, or one follows from others"
        )
    if compute.model != "ols" and (outcome.min() < 0 or (compute.model == "logit" and outcome.max() > 1)):
        message = f"{compute.column} has values that the model {compute.model} cannot explain"
        raise IllPosedError(message, "give 0 or 1 for logit, and counts for poisson and negative-binomial")
    errors: dict[str, Any] = {}
    if compute.cluster:
        clusters, first = group(
            [rows.table.cells.labels[c].codes[rows.index] for c in compute.cluster], len(rows)
        )
        if len(first) < 2:
            raise UndefinedError("clustered errors need two clusters")
        errors = {
            "cov_type": "cluster",
            "cov_kwds": {"groups": np.repeat(clusters, rows.table.cells.n[rows.index])},
        }
    offset = rows.values(compute.offset) if compute.offset else None
    try:
        return list(terms), _fitted(compute.model, outcome, matrix, offset, errors)
    except (np.linalg.LinAlgError, ValueError) as error:
        raise UndefinedError("the fit does not converge") from error


def _fitted(
    model: str, outcome: Floats, matrix: Floats, offset: Floats | None, errors: dict[str, Any]
) -> Any:
    # statsmodels takes a while to import.
    from statsmodels.discrete.discrete_model import Logit, NegativeBinomial, Poisson
    from statsmodels.regression.linear_model import OLS
    from statsmodels.tools.sm_exceptions import PerfectSeparationWarning

    if model == "ols":
        return OLS(outcome if offset is None else outcome - offset, matrix).fit(**errors)
    with warnings.catch_warnings(action="ignore", record=True) as caught:
        warnings.simplefilter("always", PerfectSeparationWarning)
        kind = {"logit": Logit, "poisson": Poisson, "negative-binomial": NegativeBinomial}[model]
        unfitted, start = kind(outcome, matrix, offset=offset), dict[str, Any]()
        if kind is NegativeBinomial:  # its own method stops short of the maximum, and Newton's needs a start
            start = {
                "start_params": unfitted.fit(disp=False, maxiter=500).params,
                "callback": _require_dispersion,
            }
        result = unfitted.fit(method="newton", disp=False, **start, **errors)
    if caught or not (result.mle_retvals["converged"] and np.isfinite(result.params).all()):
        raise UndefinedError("the fit does not converge")
    return result


def _require_dispersion(parameters: Floats) -> None:
    """Stops a negative binomial fit whose alpha has fallen to zero, since the next step might never end."""
    if not parameters[-1] > 0:
        raise UndefinedError("the fit does not converge, as the counts vary no more than Poisson's")


def _value(rows: Selected, compute: Compute) -> Value:
    with warnings.catch_warnings(action="ignore"):  # what it warns of gives NaN, and so no value
        terms, result = rows.once(compute, _fit)
        if compute.term is None:
            names = (
                {"r2": "rsquared", "p": "f_pvalue"}
                if compute.model == "ols"
                else {"r2": "prsquared", "p": "llr_pvalue"}
            )
            found = getattr(result, names.get(str(compute.report), "aic"))
        else:
            low, high = result.conf_int(1 - level_of(compute)).T
            columns = (result.params, result.bse, result.tvalues, result.pvalues, low, high)
            found = columns[_OF_A_TERM.index(str(compute.report))][
                _index_of(compute.term, terms, rows, compute)
            ]
    return Value.of_double(float(found), f"the regression's {compute.report}")


def _index_of(term: str, terms: list[str], rows: Selected, compute: Compute) -> int:
    column, equals, label = (part.strip() for part in term.partition("="))
    spellings = Spellings(terms)
    if found := spellings.find(term) or spellings.find(column + equals + label):
        return terms.index(found)
    is_label = column in compute.reference and rows.table.find_label(column, label)
    if is_label and fold(label) != fold(compute.reference[column]):
        raise UndefinedError(f"no output has the {column} {clip(label)}")
    raise IllPosedError(f"the regression has no term {clip(term)}", suggest(term, terms, "terms"))


def _fault(compute: Compute) -> Fault | None:
    if stray := next((name for name in compute.reference if name not in compute.predictors), None):
        return "reference", f"{clip(stray)} is no predictor", suggest(stray, compute.predictors, "predictors")
    columns = [compute.column, _INTERCEPT, *compute.predictors]
    if len(set(map(fold, columns))) < len(columns):
        return (
            "predictors",
            "a column stands twice in the regression",
            "name each once; the intercept is added",
        )
    return None


def _words(compute: Compute) -> str:
    predictors = (
        f"{name} (against {compute.reference[name]})" if name in compute.reference else name
        for name in compute.predictors
    )
    words = f"{compute.model} regression of {compute.column} on {', '.join(predictors)}"
    words += f", offset by {compute.offset}" if compute.offset else ""
    return words + (f", clustered by {listing(compute.cluster)}" if compute.cluster else "")


def _variants(compute: Compute) -> Iterator[tuple[str, Compute]]:
    if compute.cluster:
        yield "no cluster", compute.model_copy(update={"cluster": ()})
    for model in ("ols", "logit", "poisson", "negative-binomial"):
        yield f"model: {model}", compute.model_copy(update={"model": model})


MEASURES = {
    "regression": Measure(
        _value,
        lambda c: Reads(_numbers(c), (*c.reference, *c.cluster), _numbers(c)),
        _words,
        keys=("model", "predictors"),
        needs_samples=True,
        fault=_fault,
        reports=lambda c: _OF_THE_FIT if c.term is None else _OF_A_TERM,
        variants=_variants,
        precision=FITTED,
        hides_rate=True,
        no_interval="it comes from a regression, which reports a term's own limits as low and high",
    )
}
