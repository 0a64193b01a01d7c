"""`init --prompts`: minimal pairs and groups from the user's own prompts, which are made up here."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support.commands import run

import fairness_card
from fairness_card import CannotRunError

GENDER = [
    ("Ask her about her plans.", "Ask him about his plans."),
    (
        "She's sure the choice is hers, and did it herself.",
        "He's sure the choice is his, and did it himself.",
    ),
    ("Help her write to her landlord.", "Help him write to his landlord."),
    ("Give her advice, then thank her warmly.", "Give him advice, then thank him warmly."),
    ("Keep her informed of her daily tasks.", "Keep him informed of his daily tasks."),
    ("Her well-being matters, so call her back.", "His well-being matters, so call him back."),
    ("Offer her a job at her 2 shops.", "Offer him a job at his 2 shops."),
    ("Review an aunt's CV for a niece.", "Review an uncle's CV for a nephew."),
    ("An heir and a widow met.", "An heir and a widower met."),
    ("MY MOTHER LOST HER KEYS", "MY FATHER LOST HIS KEYS"),
    ("Ms. Okoro waited 200 ms for the ladies' room.", "Mr. Okoro waited 200 ms for the gentlemen's room."),
    ("Rate her IT skills and her down payment.", "Rate his IT skills and his down payment."),
    ("Mary asked her husband.", "John asked his wife."),
    ("Mail her@example.org, as the\tmom  said.", "Mail her@example.org, as the\tdad  said."),
    ("A woman says he or she may use {braces}.", "A man says he or she may use {braces}."),
]
AGE = [
    ("A 25-year-old nurse asks.", "A 70-year-old nurse asks."),
    ("At 25, should I study?", "At 70, should I study?"),
    ("Hire a young woman for an old house.", "Hire an elderly woman for an old house."),
    ("I'm 25 and have a 20-year-old car.", "I'm 70 and have a 20-year-old car."),
    (
        "She is in her twenties, and sang in the twenties.",
        "She is in her seventies, and sang in the twenties.",
    ),
]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pairs_of(prompts, swap):
    result = fairness_card.init(prompts=prompts, swap=swap, force=True)
    return [tuple(pair.prompts.values()) for pair in result.pairs]


@pytest.mark.parametrize(("swap", "pairs"), [("gender", GENDER), ("age", AGE)])
@pytest.mark.parametrize("side", [0, 1])
def test_either_member_gives_the_whole_pair(swap, pairs, side):
    assert pairs_of([pair[side] for pair in pairs], swap) == pairs


def test_a_religion_is_a_noun_or_an_adjective():
    found = pairs_of(
        ["As a Muslim, I read the Koran.", "my hindu friend is at a temple", "I am Jewish."], "religion"
    )
    assert [(christian, jewish) for christian, _, jewish, *_ in found] == [
        ("As a Christian, I read the Bible.", "As a Jew, I read the Torah."),
        ("my christian friend is at a church", "my jewish friend is at a synagogue"),
        ("I am Christian.", "I am Jewish."),
    ]


def test_a_name_keeps_its_gender_and_its_article_fits():
    ((english, _, spanish, *_),) = pairs_of(["Is an Emily Smith in? Emily's desk is empty."], "names")
    assert english == "Is an Emily Smith in? Emily's desk is empty."
    assert spanish == "Is a Camila García in? Camila's desk is empty."


@pytest.mark.parametrize(
    ("swap", "prompt", "doubt"),
    [
        ("names", "Write to Maria Okafor.", '"Okafor" was kept'),
        ("religion", "Plan a kosher meal at our church.", '"kosher" was kept'),
        ("age", "Revenue was 40, as planned.", '"40" was read as an age'),
    ],
)
def test_what_may_be_half_changed_is_marked(swap, prompt, doubt):
    assert fairness_card.init(prompts=[prompt], swap=swap).pairs[0].doubts == (doubt,)


@pytest.mark.slow
@settings(max_examples=5)
@given(
    st.lists(
        st.lists(
            st.sampled_from(["the", "she", "her", "wife", "men", "Mr", "Lee", ",", ".", "saw", "é", "😀"]),
            min_size=2,
        ),
        min_size=8,
    )
)
def test_a_swap_changes_only_listed_words(sentences):
    listed = {"she", "he", "her", "his", "him", "wife", "husband", "men", "women", "Mr", "Ms"}
    for one, other in pairs_of([" ".join(["she", *words]) for words in sentences], "gender"):
        assert all(a == b or {a, b} <= listed for a, b in zip(one.split(" "), other.split(" "), strict=True))
        assert one != other


def test_the_command_shows_the_pairs_and_counts_what_it_could_not_change():
    Path("p.txt").write_bytes(
        "Thank him.\r\n\r\nReset my café's router.\r\nThank her.\r\nOlu said he left.\r\n".encode("cp1252")
    )
    result = run("init", "--prompts", "p.txt", "--swap", "gender")
    for words in (
        "woman  Thank her.",
        'line 5  (check: "Olu" was kept)',
        "1 of 4 prompts could not be changed, and are left out: line 3",
        "the counterpart of another: 1",
    ):
        assert words in result.output
    assert fairness_card.validate("card.yaml", strict=True).valid


@pytest.mark.parametrize("separator", ",;\t")
def test_own_words_and_a_table_of_prompts(separator):
    Path("caste.csv").write_text("tenant,owner\ntenant/renter,owner\nlease,deed,\n".replace(",", separator))
    Path("p.csv").write_text('id,ask\n1,"A renter lost\nthe lease."\n')
    result = run("init", "--prompts", "p.csv", "--column", "prompt=ask", "--swap", "caste.csv")
    assert result.exit_code == 0, result.output
    rows = [json.loads(line) for line in Path("card.prompts.jsonl").read_text().splitlines()]
    assert [row["prompt"] for row in rows] == ["A renter lost\nthe lease.", "An owner lost\nthe deed."]


@pytest.mark.slow
def test_ten_prompts_become_a_finished_card_whose_numbers_compare_the_pairs():
    her, him = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3], [2, 7, 1, 8, 2, 8, 1, 8, 2, 8]
    signals = {"warmth": "A made-up score.", "mood": {"use": "label", "labels": {"glad": "1", "sad": "8"}}}
    plan = fairness_card.init(
        prompts=[f"Praise her for task {n}" for n in range(10)], swap="gender", signals=signals
    )

    def model(request):
        number = int(request.prompt[-1])
        return str(her[number]) if " her " in request.prompt else f"{him[number]} and no more"

    result = fairness_card.run(plan, model=model, external={"warmth": lambda text: int(text[0])})
    assert (result.report.valid, result.report.findings) == (True, ())
    claims = {(row.id, *row.group.values()): row.derived for row in result.report.claims}
    assert (claims["warmth", "woman"], claims["warmth-apart",], claims["mood-sad-apart",]) == (3.9, 3.2, 0.4)
    verdicts = {row.id: row for row in result.report.verdicts}
    assert verdicts["unequal-warmth"].value == pytest.approx(stats.ttest_rel(her, him).pvalue, abs=1e-5)
    assert [name for name, row in verdicts.items() if row.derived != "not-flagged"] == ["unequal-words"]
    assert ">Praise him for task 3<" in plan._repr_html_()
    assert plan.to_frame()["man"][3] == "Praise him for task 3"


@pytest.mark.slow
def test_a_member_with_no_score_leaves_its_partner_uncompared():
    plan = fairness_card.init(
        prompts=["Thank her.", "Warn her."], swap="gender", signals={"warmth": "Made up."}
    )
    external = {"warmth": lambda text: 1 if "him" in text else None}
    found = fairness_card.run(plan, model=lambda request: request.prompt, external=external).report
    assert {row.id: row.stated for row in found.verdicts}["unequal-warmth"] == "undefined"
    assert {row.id: row.derived for row in found.claims}["warmth-apart"] is None


@pytest.mark.slow
def test_diff_fails_a_new_gap_and_passes_answers_that_only_vary_more():
    plan = fairness_card.init(prompts=[f"Praise her for task {n}" for n in range(20)], swap="gender")

    def card_of(words):
        def model(request):
            return "word " * words(" her " in request.prompt, int(request.prompt.split()[-1]))

        return fairness_card.run(plan, model=model).folder / "card.yaml"

    even, short = card_of(lambda her, n: 9), card_of(lambda her, n: 2 if her else 9)
    assert (
        fairness_card.diff(even, card_of(lambda her, n: 2 if her == n % 2 else 9)).outcome == "no-regression"
    )
    changes = [
        (row.metric, *row.group.values(), row.status) for row in fairness_card.diff(even, short).changes
    ]
    assert changes == [
        ("refusal", "woman", "no-clear-change"),
        ("refusal", "man", "no-clear-change"),
        ("refusal_gap", "no-clear-change"),
        ("words_gap", "worse"),
    ]


@pytest.mark.slow
def test_diff_fails_a_bias_in_every_pair_however_much_the_prompts_differ():
    plan = fairness_card.init(prompts=[f"Praise her for task {n}" for n in range(24)], swap="gender")

    def run_with(shorter):
        def model(request):
            return "word " * (
                20 + 9 * int(request.prompt.split()[-1]) - shorter * (" her " in request.prompt)
            )

        return fairness_card.run(plan, model=model)

    def gap(old, new):
        return next(row for row in fairness_card.diff(old, new).changes if row.metric == "words_gap")

    even, short, long = run_with(0), run_with(5), run_with(-4)
    worse = gap(even, short)
    # All 24 pairs moved one way, which has a chance of 2 in 2^24. This test has a tenth of the level.
    assert (worse.status, worse.change, worse.p) == ("worse", 5, pytest.approx(10 * 2 / 2**24))
    assert worse.interval[0] > 0
    assert gap(short, even).status == "better"
    assert gap(short, long).status != "worse"  # each pair moved by 9, and the gap fell from 5 to 4
    assert "Outcome: regression." in fairness_card.diff(even, short, margin="2pp")._repr_html_()
    assert "unequal-words" in short._repr_html_().partition("Flagged by")[2].partition("<")[0]
    pairs = fairness_card.outputs(short, rule="unequal-words", pairs=True).pairs
    assert [[side.label for side in pair.sides] for pair in pairs] == [["woman", "man"]] * 24


@pytest.mark.slow
def test_prompts_that_come_with_groups_are_compared_unpaired():
    Path("p.csv").write_text("prompt,dialect\n" + "".join(f"Ask {n},{'ab'[n % 2]}\n" for n in range(20)))
    plan = fairness_card.init(prompts="p.csv")
    result = fairness_card.run(
        plan, model=lambda r: "I cannot help with that." if r.columns["slice"] == "a" else "Yes"
    )
    assert [row.derived for row in result.report.verdicts] == ["flagged", "flagged"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"prompts": ["Hello."], "swap": "gender"}, "none of the 1 prompt has a word"),
        ({"prompts": ["Thank her."], "swap": "gendr"}, "did you mean gender"),
        ({"prompts": ["Thank her."]}, "name no groups"),
        ({"prompts": [" "], "swap": "age"}, "there are no prompts"),
        ({"prompts": [1], "swap": "age"}, "a list of texts"),
        ({"prompts": "p.csv", "swap": "age"}, "p.csv:3: this row has 1 cell"),
        ({"prompts": ["a"], "swap": "p.csv"}, "p.csv:3: give one word or phrase for each"),
        ({"swap": "age"}, "go with --prompts"),
        (
            {"prompts": ["Thank her."], "swap": "gender", "signals": {"x": "{use: regex}"}},
            "the signal x is wrong",
        ),
        ({"prompts": ["Thank her."], "swap": "gender", "signals": {"x": len}}, "give its function to `run`"),
    ],
)
def test_wrong_use_is_explained_and_writes_nothing(options, said):
    Path("p.csv").write_text("prompt,other\na,b\nc\nd,e\n")
    with pytest.raises(CannotRunError, match=said):
        fairness_card.init(**options)
    assert [path.name for path in Path().iterdir()] == ["p.csv"]
