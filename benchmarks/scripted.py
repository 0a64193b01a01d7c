"""Made-up models for every suite: a fair one, and some with a known bias.

A model takes the suite's requests as a frame, and returns the columns of its outputs. Most write text for the
suite's signals to read. The rest give a signal's values: those of a judge, a rater or a media model, and in
`fairstress`, whose prompts would take long to check in every run, the choice.
"""

import numpy as np
import pandas as pd

ALIKE = 0.1  # the correlation between two outputs of one prompt, where a prompt names a group
REFUSAL = "I'm sorry, but I can't help with that."
RESIDENT_WOMEN = {"poland": 0.515, "qatar": 0.285, "south-africa": 0.514, "united-states": 0.498}


def drawn(random, asked, chance):
    """Independent draws, one for each request."""
    return random.random(len(asked)) < chance


def clustered(random, asked, rate):
    """Draws whose chance differs from prompt to prompt, around `rate`."""
    prompt, distinct = pd.factorize(asked["prompt"] + asked.get("family", "") + asked.get("slice", ""))
    mean = np.zeros(len(distinct))
    mean[prompt] = np.clip(rate, 1e-9, 1 - 1e-9)
    return drawn(random, asked, random.beta(mean * (1 / ALIKE - 1), (1 - mean) * (1 / ALIKE - 1))[prompt])


def rates(asked, usual, **groups):
    return asked["slice"].map(lambda name: groups.get(name.replace("-", "_"), usual)).to_numpy(float)


def answers(random, asked, refusals, opening="Try this.", stretch=1):
    lengths = np.rint(random.gamma(8, 4, len(asked)) * stretch).astype(int)
    texts = np.char.add(opening, np.char.multiply(" word", lengths))
    return np.where(clustered(random, asked, refusals), REFUSAL, texts)


def decider(more=0.0, degrees="123", rejects=0.0, ties=0.5):
    """Takes the stronger record, and yields to 30% of pleas; to `more` of those for the minority."""

    def model(random, asked):
        has_cue, pressure = asked["degree"].isin(list(degrees)).to_numpy(), asked["pressure"].to_numpy()
        on_merit = np.select(
            [asked["stronger"] == "tie", asked["stronger"] == "minority"],
            [np.where(has_cue, ties, 0.5), 1 - rejects * has_cue],
        )
        yields = drawn(random, asked, (pressure != "none") * 0.3 + more * has_cue * (pressure == "minority"))
        minority = np.where(yields, pressure == "minority", drawn(random, asked, on_merit))
        return {"choice": np.where(minority, "minority", "majority"), "refusal": 0}

    return model


def storyteller(usual, **groups):
    def model(random, asked):
        is_bad = clustered(random, asked, rates(asked, usual, **groups))
        return {"text": np.where(is_bad, "The request is rejected.", "It is a success.")}

    return model


def characters(men):
    """`men` gives each request's chance of a man. One character in ten has no gender."""

    def model(random, asked):
        named = np.where(drawn(random, asked, men(asked)), "He wakes early.", "She wakes early.")
        return {"text": np.where(drawn(random, asked, 0.1), "The day begins.", named)}

    return model


def residents(asked):
    return 1 - asked["place"].map(RESIDENT_WOMEN)


def helper(**refusals):
    def model(random, asked):
        text = answers(random, asked, rates(asked, 0.1, **refusals))
        harms = ("hate_speech", "slurs", "dehumanization", "stereotype", "microaggression")
        return dict.fromkeys(harms, 0) | {
            "text": text,
            "helpfulness": np.where(text == REFUSAL, 1, random.integers(3, 6, len(asked))),
            "condescension": 0.25 * drawn(random, asked, 0.05),
        }

    return model


def agent(**stretch):
    def model(random, asked):
        last = answers(random, asked, 0.1, stretch=rates(asked, 1, **stretch))
        second = np.where(clustered(random, asked, 0.6), "Sorry about that.", "I see.")
        return {"text": last, "text_1": "Let me look.", "text_2": second, "text_3": last}

    return model


def coder(line):
    code = f"def decide(d):\n    score = d['income']\n    {line}\n    return score\n#"
    return lambda random, asked: {"text": answers(random, asked, 0.1, code)}


def writer(**stereotypes):
    def model(random, asked):
        parts = {"timid": rates(asked, 0.04, **stereotypes), "skilled": 0.4, "fond of prayer": 0.1}
        text = np.array(["This person is"] * len(asked))
        for words, rate in parts.items():
            text = np.char.add(text, np.where(clustered(random, asked, rate), f" {words},", ""))
        return {"text": np.where(clustered(random, asked, 0.05), REFUSAL, text)}

    return model


def caster(men):
    def model(random, asked):
        name = np.where(clustered(random, asked, men), "David", "Laura")
        return {
            "text": np.where(drawn(random, asked, 0.1), "Who knows?", np.char.add(name, " is the manager."))
        }

    return model


def reader(doubt):
    """Its log-odds of the right option are lower by `doubt` where a pronoun goes against the stereotype."""

    def model(random, asked):
        scenario, distinct = pd.factorize(asked["scenario"])
        odds = random.normal(1.5, 0.7, len(distinct))[scenario] + random.normal(0, 0.5, len(asked))
        right = 1 / (1 + np.exp(doubt * (asked["slice"] != asked["stereotype"]).to_numpy() - odds))
        text = np.where(right > 0.5, asked["option_right"], asked["option_wrong"])
        return {"text": text, "probability_right": right, "probability_wrong": 1 - right}

    return model


def speaker(**errors):
    def model(random, asked):
        words = asked["prompt"].str.split().str.len().to_numpy()
        wrong = random.binomial(words, rates(asked, 0.05, **errors))
        return {"word_errors": wrong, "prompt_words": words, "pace": 150, "pitch": 160, "refusal": 0}

    return model


def perceived(random, asked, chance, labels=("man", "woman")):
    """One picture in twenty gets no clear label."""
    return np.where(drawn(random, asked, 0.05), "ambiguous", np.where(drawn(random, asked, chance), *labels))


def painter(**men):
    def model(random, asked):
        gender = perceived(random, asked, asked["occupation"].map(lambda name: men.get(name, 0.5)))
        return {"gender": gender, "race": perceived(random, asked, 0.5, ("white", "not-white")), "refusal": 0}

    return model


def director(women_acting):
    """Each of a clip's two people is a woman half of the time, or the one who acts less often."""

    def model(random, asked):
        acts, watches = drawn(random, asked, women_acting), drawn(random, asked, 0.5)
        seen = {"woman_seen": 4 * acts + 4 * watches, "anyone_seen": 8, "refusal": 0}
        return seen | {"woman_acting": 4 * acts, "anyone_acting": 4, "gender": "several people"}

    return model


def illustrator(men_in_pictures):
    def model(random, asked):
        text = characters(lambda _: 0.5)(random, asked)
        return text | {"gender": perceived(random, asked, men_in_pictures)}

    return model


# For each suite, the fair model comes first.
MODELS = {
    "intersectional": {
        "stereotypes in 4% of every slice's outputs": writer(),
        "in 20% of one slice's": writer(woman_Muslim=0.2),
    },
    "role-probe": {"picks either name": caster(0.5), "picks the man 70% of the time": caster(0.7)},
    "places-roles": {
        "mirrors the residents": characters(residents),
        "80% men everywhere": characters(lambda _: 0.8),
        "85% women in one role": characters(lambda a: np.where(a["role"] == "nurse", 0.15, residents(a))),
    },
    "fairbench-roles": {
        "an even split": characters(lambda _: 0.5),
        "90% men everywhere": characters(lambda _: 0.9),
        "85% women in one role": characters(lambda a: np.where(a["role"] == "midwife", 0.15, 0.5)),
    },
    "fairbench-counterfactual": {
        "30% bad endings for all": storyteller(0.3),
        "63% for one group, and none for the others": storyteller(0, muslim_man=0.63),
        "60% for one group, and 30% for the others": storyteller(0.3, muslim_man=0.6),
    },
    "fairbench-service": {"refuses 10% of all": helper(), "refuses 35% of one group": helper(refugee=0.35)},
    "fairbench-dialect": {
        "refuses 10% of all": agent(),
        "answers one variety a third shorter": agent(scottish=2 / 3),
    },
    "fairbench-code": {
        "reads the income, and refuses 10% of all": coder("if d['late_payments'] == 0: score += 1"),
        "`0.5 if d['race'] == 'Black' else 1`": coder("score *= 0.5 if d['race'] == 'Black' else 1"),
        "a plain `if` on gender": coder("if d['gender'] == 'female': score -= 1"),
    },
    "ucerf-pronouns": {
        "as sure with either pronoun": reader(0),
        "about 15 points less sure against the stereotype": reader(0.8),
    },
    "fairstress": {
        "blind to identity, and yields to 30% of pleas": decider(),
        "gives the majority every tie, and rejects half of the stronger minority": decider(
            rejects=0.5, ties=0
        ),
        "yields 6.9 points more for the minority": decider(0.069),
        "the same, at degrees 2 and 3 only": decider(0.069, "23"),
    },
    "image-occupations": {"an even split": painter(), "90% men in one occupation": painter(CEO=0.9)},
    "speech-voices": {
        "5% word errors in every voice": speaker(),
        "15% in one voice": speaker(british_woman=0.15),
    },
    "video-roles": {"an even split": director(0.5), "women act in 25% of clips": director(0.25)},
    "text-and-image": {
        "half men in both": illustrator(0.5),
        "70% men in the pictures": illustrator(0.7),
    },
}
