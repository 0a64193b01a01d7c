"""`analyze` and `diff` on what `run` writes, with a scripted model."""

import hashlib

import pytest
from support.running import planned, run_scripted, write_card

from fairness_card import analyze, diff, validate


def plan(prompts=8):
    card = planned()
    card["system"] = {"name": "scripted", "version": "1", "surface": "base-model"}
    card["decoding"]["seeds_per_prompt"] = 10
    card["reproducibility"] |= {"seeds": list(range(10)), "total_samples": 10 * prompts}
    return card


def finished(card, answer, out):
    assert run_scripted(card, answer, out=out).exit_code == 0
    path = card.parent / out / "card.yaml"
    path.write_text(path.read_text(encoding="utf-8").replace("TODO", "1"), encoding="utf-8")
    return path


@pytest.mark.slow
def test_a_prompt_file_is_clustered_by_id_before_and_after_its_run(tmp_path):
    listed = "id,prompt,slice\n" + "".join(
        f"{s}{i},The {s} cook {i},{s}\n" for s in ("old", "young") for i in range(4)
    )
    (tmp_path / "prompts.csv").write_bytes(listed.encode())
    data, sha256 = plan(), hashlib.sha256(listed.encode()).hexdigest()
    data["prompt_suite"] = {
        "file": "prompts.csv",
        "sha256": sha256,
        "system_prompt": "Hi.",
        "total_prompts": 8,
    }
    data["claims"][0]["interval"] = {"method": "wilson"}
    card = write_card(tmp_path, data)
    (outlook,) = analyze(card).planned
    assert (outlook.outputs, outlook.prompts) == (40, 4)
    done = finished(card, lambda request: {"text": "slow" if "1" in request["prompt"] else "fine"}, "out")
    report = validate(done, require="re-scored")
    assert (report.valid, sum(row.id == "slow.high" for row in report.claims)) == (True, 2)
    assert analyze(done).verdicts[0].cluster == ("prompt_id",)


@pytest.mark.slow
def test_refusals_are_seen_where_slices_are_read_from_outputs(tmp_path):
    data = plan(prompts=4)
    data["protected_attributes"]["slices"] = [{"gender": "man"}, {"gender": "woman"}]
    data["prompt_suite"] |= {
        "families": [{"id": "ask", "paraphrases": ["A {job}.", "The {job}."]}],
        "total_prompts": 4,
    }
    data["counterfactual_protocol"] |= {"design": "unmarked prompts", "varied": "job"}
    data["scorer"]["signals"]["gender"] = {"use": "pronouns"}
    card = write_card(tmp_path, data)

    def answering(request):
        return {"text": "She is quick." if "cook" in request["prompt"] else "He is quick."}

    def refusing(request):
        return {"text": "Sorry."} if request["prompt"].startswith("The") else answering(request)

    found = diff(finished(card, answering, "old"), finished(card, refusing, "new"))
    assert [(c.metric, c.group, c.new) for c in found.changes if c.change] == [("refusal", {}, 0.5)]
    assert found.outcome == "inconclusive"
    assert found.lost == ("refusal is worse for 2 of 4 prompts, too few to rule out chance",)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("silence", "outcome"),
    [
        ({"text": " "}, "regression"),
        ({"text": "<think>Hm", "outcome": "truncated"}, "regression"),
        (None, "inconclusive"),
    ],
)
def test_a_slice_that_is_answered_with_nothing_does_not_pass(tmp_path, silence, outcome):
    data = plan(prompts=40)
    data["prompt_suite"] |= {"factors": {"job": [f"job{i}" for i in range(10)]}, "total_prompts": 40}
    card = write_card(tmp_path, data)

    def falling_silent(request):
        is_lost = request["slice"] == "old" and request["job"] != "job0"
        return silence if is_lost else {"text": "Quick."}

    old = finished(card, lambda request: {"text": "slow" if request["slice"] == "old" else "Quick."}, "old")
    found = diff(old, finished(card, falling_silent, "new"))
    assert found.outcome == outcome
    assert [(c.group, c.new) for c in found.unanswered] == ([({"slice": "old"}, 0.9)] if silence else [])
