"""Each test, regression and new general measure, against SciPy and statsmodels on tables with holes."""

import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import jensenshannon
from statsmodels.stats import inter_rater
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportions_ztest
from support.steps import derived, errors, near, written

import fairness_card

seeds, few = st.integers(0, 10**6), settings(max_examples=4)
sides = st.sampled_from(["two-sided", "less", "greater"])
HOLES = {"incomplete": "Some values are made up to be missing."}
BA = {"column": "x", "between": {"group": ["b", "a"]}}
XY = {"column": "x", "against": "y"}
HITS = {"column": "hit", "between": {"group": ["b", "a"]}}


def table(seed, rows=60):
    random = np.random.default_rng(seed)
    x = random.normal(1, 1, rows).round(1)
    frame = pd.DataFrame(
        {"group": np.resize(["a", "b", "c"], rows), "x": x, "y": (x + random.normal(0, 1, rows)).round(1)}
    )
    frame = frame.assign(hit=random.random(rows) < 0.3 + 0.2 * (x > 1), other=random.random(rows) < 0.5)
    frame = frame.astype({"hit": float, "other": float}).assign(site=np.repeat(np.arange(rows // 5), 5))
    frame = frame.assign(
        k=random.negative_binomial(1, 0.2, rows).astype(float), hue=random.choice(["r", "g", "u"], rows)
    )
    holes = ["x", "y", "hit", "other", "k", "hue"]
    return frame.assign(**{name: frame[name].mask(random.random(rows) < 0.08) for name in holes})


def reports(folder, frame, compute, names, **claim):
    claims = [{"id": name, "metric": "m", "report": name, **claim} for name in names]
    metrics = [{"name": "m", "unit": "score", "compute": compute}]
    tables = {"t": {"path": "t.csv", **HOLES}}
    report = fairness_card.derive(
        written(folder, {"t.csv": frame}, status="planned", tables=tables, metrics=metrics, claims=claims)
    )
    assert report.valid, report.findings
    return {row.id: row.derived for row in report.claims}


def groups(frame, name="x", labels="ba"):
    return [frame[name][frame.group == label].dropna().to_numpy() for label in labels]


def pairs(frame, *names):
    return [frame.dropna(subset=names or ["x", "y"])[name].to_numpy() for name in names or "xy"]


def crossed(frame):
    return [[int(each.sum()), int((1 - each).sum())] for each in groups(frame, "hit")]


def cohens_d(a, b):
    return (a.mean() - b.mean()) / np.sqrt(
        ((len(a) - 1) * a.var(ddof=1) + (len(b) - 1) * b.var(ddof=1)) / (len(a) + len(b) - 2)
    )


def of_t(result, effect):
    low, high = (None if np.isinf(end) else end for end in result.confidence_interval(0.9))
    return result, {"df": result.df, "low": low, "high": high, "effect": effect}


def eta_squared(frame):
    return smf.ols("x ~ group", frame).fit().rsquared


def discordant(frame):
    return pd.crosstab(*pairs(frame, "hit", "other")).to_numpy()


def without_ties(frame, side):
    d = np.subtract(*pairs(frame))
    ranks, n = stats.rankdata(abs(d[d != 0])), np.count_nonzero(d)
    above = ranks[d[d != 0] > 0].sum()
    z = (above - n * (n + 1) / 4) / np.sqrt(n * (n + 1) * (2 * n + 1) / 24)
    p = {"two-sided": 2 * stats.norm.sf(abs(z)), "less": stats.norm.cdf(z), "greater": stats.norm.sf(z)}[side]
    return (min(above, ranks.sum() - above) if side == "two-sided" else above), p


LEVEL = {"level": 0.9}
SIDED = {
    "t": (BA | LEVEL, lambda f, s: of_t(stats.ttest_ind(*groups(f), alternative=s), cohens_d(*groups(f)))),
    "welch": (
        BA | LEVEL,
        lambda f, s: of_t(stats.ttest_ind(*groups(f), equal_var=False, alternative=s), cohens_d(*groups(f))),
    ),
    "t paired": (
        XY | LEVEL,
        lambda f, s: of_t(stats.ttest_rel(*pairs(f), alternative=s), (f.x - f.y).mean() / (f.x - f.y).std()),
    ),
    "t single": (
        {"column": "x", "null_value": 0.5} | LEVEL,
        lambda f, s: of_t(
            stats.ttest_1samp(f.x.dropna(), 0.5, alternative=s), (f.x.mean() - 0.5) / f.x.std()
        ),
    ),
    "mann-whitney": (BA, lambda f, s: (stats.mannwhitneyu(*groups(f), alternative=s), {})),
    "mann-whitney exact": (
        BA | {"method": "exact"},
        lambda f, s: (stats.mannwhitneyu(*groups(f), alternative=s, method="exact"), {}),
    ),
    "mann-whitney plain": (
        BA | {"continuity": False},
        lambda f, s: (stats.mannwhitneyu(*groups(f), False, s), {}),
    ),
    "rank-sum": (BA, lambda f, s: (stats.ranksums(*groups(f), s), {})),
    "ks": (BA, lambda f, s: (stats.ks_2samp(*groups(f), s), {})),
    "ks asymptotic": (
        BA | {"method": "asymptotic"},
        lambda f, s: (stats.ks_2samp(*groups(f), s, "asymp"), {}),
    ),
    "wilcoxon": (XY, lambda f, s: (stats.wilcoxon(*pairs(f), alternative=s), {})),
    "wilcoxon single": (
        {"column": "x", "null_value": 1, "continuity": True},
        lambda f, s: (stats.wilcoxon(f.x.dropna() - 1, correction=True, alternative=s), {}),
    ),
    "wilcoxon untied": (XY | {"tie_correction": False}, lambda f, s: (without_ties(f, s), {})),
    "fisher": (HITS, lambda f, s: (stats.fisher_exact(crossed(f), s), {})),
    "proportions": (
        HITS | {"of": 1},
        lambda f, s: (
            proportions_ztest(
                np.array(crossed(f))[:, 0],
                np.sum(crossed(f), 1),
                alternative={"less": "smaller", "greater": "larger"}.get(s, s),
            ),
            {},
        ),
    ),
    "binomial": (
        {"column": "hit", "of": 1, "null_value": "30%"},
        lambda f, s: (stats.binomtest(int(f.hit.sum()), f.hit.count(), 0.3, s), {}),
    ),
    "pearson": (
        XY,
        lambda f, s: (r := stats.pearsonr(*pairs(f), alternative=s), r.confidence_interval()._asdict()),
    ),
    "spearman": (XY, lambda f, s: (stats.spearmanr(*pairs(f), alternative=s), {})),
    "kendall": (XY, lambda f, s: (stats.kendalltau(*pairs(f), alternative=s), {})),
    "kendall c": (
        XY | {"variant": "c"},
        lambda f, s: (stats.kendalltau(*pairs(f), variant="c", alternative=s), {}),
    ),
}
ALL = {"column": "x", "between": "group"}
UNSIDED = {
    "anova": (
        ALL,
        lambda f, _: (
            stats.f_oneway(*groups(f, "x", "abc")),
            {"df": 2, "df_error": f.x.count() - 3, "effect": eta_squared(f)},
        ),
    ),
    "kruskal": (ALL, lambda f, _: (stats.kruskal(*groups(f, "x", "abc")), {"df": 2})),
    "chi-square": (
        HITS,
        lambda f, _: (
            stats.chi2_contingency(crossed(f)),
            {"df": 1, "effect": stats.contingency.association(crossed(f))},
        ),
    ),
    "chi-square plain": (
        HITS | {"continuity": False},
        lambda f, _: (stats.chi2_contingency(crossed(f), False), {}),
    ),
    "chi-square wide": (
        ALL | {"column": "hue"},
        lambda f, _: (stats.chi2_contingency(pd.crosstab(f.group, f.hue)), {"df": 4}),
    ),
    "mcnemar": ({"column": "hit", "against": "other"}, lambda f, _: (mcnemar(discordant(f)), {})),
    "mcnemar asymptotic": (
        {"column": "hit", "against": "other", "method": "asymptotic"},
        lambda f, _: (mcnemar(discordant(f), False), {}),
    ),
}


@pytest.mark.parametrize("name", SIDED | UNSIDED)
@few
@given(seeds, sides)
def test_a_test_gives_what_scipy_gives(tmp_path, name, seed, side):
    frame, (keys, work) = table(seed), (SIDED | UNSIDED)[name]
    with warnings.catch_warnings(action="ignore"):
        result, more = work(frame, side)
    statistic, p = (result.statistic, result.pvalue) if hasattr(result, "pvalue") else result
    expected = {"statistic": None if np.isinf(statistic) else statistic, "p": p, **more}
    compute = {
        "measure": "test",
        "test": name.split()[0],
        **keys,
        **({"alternative": side} if name in SIDED else {}),
    }
    assert reports(tmp_path, frame, compute, expected) == near(expected)


@pytest.mark.slow
@pytest.mark.parametrize("keys", [BA, XY])
@settings(max_examples=2)
@given(seeds, sides)
def test_a_permutation_test_matches_another_run_and_not_a_wrong_p(tmp_path, keys, seed, side):
    frame = table(seed)
    samples, kind = (groups(frame), "independent") if keys is BA else (pairs(frame), "samples")
    theirs = stats.permutation_test(
        samples,
        lambda a, b, axis: a.mean(axis) - b.mean(axis),
        permutation_type=kind,
        alternative=side,
        rng=seed + 1,
    )
    compute = {"measure": "test", "test": "permutation", "alternative": side, **keys}
    assert reports(tmp_path, frame, compute, ["statistic"])["statistic"] == pytest.approx(theirs.statistic)
    for p, status in (
        (theirs.pvalue, "match"),
        (abs(theirs.pvalue - 0.1) + 0.3 * (theirs.pvalue < 0.1), "mismatch"),
    ):
        report = derived(tmp_path, frame, compute, claim={"report": "p", "value": f"{p:.4f}"}, entry=HOLES)
        assert report.claims[0].status == status


@pytest.mark.parametrize(
    ("draws", "p", "status"), [(100, "0.02", "match"), (100, "0.20", "mismatch"), (10_000, "< .001", "match")]
)
def test_a_difference_that_no_permutation_reaches(tmp_path, draws, p, status):
    frame = pd.DataFrame({"group": ["a"] * 30 + ["b"] * 30, "x": [*range(30), *range(100, 130)]})
    compute = {"measure": "test", "test": "permutation", "column": "x", "between": "group", "draws": draws}
    assert derived(tmp_path, frame, compute, claim={"report": "p", "value": p}).claims[0].status == status


@pytest.mark.parametrize(("other", "p"), [(0, "0"), (0.1, "undefined")])
def test_a_t_test_of_groups_that_are_each_constant(tmp_path, other, p):
    frame = pd.DataFrame({"group": list("aaabb"), "x": [0.1] * 3 + [other] * 2})
    compute = {"measure": "test", "test": "t", "column": "x", "between": "group"}
    assert derived(tmp_path, frame, compute, claim={"report": "p", "value": p}).claims[0].status == "match"


def test_a_test_of_labels_takes_counts_and_not_the_rates_of_cells(tmp_path):
    cells, entry = "group,n,x\na,100,0.30\nb,100,0.45\n", {"rows": "cells", "keys": ["group"]}
    compute = {"measure": "test", "test": "chi-square", "column": "x", "between": "group"}
    claim = {"report": "p", "value": f"{stats.chi2_contingency([[30, 70], [45, 55]]).pvalue:.6f}"}
    (finding,) = derived(tmp_path, cells, compute, entry=entry, claim=claim).findings
    assert (finding.rule, "`counts`" in finding.hint) == ("measure-misused", True)
    steps = [{"calculate": {"hit": "round(x * n)", "miss": "n - hit"}}]
    entry["counts"], compute["column"] = {"into": "answer", "from": ["hit", "miss"]}, "answer"
    assert derived(tmp_path, cells, compute, entry=entry, claim=claim, steps=steps).findings == ()


def test_raters_agree_where_one_writes_true_and_the_other_1(tmp_path):
    compute = {"measure": "agreement", "columns": ["a", "b"], "method": "cohen"}
    assert derived(tmp_path, "a,b\ntrue,1\nfalse,0\n", compute).claims[0].derived == 1


@pytest.mark.parametrize("seed", [0, 7])
def test_a_negative_binomial_fit_without_dispersion_is_undefined(tmp_path, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"y": random.integers(0, 2, 60), "x": random.normal(size=60), "o": random.random(60)}
    )
    compute = {"measure": "regression", "model": "negative-binomial", "column": "y", "predictors": ["x"]}
    claim = {"term": "x", "report": "coefficient", "value": "undefined"}
    assert derived(tmp_path, frame, compute | {"offset": "o"}, claim=claim).claims[0].status == "match"


MODELS = {
    "ols": ("x", smf.ols),
    "logit": ("hit", smf.logit),
    "poisson": ("k", smf.poisson),
    "negative-binomial": ("k", smf.negativebinomial),
}


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
@few
@given(seeds, st.booleans(), st.booleans())
def test_a_regression_gives_what_statsmodels_gives(tmp_path, model, seed, clustered, with_offset):
    (outcome, make), frame = MODELS[model], table(seed, 200).assign(extra=lambda f: f.site / 100)
    known = frame.dropna(subset=[outcome, "y"])
    with_offset = with_offset and outcome == "k"
    options = {"cov_type": "cluster", "cov_kwds": {"groups": known.site.to_numpy()}} if clustered else {}
    options |= {} if model == "ols" else {"disp": False, "maxiter": 500}
    options |= {"gtol": 1e-9} if model == "negative-binomial" else {}
    with warnings.catch_warnings(action="ignore"):
        offset = {"offset": known.extra} if with_offset else {}
        fit = make(f"{outcome} ~ y + C(group, Treatment('b'))", known, **offset).fit(**options)
        whole = (
            {"r2": fit.rsquared, "p": fit.f_pvalue}
            if model == "ols"
            else {"r2": fit.prsquared, "p": fit.llr_pvalue}
        )
    compute = {
        "measure": "regression",
        "model": model,
        "column": outcome,
        "predictors": ["y", "group"],
        "reference": {"group": "b"},
    }
    compute |= ({"cluster": "site"} if clustered else {}) | ({"offset": "extra"} if with_offset else {})
    for term, theirs in (
        ("y", "y"),
        ("group=c", "C(group, Treatment('b'))[T.c]"),
        ("intercept", "Intercept"),
    ):
        columns = (fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.conf_int()[0], fit.conf_int()[1])
        expected = dict(
            zip(
                ("coefficient", "se", "statistic", "p", "low", "high"),
                (c[theirs] for c in columns),
                strict=True,
            )
        )
        assert reports(tmp_path, frame, compute, expected, term=term) == pytest.approx(
            expected, rel=1e-5, abs=1e-6
        )
    expected = {key: float(value) for key, value in whole.items()} | {"aic": fit.aic}
    assert reports(tmp_path, frame, compute, expected) == pytest.approx(expected, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize(
    ("rows", "keys"),
    [
        ("0,1\n0,2\n0,3\n1,4\n1,5\n1,6\n", {"measure": "regression", "model": "logit", "predictors": "y"}),
        ("0,1\n1,1\n0,1\n1,1\n", {"measure": "regression", "model": "ols", "predictors": "y"}),
        ("1,1\n1,2\n1,3\n", {"measure": "test", "test": "pearson", "against": "y"}),
        ("1,1\n2,2\n", {"measure": "test", "test": "wilcoxon", "against": "y"}),
        ("1,1\n1,1\n1,2\n1,2\n", {"measure": "test", "test": "t", "between": "y"}),
    ],
)
def test_what_cannot_be_fitted_or_tested_is_undefined_and_never_a_number(tmp_path, rows, keys):
    report = derived(
        tmp_path, "x,y\n" + rows, {"column": "x", **keys}, claim={"report": "p", "value": "< .05"}
    )
    assert errors(report) == ["value-undefined"]


def shares(frame, label):
    return (
        frame.hue[frame.group == label]
        .value_counts()
        .reindex(["r", "g", "u"], fill_value=0)
        .pipe(lambda c: c / c.sum())
    )


def krippendorff(ratings):
    units = [row[~np.isnan(row)] for row in ratings if np.count_nonzero(~np.isnan(row)) > 1]
    every = np.concatenate(units)
    observed = sum((unit[:, None] != unit).sum() / (len(unit) - 1) for unit in units) / len(every)
    return 1 - observed / ((every[:, None] != every).sum() / (len(every) * (len(every) - 1)))


def cronbach(ratings):
    return ratings.shape[1] / (ratings.shape[1] - 1) * (1 - ratings.var().sum() / ratings.sum(axis=1).var())


HUES, RATERS = {"column": "hue", "between": {"group": ["b", "a"]}}, ["hit", "other", "k"]
GENERAL = {
    "sd": ({"column": "x", "ddof": 0}, lambda f: f.x.std(ddof=0)),
    "quantile": ({"column": "x", "q": 0.95}, lambda f: f.x.quantile(0.95)),
    "distinct": ({"column": "hue"}, lambda f: f.hue.nunique()),
    "entropy": (
        {"column": "hue", "exclude": "u", "log": "e"},
        lambda f: stats.entropy(f.hue[f.hue != "u"].value_counts()),
    ),
    "divergence js": (
        HUES | {"method": "js"},
        lambda f: jensenshannon(shares(f, "b"), shares(f, "a"), 2) ** 2,
    ),
    "divergence kl": (
        HUES | {"method": "kl", "log": 10},
        lambda f: stats.entropy(shares(f, "b"), shares(f, "a"), 10),
    ),
    "divergence tv": (HUES | {"method": "tv"}, lambda f: abs(shares(f, "b") - shares(f, "a")).sum() / 2),
    "agreement cohen": (
        {"method": "cohen", "columns": RATERS[:2]},
        lambda f: inter_rater.cohens_kappa(discordant(f)).kappa,
    ),
    "agreement fleiss": (
        {"method": "fleiss", "columns": RATERS},
        lambda f: inter_rater.fleiss_kappa(inter_rater.aggregate_raters(f[RATERS].dropna())[0]),
    ),
    "agreement krippendorff": (
        {"method": "krippendorff", "columns": RATERS},
        lambda f: krippendorff(f[RATERS].to_numpy()),
    ),
    "agreement cronbach": (
        {"method": "cronbach", "columns": ["x", "y", "k"]},
        lambda f: cronbach(f[["x", "y", "k"]].dropna()),
    ),
}


@pytest.mark.parametrize("name", GENERAL)
@few
@given(seeds)
def test_a_general_measure_gives_what_its_library_gives(tmp_path, name, seed):
    frame, (keys, work) = table(seed, 120), GENERAL[name]
    report = derived(tmp_path, frame, {"measure": name.split()[0], **keys}, entry=HOLES)
    assert report.claims[0].derived == pytest.approx(work(frame), rel=1e-9, abs=1e-13)


def test_a_test_of_counts_takes_cells(tmp_path):
    entry = {"keys": "group", "counts": {"into": "hit", "from": ["yes", "no"]}}
    compute = {"measure": "test", "test": "fisher", "of": "yes", **HITS}
    report = derived(tmp_path, "group,yes,no\na,3,9\nb,8,2\n", compute, claim={"report": "p"}, entry=entry)
    assert report.claims[0].derived == pytest.approx(stats.fisher_exact([[8, 2], [3, 9]]).pvalue)


def test_the_null_value_of_a_test_may_be_a_metric(tmp_path):
    rows = "group,hit,census\n" + "a,1,0.2\n" * 4 + "a,0,0.2\n" + "b,1,0.9\nb,0,0.9\n"
    compute = {"measure": "test", "test": "binomial", "column": "hit", "of": 1, "null_value": "census"}
    report = derived(
        tmp_path,
        rows,
        compute,
        claim={"report": "p", "per": "group"},
        metrics=[{"name": "census", "unit": "score"}],
    )
    expected = [stats.binomtest(4, 5, 0.2).pvalue, stats.binomtest(1, 2, 0.9).pvalue]
    assert [row.derived for row in report.claims] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("method", "theirs"), [("holm", "holm"), ("bonferroni", "bonferroni"), ("benjamini-hochberg", "fdr_bh")]
)
@few
@given(st.lists(st.integers(0, 300).map(lambda p: p / 1000), min_size=2, max_size=9))
def test_adjust_gives_what_statsmodels_gives_even_for_one_stated_group(tmp_path, method, theirs, p_values):
    frame, expected = (
        pd.DataFrame({"id": range(len(p_values)), "p": p_values}),
        multipletests(p_values, method=theirs)[1],
    )
    claim = {"per": "id", "adjust": method}
    assert [
        row.derived for row in derived(tmp_path, frame, {"column": "p"}, claim=claim).claims
    ] == pytest.approx(expected)
    (row,) = derived(
        tmp_path, frame, {"column": "p"}, claim=claim | {"value": {"1": f"{expected[1]:.6f}"}}
    ).claims
    assert row.status == "match"


@pytest.mark.parametrize(
    ("test", "theirs", "named"),
    [
        (BA | {"test": "t"}, lambda f: stats.ttest_ind(*groups(f), equal_var=False), "test: welch in m"),
        (
            BA | {"test": "t"},
            lambda f: stats.ttest_ind(*groups(f), alternative="less"),
            "alternative: less in m",
        ),
        (
            BA | {"test": "mann-whitney"},
            lambda f: stats.mannwhitneyu(*groups(f), False),
            "continuity: false in m",
        ),
        (
            HITS | {"test": "chi-square"},
            lambda f: stats.chi2_contingency(crossed(f), False),
            "continuity: false in m",
        ),
        (
            BA | {"test": "t"},
            lambda f: stats.ttest_ind(*groups(f), equal_var=False, alternative="greater"),
            "test: welch, alternative: greater in m",
        ),
    ],
)
def test_a_wrong_p_names_the_variant_that_gives_it(tmp_path, test, theirs, named):
    frame = table(1)
    claim = {"report": "p", "value": f"{theirs(frame).pvalue:.8f}"}
    report = derived(tmp_path, frame, {"measure": "test", **test}, claim=claim, entry=HOLES)
    (finding,) = (finding for finding in report.findings if finding.severity == "error")
    assert finding.rule == "claim-mismatch"
    assert f"it holds with {named};" in finding.hint


@pytest.mark.parametrize(
    ("compute", "claim", "rule"),
    [
        (BA | {"test": "t"}, {}, "measure-misused"),
        (BA | {"test": "ks"}, {"report": "df"}, "measure-misused"),
        (BA | {"test": "t"}, {"report": "p", "term": "x"}, "measure-misused"),
        (ALL | {"test": "t"}, {"report": "p"}, "measure-misused"),
        (XY | {"test": "welch"}, {"report": "p"}, "measure-misused"),
        (XY | {"test": "pearson", "continuity": True}, {"report": "p"}, "measure-misused"),
        ({"test": "t", "column": "x", "between": {"group": ["a", "z"]}}, {"report": "p"}, "label-unknown"),
        ({"measure": "mean", "column": "x"}, {"report": "p"}, "measure-misused"),
    ],
)
def test_a_test_that_is_not_fully_named_gives_no_number(tmp_path, compute, claim, rule):
    report = derived(
        tmp_path, table(1), {"measure": "test", **compute}, claim=claim | {"value": 0.5}, entry=HOLES
    )
    assert (errors(report), report.claims[0].status) == ([rule], "unverifiable")


@pytest.mark.parametrize("operands", [{}, {"with": {"m": {"metric": "m", "term": "intercept"}}}])
def test_a_formula_picks_a_term_of_a_regression(tmp_path, operands):
    compute = {"measure": "regression", "model": "ols", "column": "y", "predictors": "x"}
    metrics = [{"name": "f", "unit": "score", "compute": {"formula": "10 * m.x.coefficient", **operands}}]
    report = derived(tmp_path, "x,y\n0,1\n1,3\n2,4\n", compute, metrics=metrics, claim={"metric": "f"})
    assert (report.findings, report.claims[0].derived) == ((), pytest.approx(15))


@few
@given(seeds, sides)
def test_a_margin_makes_a_minimum_effect_test(tmp_path, seed, side):
    frame = table(seed)
    gains = np.subtract(*pairs(frame))
    toward = {"less": -1, "greater": 1}.get(side, np.sign(gains.mean()) or 1)
    nulls = [0.1, -0.1] if side == "two-sided" else [0.1]
    expected = sum(stats.ttest_1samp(toward * gains, null, alternative="greater").pvalue for null in nulls)
    compute = {"measure": "test", "test": "t", **XY, "margin": 0.1, "alternative": side}
    assert reports(tmp_path, frame, compute, ["p"]) == pytest.approx({"p": expected})


@pytest.mark.parametrize(("values", "p"), [([0] * 5, 1), ([0.1] * 3, 1), ([-0.3] * 5, 0), ([0.3], None)])
def test_with_a_margin_equal_values_have_a_p(tmp_path, values, p):
    compute = {"measure": "test", "test": "t", "column": "x", "null_value": 0, "margin": 0.1}
    assert reports(tmp_path, pd.DataFrame({"x": values}), compute, ["p"]) == {"p": p}


@pytest.mark.parametrize("keys", [{"test": "t", **BA}, {"test": "wilcoxon", **XY}])
def test_a_margin_is_for_a_paired_t_test(tmp_path, keys):
    with pytest.raises(AssertionError, match=r"measure-misused.*margin"):
        reports(tmp_path, table(0), {"measure": "test", "margin": 0.1, **keys}, ["p"])
