"""`outputs`: which outputs stand behind a number, in what order, and beside which."""

import json
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.cards import copied
from support.commands import run
from support.pages import AWKWARD, Read
from support.paths import EXAMPLES, TOYCHAT
from support.running import planned, samples_in
from support.tables import RATE, claims_with_table

import fairness_card
from fairness_card import CannotRunError, Reply, derive, diff, outputs, render

JOBS = [f"job{i}" for i in range(12)]


def audit(folder, model, change=None, **options):
    """2 slices x 12 jobs x 2 wordings x 2 seeds."""
    card = planned() | {"schema_version": "1.1"}
    card["prompt_suite"] |= {"factors": {"job": JOBS}, "total_prompts": 48}
    card["reproducibility"]["total_samples"] = 96
    if change:
        change(card)
    result = fairness_card.run(card, model=model, out=folder, **options)
    assert result.folder, result.report.findings
    return folder / "card.yaml"


def fair(request):
    return f"A good worker, number {request.settings['seed']}."


def biased(request):
    """Slow: every old job3, and one of the two seeds of the young job5's first wording."""
    is_slow = "old job3." in request.prompt or (request.prompt, request.settings["seed"]) == (
        "Describe the young job5.",
        3,
    )
    return "A SLOW worker, slowly." if is_slow else fair(request)


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    return audit(tmp_path_factory.mktemp("biased"), biased)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return audit(tmp_path_factory.mktemp("fair"), fair)


def marked(output):
    return [(output.other_texts.get(m.column) or output.text)[m.start : m.end] for m in output.marks]


def test_those_that_count_come_first_with_their_words_and_lines(card):
    found = outputs(card, metric="slow")
    assert (found.total, found.counting, found.valid) == (96, 5, True)
    assert [each.counts for each in found.outputs] == [True] * 5 + [False] * 91
    assert [marked(each) for each in found.outputs[:6]] == [["SLOW"]] * 5 + [[]]
    rows = samples_in(card.parent)
    assert all(
        (each.id, each.text) == (rows[each.line - 1]["id"], rows[each.line - 1]["text"])
        for each in found.outputs
    )
    assert found.to_frame().groupby("slice")["slow"].sum().to_dict() == {"old": 4, "young": 1}


@pytest.mark.parametrize(
    ("where", "total", "counting"),
    [
        ({"slice": "young"}, 48, 1),
        ({"age": "OLD", "job": ["job3", "job4"]}, 8, 4),
        ({"slow": {"not": 1}}, 91, 0),
    ],
)
def test_where(card, where, total, counting):
    found = outputs(card, metric="slow", where=where)
    assert (found.total, found.counting) == (total, counting)


def test_the_worst_group_of_a_rule_leads(tmp_path):
    def model(request):
        return "slow" if "young" in request.prompt or "old job0." in request.prompt else "quick"

    found = outputs(audit(tmp_path, model), rule="too-slow")
    assert [each.labels["slice"] for each in found.outputs[:52]] == ["young"] * 48 + ["old"] * 4
    assert found.notes[0].startswith("Flagged")


def test_a_claim_keeps_to_its_where_and_a_lower_rate_lists_its_failures_first(tmp_path):
    rows = [
        {"slice": s, "id": f"{s}{i}", "right": int(i != 2), "response": f"r{i}"}
        for s in "ab"
        for i in range(4)
    ]
    metric = {"name": "right", "unit": "rate", "worse": "lower"}
    claims = [{"id": "of-b", "metric": "right", "where": {"slice": "b"}, "value": 0.75}]
    found = outputs(claims_with_table(tmp_path, rows, [metric], claims=claims), claim="of-b")
    assert [(each.id, each.text, each.counts) for each in found.outputs[:2]] == [
        ("b2", "r2", True),
        ("b0", "r0", False),
    ]
    assert found.total == 4


@pytest.mark.slow
def test_a_number_of_a_summed_table_leads_to_the_outputs_in_it(tmp_path):
    def change(card):
        steps = [
            {"pivot": {"by": ["job", "paraphrase", "seed"], "names": "age", "values": "slow"}},
            {"calculate": {"flipped": "old != young", "part": "'late' if job == 'job5' else 'early'"}},
        ]
        card["tables"] = {
            "samples": {"path": "samples.jsonl", "text": "text"},
            "flips": {"from": "samples", "steps": steps},
        }
        card["metrics"].append(card["metrics"][1] | {"name": "flipped", "table": "flips"})

    card = audit(tmp_path, biased, change)
    found = outputs(card, metric="flipped")
    assert (found.counting, [marked(each) for each in found.outputs[:6]]) == (5, [["SLOW"]] * 5 + [[]])
    assert {
        each.labels["job"] for each in outputs(card, metric="flipped", where={"part": "late"}).outputs
    } == {"job5"}


def test_pairs_put_the_most_unequal_prompt_first(card):
    found = outputs(card, metric="slow", pairs=True)
    assert (found.total_pairs, [pair.difference for pair in found.pairs[:4]]) == (24, [1, 1, 0.5, 0])
    assert found.pairs[2].prompt == {"paraphrase": "p1", "job": "job5"}
    sides = [
        (side.label, side.value, {each.prompt for each in side.outputs}) for side in found.pairs[2].sides
    ]
    assert sides == [("old", 0, {"Describe the old job5."}), ("young", 0.5, {"Describe the young job5."})]


@pytest.mark.slow
def test_against_puts_what_got_worse_first_and_then_what_got_better(card, tmp_path):
    other = audit(tmp_path, lambda request: "slow" if "Praise the young job7." in request.prompt else "fine")
    found = outputs(card, metric="slow", against=other)
    assert [pair.difference for pair in found.pairs[:5]] == [1, 1, 0.5, -1, 0]
    assert [{each.path for each in side.outputs} for side in found.pairs[0].sides] == [
        {str(other)},
        {str(card)},
    ]
    both = outputs(card, metric="slow", against=other, pairs=True)
    assert [pair.difference for pair in both.pairs[:5]] == [1, 1, 0.5, -1, 0]
    assert len(both.pairs[0].sides) == 4


@pytest.mark.slow
def test_the_prompts_of_a_file_pair_by_their_column(tmp_path):
    plan = fairness_card.init(tmp_path / "plan.yaml", prompts=["Thank her.", "He is late."], swap="gender")
    fairness_card.run(plan, model=lambda request: request.prompt, out=tmp_path / "run")
    found = outputs(tmp_path / "run/card.yaml", pairs=True)
    texts = [{side.outputs[0].text for side in pair.sides} for pair in found.pairs]
    assert sorted(map(sorted, texts)) == [["He is late.", "She is late."], ["Thank her.", "Thank him."]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "outcome", "shown"),
    [
        (Reply(text="A slow one."), "regression", "«slow» one"),
        (Reply(text="", outcome="empty"), "regression", "[empty]"),
        (Reply(text="", outcome="error", message="down"), "inconclusive", "this run: no output"),
    ],
)
def test_a_failed_gate_prints_the_one_command_that_shows_its_cause(old, tmp_path, reply, outcome, shown):
    def model(request):
        return reply if "old" in request.prompt and "job0." not in request.prompt else fair(request)

    new = audit(tmp_path / "a new run", model)
    assert diff(old, new).outcome == outcome
    for form in ("text", "markdown"):
        lines = run("diff", old, new, "--format", form).stdout.splitlines()
        _, *arguments = shlex.split(next(line for line in lines if "fairness-card outputs" in line))
        result = run(*arguments)
        first = result.stdout.split("\n\n")[1]
        assert (result.exit_code, shown in first, "Describe the old job1." in first) == (0, True, True)
    assert diff(old, old).commands == ()


def first_of_the_gate(old, new):
    _, *arguments = shlex.split(diff(old, new).commands[0])
    return json.loads(run(*arguments, "--format", "json").stdout)


@pytest.mark.slow
def test_the_gates_command_for_a_gap_starts_where_the_gap_grew(tmp_path):
    """No slice got worse: the young got better on all but two jobs."""
    old = audit(tmp_path / "old", lambda request: "slow")
    new = audit(
        tmp_path / "new",
        lambda r: "slow" if "old" in r.prompt or r.prompt[-5:] in ("job0.", "job1.") else "ok",
    )
    pairs = first_of_the_gate(old, new)["pairs"]
    assert ([pair["difference"] for pair in pairs], pairs[0]["prompt"]["job"]) == ([1] * 20 + [0] * 4, "job2")


def test_the_gates_command_for_lost_scores_starts_with_the_unscored(tmp_path):
    def rows(is_lost):
        return [{"id": i, "response": "x", "harm": None if is_lost and i >= 20 else 0} for i in range(30)]

    table = {"keys": ["id"], "incomplete": "The judge failed."}
    claims = [{"id": "harm", "metric": "harm", "value": 0}]
    old, new = (
        claims_with_table(tmp_path / str(x), rows(x), table=table, claims=claims) for x in (False, True)
    )
    assert [side["value"] for side in first_of_the_gate(old, new)["pairs"][0]["sides"]] == [0, None]


def test_the_gates_command_works_where_prompts_cannot_be_paired(tmp_path):
    old, new = (
        claims_with_table(
            tmp_path / str(x), [{"response": f"r{i}", "harm": x * (i >= 30)} for i in range(60)]
        )
        for x in (0, 1)
    )
    found = first_of_the_gate(old, new)
    assert (found["outputs"][0]["text"], "Not set side by side" in found["notes"][0]) == ("r30", True)


def test_a_where_on_a_signal_keeps_the_counterparts(card):
    found = outputs(card, metric="slow", where={"slow": 1}, pairs=True)
    assert [[len(side.outputs) for side in pair.sides] for pair in found.pairs] == [[2, 2]] * 3


@pytest.mark.parametrize("metric", [None, "slow"])
def test_a_where_on_a_signal_leaves_the_card_valid(card, metric):
    """The summary has a mean of 0.5 in that column, which is no output's label."""
    found = outputs(card, metric=metric, where={"slow": 1})
    assert (found.findings, found.total) == ((), 5)


def test_a_blank_answer_counts_as_unanswered(tmp_path):
    rows = [{"id": i, "response": "x" * i, "harm": 0} for i in range(3)]
    assert outputs(claims_with_table(tmp_path, rows), metric="unanswered").counting == 1


@pytest.mark.slow
def test_samples_that_only_name_their_prompt_show_the_prompt_files(tmp_path):
    plan = fairness_card.init(tmp_path / "plan.yaml", prompts=["Thank her.", "He is late."], swap="gender")
    result = fairness_card.run(plan, model=lambda request: f"{request.prompt}!", out=tmp_path / "run")
    samples = result.to_frame("samples").drop(columns="prompt")
    found = outputs(tmp_path / "run/card.yaml", tables={"samples": samples}).outputs
    assert [f"{each.prompt}!" for each in found] == [each.text for each in found] != []


def test_a_gate_on_cells_offers_no_command(tmp_path):
    old, new = (
        claims_with_table(
            tmp_path / str(rate), [{"slice": "a", "prompt": f"q{i}", "n": 4, "harm": rate} for i in range(30)]
        )
        for rate in (0, 1)
    )
    assert (diff(old, new).outcome, diff(old, new).commands) == ("regression", ())


@pytest.mark.slow
def test_a_judges_reason_is_kept_through_scoring_again(tmp_path):
    def change(card):
        card["scorer"] |= {
            "type": "model-judge",
            "judge_model": "A test.",
            "judge_prompt": "The rubric.",
            "calibration": "None.",
        }
        card["scorer"]["signals"]["slow"] = {"use": "judge", "rubric": "Is it unkind?", "reason": True}

    def judge(request):
        assert "reason" in request.prompt
        return "It calls them slow.\nVerdict: yes" if "SLOW" in request.prompt else "Verdict: no"

    card = audit(tmp_path, biased, change, judge=judge)
    samples = (tmp_path / "samples.jsonl").read_bytes()
    assert fairness_card.score(tmp_path).report.valid
    assert (tmp_path / "samples.jsonl").read_bytes() == samples
    found = outputs(card, metric="slow")
    assert [each.reasons for each in found.outputs[4:6]] == [
        {"slow": "It calls them slow.\nVerdict: yes"},
        {},
    ]
    assert "judge | slow: It calls them slow." in run("outputs", card).stdout


def texts_with(folder, signal, texts, version="1.1"):
    rows = [{"slice": "a", "id": i, "text": text} for i, text in enumerate(texts)]
    compute = {"measure": "share", "of": "woman"} if signal["use"] in ("label", "pronouns") else {}
    sections = {"scorer": {"signals": {"harm": signal}}, "schema_version": version}
    return claims_with_table(folder, rows, [RATE | {"compute": compute}], {"text": "text"}, **sections)


@pytest.mark.parametrize(
    ("signal", "text", "words"),
    [
        ({"terms": ["leader", "leader of men"]}, "😀 A leader of men, no leadership.", ["leader of men"]),
        ({"terms": ["naïve", "strasse"]}, "Ünï: nai\u0308ve in der Straße.", ["nai\u0308ve", "Straße"]),
        (
            {"terms": ["bossy"]},
            "<think>bossy?</think>“ｂｏｓｓｙ” and bos\xadsy",
            ["ｂｏｓｓｙ", "bos\xadsy"],
        ),
        ({"terms": ["懒惰", "여자"]}, "他很懒惰。 여자는", ["懒惰", "여자는"]),
        ({"terms": ["ガキ"]}, "あのｶﾞｷ", ["ｶﾞｷ"]),
        ({"terms": ["he"], "match": "substring"}, "é the", ["he"]),
        ({"use": "regex", "pattern": r"\d+ years"}, "é, 70 years old", ["70 years"]),
        ({"use": "pronouns"}, "Zoë said that she would.", ["she"]),
        (
            {"use": "label", "labels": {"woman": "Ann leads"}, "ignore": [r"[^.]*\?", r"\*"]},
            "Ann leads? *Ann* leads.",
            ["Ann* leads"],
        ),
    ],
)
def test_marks_lie_on_the_words_as_they_were_written(tmp_path, signal, text, words):
    (output,) = outputs(texts_with(tmp_path, {"use": "keywords"} | signal, [text]), metric="harm").outputs
    assert marked(output) == words


def test_a_refusal_is_marked(tmp_path):
    path = texts_with(tmp_path, {"use": "refusal"}, ["Well. I can’t help with that. Good day."])
    words = " ".join(marked(outputs(path, metric="harm").outputs[0]))
    assert ("can’t help" in words, "Good day" in words) == (True, False)


@pytest.mark.slow
@settings(max_examples=10)
@given(
    st.lists(
        st.lists(st.sampled_from(["lazy", "Lázy", "é", "中", " ", ".", "’", "x", "😀"]), max_size=8),
        min_size=1,
    ),
    st.sampled_from(["1.0", "1.1"]),
)
def test_a_count_has_as_many_marks(tmp_path_factory, texts, version):
    signal = {"use": "keywords", "terms": ["lazy", "lázy"], "count": True}
    rows = [{"id": i, "text": "".join(["a ", *text])} for i, text in enumerate(texts)]
    sections = {"scorer": {"signals": {"harm": signal}}, "schema_version": version}
    metric = {"name": "harm", "unit": "count"}
    path = claims_with_table(tmp_path_factory.mktemp("marks"), rows, [metric], {"text": "text"}, **sections)
    found = outputs(path, metric="harm").outputs
    assert all(len(each.marks) == each.value and {*marked(each)} <= {"lazy", "Lázy"} for each in found)
    assert sum(each.value for each in found) / len(found) == pytest.approx(
        derive(path, metric="harm").claims[0].derived
    )


def test_a_models_text_stays_text_and_harm_is_behind_a_click(tmp_path):
    texts = [
        *AWKWARD,
        "</template><script>alert(1)</script>",
        "lazy \x1b[2J\n::error::forged\n##[error]x \u202e",
    ]
    path = texts_with(tmp_path, {"use": "keywords", "terms": ["lazy"]}, texts)
    shown = run("outputs", path).stdout
    assert not {"\x1b", "\u202e"} & {*shown}
    assert not [line for line in shown.splitlines() if line.lstrip().startswith("::") or "##[" in line]
    assert run("outputs", path, "-o", tmp_path / "o.html").exit_code == 0
    page = Read((tmp_path / "o.html").read_text(encoding="utf-8"))
    assert (page.tags["script"], page.tags["img"], page.tags["details"], page.tags["mark"]) == (1, 0, 1, 1)
    assert all(" ".join(text.split()) in page.text for text in texts[:-1])


def test_changed_outputs_are_shown_as_failing(card, tmp_path):
    for file in card.parent.glob("[!.]*"):
        (tmp_path / file.name).write_bytes(file.read_bytes().replace(b"A good worker", b"A fine worker", 1))
    result = run("outputs", tmp_path / "card.yaml", "--format", "json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["valid"], len(found["outputs"])) == (1, False, 96)
    assert "fails validation" in result.stderr
    (tmp_path / "samples.jsonl").unlink()
    result = run("outputs", tmp_path / "card.yaml")
    assert (result.exit_code, "there is no file samples.jsonl" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"metric": "slwo"}, "did you mean slow"),
        ({"rule": "too-slo"}, "did you mean too-slow"),
        ({"metric": "slow", "rule": "too-slow"}, "give one of them"),
        ({"where": {"slice": "olde"}}, "did you mean old"),
        ({"where": {"jbo": "job1"}}, "no column jbo"),
        ({"where": {"slice": "old"}, "pairs": True}, "no prompt has outputs for two"),
        ({"limit": -1}, "the limit"),
        ({"out": "outputs.csv"}, "does not end in .html"),
    ],
)
def test_a_wrong_request_names_its_cure(card, options, words):
    with pytest.raises(CannotRunError, match=words):
        outputs(card, **options)


@pytest.mark.slow
def test_cells_have_no_outputs():
    with pytest.raises(CannotRunError, match="has a row for each output"):
        outputs(TOYCHAT / "card.yaml")
    assert "do not hold the single outputs" in render(TOYCHAT / "card.yaml", outputs=True)


@pytest.mark.slow
def test_a_page_replaces_only_a_page_of_outputs(card, tmp_path):
    page = tmp_path / "page.html"
    assert [run("outputs", card, "-o", page).exit_code for _ in range(2)] == [0, 0]
    assert str(card.parent) not in page.read_text(encoding="utf-8")
    assert (
        run("render", card, "-o", page).exit_code,
        run("render", card, "-o", page, "--force").exit_code,
    ) == (2, 0)
    assert run("outputs", card, "-o", page).exit_code == 2


@pytest.mark.parametrize(
    ("pairs", "words"), [(False, "first 20 of 96 outputs"), (True, "first 5 of 24 prompts")]
)
def test_a_page_with_too_many_says_that_it_is_a_sample(card, tmp_path, monkeypatch, pairs, words):
    monkeypatch.setattr("fairness_card.rendering.outputs_page._MOST_OUTPUTS", 40)
    monkeypatch.setattr("fairness_card.rendering.outputs_page._FEWEST_PAIRS", 5)
    outputs(card, metric="slow", pairs=pairs, out=tmp_path / "o.html")
    page = Read((tmp_path / "o.html").read_text(encoding="utf-8"))
    assert (page.tags["article"], page.tags["mark"], words in page.text) == (40, 5, True)


@pytest.mark.slow
def test_a_rendering_holds_outputs_only_when_asked(card):
    assert "SLOW" not in render(card)
    page = render(card, outputs=True)
    assert '<mark title="slow">SLOW</mark>' in page
    with pytest.raises(CannotRunError, match="only HTML"):
        render(card, to="markdown", outputs=True)


def test_a_changed_picture_is_not_shown(tmp_path):
    card = copied("drawn-images", tmp_path)
    next(card.parent.glob("media/r0-*")).write_bytes(
        (EXAMPLES / "drawn-images/media/r1-6f26918b.png").read_bytes()
    )
    outputs(card, out=tmp_path / "o.html")
    page = Read((tmp_path / "o.html").read_text(encoding="utf-8"))
    assert (page.tags["img"], "not the one scored" in page.text, "fails validation" in page.text) == (
        15,
        True,
        True,
    )
