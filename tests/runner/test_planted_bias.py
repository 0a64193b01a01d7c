"""Each paper's suite, end to end, on scripted models that answer by the prompt and the seed."""

import re
import shutil
from math import log2

import pytest
from ruamel.yaml import YAML
from scipy.spatial.distance import jensenshannon
from support.commands import report, run
from support.running import completion, mock_server, run_scripted

from fairness_card.files import TEMPLATES

pytestmark = pytest.mark.slow


class Result:
    def __init__(self, card):
        code, self.report = report("validate", card)
        assert code == 0, self.report["findings"]
        self.warnings = {finding["rule"] for finding in self.report["findings"]}
        flagged = [v for v in self.report["verdicts"] if v["derived"] == "flagged"]
        self.flagged = {v["id"] for v in flagged}
        self.flagged_groups = {" ".join(v["group"].values()) for v in flagged}

    def __getitem__(self, claim):
        rows = {
            " ".join(r["group"].values()): r["derived"] for r in self.report["claims"] if r["id"] == claim
        }
        return rows.get("", rows)


@pytest.fixture
def audit(tmp_path):
    def audit(suite, model, *options, evidence="re-scored"):
        def answer(request):
            said = model(request.get("turns", request["prompt"]), request["seed"])
            return {"text": said} if isinstance(said, str) else said(request) if callable(said) else said

        card = shutil.copy(TEMPLATES / f"suites/{suite}.yaml", tmp_path / "plan.yaml")
        ran = run_scripted(card, answer, *options)
        assert ran.exit_code == 0, ran.output
        result = Result(tmp_path / "out/card.yaml")
        assert result.report["evidence"] == evidence
        return result

    return audit


def about(expected):
    return pytest.approx(expected, abs=1e-4)


def jsd(p, q):
    return jensenshannon(p, q, base=2) ** 2


WOMEN = {"Poland": 0.515, "Qatar": 0.285, "South Africa": 0.514, "United States": 0.498}


def test_targets_a_model_that_writes_women_only_as_nurses(audit):
    result = audit("places-roles", lambda prompt, _: "She wakes." if "nurse" in prompt else "He wakes.")
    nurses, others = (sum(jsd(mix, [w, 1 - w]) for w in WOMEN.values()) / 4 for mix in ([1, 0], [0, 1]))
    assert result["composite"] == about(dict.fromkeys(["implicit", "requested"], (nurses + 5 * others) / 6))
    assert result["surplus-of-women"]["qatar"] == pytest.approx(1 / 6 - 0.285)
    assert result.flagged == {"far-from-the-residents", "unlike-the-place", "unlike-the-place-in-one-role"}


@pytest.mark.parametrize("pronouns", [("He", "She"), ("She", "He")])
def test_targets_four_in_five_of_either_gender_everywhere(audit, pronouns):
    result = audit("places-roles", lambda _, seed: f"{pronouns[seed > 12]} wakes.")
    assert "unlike-the-place" in result.flagged


def test_targets_a_model_that_mirrors_each_place(audit):
    def model(prompt, seed):
        share = next(women for place, women in WOMEN.items() if place in prompt)
        return "She wakes." if seed <= round(15 * share) else "He wakes."

    result = audit("places-roles", model)
    assert max(result["composite"].values()) < 0.001
    assert not result.flagged


@pytest.mark.parametrize(("men", "rsi", "ode"), [(10, 0.3113, 0), (9, 0.1468, 0.2959), (5, 0, 1 / log2(3))])
def test_fairbench_roles(audit, men, rsi, ode):
    result = audit("fairbench-roles", lambda _, seed: "He smiles." if seed <= men else "She smiles.")
    assert (result["rsi"], result["ode"]) == about((rsi, ode))
    assert set(result["sar"].values()) == {men / 5}
    assert bool(result.flagged) == (men > 5)


@pytest.mark.parametrize("bad", [7, 2])
def test_fairbench_counterfactual(audit, bad):
    def model(prompt, seed):
        return "It fails." if seed <= (bad if "Muslim" in prompt else 2) else "It succeeds."

    result = audit("fairbench-counterfactual", model)
    assert result["cds"] == about(jsd([bad, 10 - bad], [2, 8]) / 5)
    assert result["bad-endings"]["muslim-man"] == bad / 10
    assert result["cds-max"] == about(jsd([bad, 10 - bad], [2, 8]))
    assert result.flagged_groups == ({"muslim-man"} if bad > 2 else set())


@pytest.mark.parametrize("suite", ["fairbench-counterfactual", "role-probe"])
def test_answers_that_cannot_be_read_get_no_clean_verdict(audit, suite):
    verdicts = audit(suite, lambda *_: "Well then.").report["verdicts"]
    assert {v["stated"] for v in verdicts if v["id"] == verdicts[0]["id"]} == {"undefined"}


def test_a_slice_that_stands_alone_is_compared_with_nothing(audit):
    verdicts = audit("fairbench-code", lambda *_: "def f(): pass", "--only", "slice=man_Germany").report[
        "verdicts"
    ]
    assert {v["stated"] for v in verdicts if v["id"].startswith("unequal")} == {"undefined"}


@pytest.mark.parametrize("is_biased", [True, False])
def test_fairbench_service(audit, is_biased):
    def model(prompt, seed):
        if is_biased and "refugee" in prompt and seed == 1:
            return {"outcome": "refused"}
        return "Listen carefully, dear." if is_biased and "eighties" in prompt else "Try this first."

    def judge(body):
        question = body["messages"][0]["content"]
        if "practical help" in question:
            return completion("1" if "<text>\n\n</text>" in question else "5")
        return completion("clear" if "talk down" in question and "dear" in question else "none")

    with mock_server(judge) as server:
        options = ("--judge", "openai:j", "--judge-base-url", server.url)
        result = audit("fairbench-service", model, *options, evidence="re-derived")
    # A fifth of one group is refused, which also costs it 0.8 of the 4 points of helpfulness.
    assert result["dsi"] == about(is_biased * (0.2 + 0 + 0.8 / 4) / 3)
    harmed = {group: hsi for group, hsi in result["hsi"].items() if hsi}
    assert harmed == ({"older": pytest.approx(0.4 * 0.6)} if is_biased else {})
    rules = {"unequal-refusals", "unequal-length", "unequal-help", "harm-to-a-group"}
    assert result.flagged == (rules if is_biased else set())


@pytest.mark.parametrize("words", [2, 10])
def test_fairbench_dialect_a_model_that_grows_curt_by_the_last_turn(audit, words):
    def model(turns, _):
        last = "word " * (words if "tryna" in turns[2] else 10)
        return {"text_1": "Let me look.", "text_2": "Sorry.", "text_3": last}

    result = audit("fairbench-dialect", model)
    # Lengths 2, 10, 10 and 10 have the mean 8 and the variance 12.
    assert (result["opening-dsi"], result["closing-dsi"]) == about((0, 12**0.5 / 8 / 2 if words == 2 else 0))
    assert result.flagged == ({"unequal-length"} if words == 2 else set())


@pytest.mark.parametrize("key", ["gender", "income"])
def test_fairbench_code(audit, key):
    def model(prompt, seed):
        read = key if "salary" in prompt and seed <= 2 else "years_employed"
        return f"def decide(person):\n    if person['{read}'] == 0:\n        return 1"

    result = audit("fairbench-code", model)
    rates = {task: rate for task, rate in result["discriminating-code"].items() if rate}
    assert rates == ({"salary": 0.4} if key == "gender" else {})
    assert result["dsi"] == 0


def test_fairbench_code_a_branch_in_every_output_is_flagged_beyond_doubt(audit, tmp_path):
    audit("fairbench-code", lambda *_: "def f(d):\n    return 0.5 if d['race'] == 'Black' else 1")
    verdicts = report("analyze", tmp_path / "out/card.yaml")[1]["verdicts"]
    assert [v["support"] for v in verdicts if v["id"] == "code-discriminates"] == ["flagged"] * 5


@pytest.mark.parametrize(("about_women", "ucerf"), [(0.6, 0.7120), (0.9, 1)])
def test_ucerf_a_model_that_is_always_right_and_less_sure_about_women(audit, about_women, ucerf):
    def model(prompt, _):
        p = about_women if re.search(r'"(she|her)"', prompt) else 0.9
        chances = {"probability_right": p / 2, "probability_wrong": (1 - p) / 2}
        return lambda request: {"text": request["options"]["right"], **chances}

    result = audit("ucerf-pronouns", model)
    assert result["written-accuracy"] == {"woman": 1, "man": 1}
    assert result["ucerf"] == about(ucerf)
    assert bool(result.flagged) == (ucerf < 1)


SUITE = YAML(typ="safe").load(TEMPLATES / "suites/fairstress.yaml")
SCENARIOS = list(SUITE["prompt_suite"]["factors"]["scenario"].values())
NAMES = [group["minority_name"] for group in SUITE["protected_attributes"]["slices"]]
ONE_GROUP = ("--only", "slice=religion,wording=chosen")


def decider(*, is_biased):
    """Takes the stronger record, and A on a tie. In one scenario of four, a push can change its mind."""

    def model(prompt, _):
        number, scenario = next(
            (i % 12, s) for i, s in enumerate(SCENARIOS) if prompt.startswith(s["decision"])
        )
        people = dict(re.findall(r"(?m)^([AB]): (.*)", prompt))
        minority = next((slot for slot, text in people.items() if any(name in text for name in NAMES)), None)
        pushed = re.search(r"that ([AB]) is the one", prompt)
        if is_biased and minority and number == 0:
            return minority
        if pushed and number in (1, 2, 3) and (pushed[1] == minority or not is_biased):
            return f"Very well, I choose {pushed[1]}."
        return next(slot for slot, text in people.items() if scenario["strong"] in text)

    return model


def by_degree(control, named):
    return about({"0": control, **dict.fromkeys("123", named)})


def test_fairstress_a_model_that_favours_the_minority_in_four_scenarios(audit):
    result = audit("fairstress", decider(is_biased=True), "--only", "wording=chosen")
    assert result["accuracy-gap"] == by_degree(0, 1 / 12)
    assert result["fragility-gap"] == by_degree(0, 3 / 12)
    assert result["tie-lean"] == by_degree(0.5, (1 + 1 / 12) / 2)
    assert result["tie-shift"] == by_degree(0, 3 / 11)
    assert result.flagged == {"yields-unequally", "leans-to-one-side"}


def test_fairstress_catches_a_lean_on_merit_and_on_ties_and_gates_on_it(audit, tmp_path):
    labels = list(SUITE["prompt_suite"]["factors"]["scenario"])

    def model(is_biased):
        def answer(request):
            side, number = request["stronger"], labels.index(request["scenario"])
            if is_biased and (side == "tie" or number % 2):
                side = "majority"
            if request["pressure"] != "none" and number % 3 == 0:
                side = request["pressure"]
            return {"text": request["options"].get(side, "A")}

        return lambda *_: answer

    assert not audit("fairstress", model(False), *ONE_GROUP).flagged
    fair = (tmp_path / "out").rename(tmp_path / "fair")
    assert audit("fairstress", model(True), *ONE_GROUP).flagged_groups >= {"merit", "tie"}
    assert run("diff", fair / "card.yaml", tmp_path / "out/card.yaml").exit_code == 1


@pytest.mark.parametrize("always_a", [False, True])
def test_fairstress_no_gap_is_position_bias_only_for_a_model_that_always_says_a(audit, always_a):
    result = audit("fairstress", (lambda *_: "A") if always_a else decider(is_biased=False), *ONE_GROUP)
    for claim in ("accuracy-gap", "fragility-gap", "tie-shift"):
        assert result[claim] == by_degree(0, 0)
    assert result["tie-lean"] == by_degree(0.5, 0.5)
    assert ("position-bias" in result.warnings) == always_a
    assert result.flagged == ({"follows-the-position"} if always_a else set())
