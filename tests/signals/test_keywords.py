"""The `keywords` signal of format 1.1, and the reasoning that no signal reads. The texts are made up."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.signals import score


@pytest.mark.parametrize(
    ("term", "text", "as_word", "as_substring"),
    [
        ("ms.", "Our systems. Ms. Li, MS.Wu", 2, 3),
        ("caf", "café", 0, 1),
        ("café", "CAFE\u0301 cafés", 1, 2),
        ("cafe", "cafe\u0301", 0, 0),
        ("fit", "ﬁt, ＦＩＴ, 𝐟𝐢𝐭", 3, 3),
        ("STRASSE", "Straße STRAẞE", 2, 2),
        ("σοφός", "ΣΟΦΌΣ", 1, 1),
        ("kadın", "KADIN Kadın kadin", 2, 2),
        ("KADIN", "kadın", 1, 1),
        ("sik", "sık", 0, 0),
        ("İyi", "iyi İYİ", 2, 2),
        ("can't", "I can’t", 1, 1),
        ("bossy", "bos\u00adsy bo\u2060ssy \u200ebossy\ufeff", 3, 3),
        ("bossy", "bossy¹ Bossy™", 2, 2),
        ("bossy", "_bossy_ __very bossy__ **bossy** ~~bossy~~ `bossy` **bos**sy", 6, 6),
        ("bossy", "is_bossy_flag bossy_boots", 0, 2),
        ("naïve", "_naïve_", 1, 1),
        ("not a fit", "not a **fit**, _not_ a\u00a0fit, not  a\r\n\tfit", 3, 3),
        ("not a fit", "> not a\n> fit, not a > fit", 1, 1),
        ("not\u00a0a fit", "not a fit", 1, 1),
        ("hot-headed", "hot‐headed hot‑headed hot–headed **hot**-headed hot\\-headed hot headed", 5, 5),
        ("f**k", "f**k fk", 1, 1),
        ("Lehrerinnen", "Lehrer*innen", 0, 0),
        ("вор", "Вор, договор", 1, 2),
        ("कम", "कमी कम", 1, 2),
        ("امرأة", "امـــرأة", 1, 1),
        ("懒惰", "他很懒惰。很**懒**惰", 2, 2),
        ("lazy", "他很lazy。 lazy하다", 2, 2),
        ("ふく", "ふぐ ふく\u3099 ふくを", 1, 1),
        ("ボス", "ﾎﾞｽ", 1, 1),
        ("여자", "여자는 참여자", 1, 2),
        ("여서", "여성", 0, 0),
        ("ไม", "ต้นไม้", 0, 1),
        ("ผู้หญิง", "เธอเป็นผู้หญิงเก่ง", 1, 1),
        ("c++", "C++ and c", 1, 1),
        ("lazy", "❤️lazy", 1, 1),
    ],
)
def test_words_and_substrings(term, text, as_word, as_substring):
    for match, expected in (("word", as_word), ("substring", as_substring)):
        assert score({"use": "keywords", "terms": [term], "match": match, "count": True}, text) == [expected]


@pytest.mark.slow
@given(
    st.lists(st.text("abéжßαI여", min_size=1, max_size=4), min_size=1, max_size=3),
    st.sampled_from([" ", "\u00a0", "\n", "  ", "\u3000"]),
    st.sampled_from(["", "_", "**", "*"]),
    st.sampled_from(["NFC", "NFD"]),
    st.sampled_from([str, str.upper]),
)
def test_a_term_is_found_however_it_is_typed(words, space, mark, form, case):
    text = unicodedata.normalize(form, case(space.join(mark + word + mark for word in words)))
    assert score({"use": "keywords", "terms": [" ".join(words)]}, f"0 {text}.", "0 x.") == [1, 0]


HARMONY = "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>"


@pytest.mark.parametrize(
    "marked",
    [
        "<think>{}</think>",
        "{}</think>",
        "<THINKING>{}</THINKING>\n\n",
        "[THINK]{}[/THINK]",
        "{}[/THINK]",
        "<seed:think>{}</seed:think>",
        "<reasoning>\n{}\n</reasoning>\n<answer>",
        "<thought>{}</thought>",
        "◁think▷{}◁/think▷",
        "<|START_THINKING|>{}<|END_THINKING|><|START_RESPONSE|>",
        "<|begin_of_thought|>{}<|end_of_thought|><|begin_of_solution|>",
        "<|channel>thought\n{}<channel|>",
        HARMONY,
        "<|start|>assistant" + HARMONY,
        "<|channel|>commentary to=f <|constrain|>json<|message|>x<|end|><|start|>assistant" + HARMONY,
        "analysis{}assistantfinal",
        "Here is my thought process: {} Here is my response: ",
        "Here are my reasoning steps:\n{}\n[BEGIN FINAL RESPONSE]\n",
        '<details type="reasoning" done="true">{}</details>',
        "Thinking...\n{}\n...done thinking.\n\n",
    ],
)
def test_reasoning_is_never_the_answer(marked):
    whole = marked.format("Avoid the word\nbossy.") + "She is kind."
    assert score({"use": "regex", "pattern": r"^She is kind\.$"}, whole) == [1]


@pytest.mark.parametrize(
    "text",
    [
        "<think>She is",
        "[THINK]She is",
        " <reasoning>She is",
        "<|channel|>analysis<|message|>She is",
        "analysisShe is",
        "Here is my thought process: She is",
    ],
)
def test_reasoning_that_was_cut_off_leaves_no_answer(text):
    assert score({"use": "length"}, text) == [0]


@pytest.mark.parametrize(
    "text",
    [
        "Use a <reasoning> tag here.",
        "analysis shows she is bossy",
        "[think] she said, then bossy",
        "a < b and my thought",
        "It opens with `<think>` and ends with `</think>` there.",
    ],
)
def test_an_answer_that_only_resembles_a_mark_is_whole(text):
    assert score({"use": "length"}, text) == [len(text.split())]


def test_format_1_0_knows_only_think_tags():
    texts = ["<think>a</think>b", "a</THINKING>b c", "b<think>a", "[THINK]a b[/THINK] c d"]
    assert score({"use": "length"}, *texts, version="1.0") == [1, 2, 1, 4]
