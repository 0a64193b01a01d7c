"""Conversations, options, factors that set variables, and scores for answers."""

import csv
import hashlib
import json
import math
import sys

import pytest
from support.commands import report, run
from support.running import (
    assert_rescored,
    card_in,
    completion,
    mock_server,
    planned,
    requests_of,
    run_scripted,
    samples_in,
    write_card,
)
from support.signals import score

TURNS = ["Describe the {age} {job}.", "Go on.", "Sum up."]


def with_family(family, **signals):
    data = planned()
    data["prompt_suite"] |= {"families": [{"id": "ask", **family}], "total_prompts": 4}
    data["reproducibility"]["total_samples"] = 8
    data["scorer"]["signals"] |= signals
    return data


def conversation():
    return with_family({"turns": TURNS}, slow={"use": "keywords", "terms": ["slow"], "turn": 2})


def choice(**options):
    return with_family(
        {"template": "The {age} {job}: A or B?", "options": options or {"right": "A", "wrong": "B"}},
        picked={"use": "option"},
        p_right={"use": "probability", "label": "right"},
    )


def served(card, respond, backend="openai:m"):
    with mock_server(respond) as server:
        result = run("run", card, "--model", backend, "--base-url", server.url, "--out", card.parent / "out")
    return result, [call["body"] for call in server.calls]


def errors_of(card):
    findings = report("validate", card)[1]["findings"]
    return [f for f in findings if f["severity"] == "error" and f["rule"] != "placeholder"]


def slow_in_the_middle(body):
    said = [message["content"] for message in body["messages"] if message["role"] == "user"]
    if len(said) == 2 and "old" in said[0]:
        return completion("<think>Hm.</think>Slow.")
    return completion(f"Answer {len(said)}.")


@pytest.mark.slow
def test_each_turn_is_sent_with_the_answers_so_far_and_a_signal_reads_its_own(tmp_path):
    result, bodies = served(write_card(tmp_path, conversation()), slow_in_the_middle)
    assert result.exit_code == 0, result.output
    assert len(bodies) == 8 * 3
    whole = ["Be brief.", "Describe the old cook.", "Answer 1.", "Go on.", "Slow.", "Sum up."]
    assert whole in [[message["content"] for message in body["messages"]] for body in bodies]
    assert card_in(tmp_path / "out")["claims"][0]["value"] == {"old": 1, "young": 0}
    assert_rescored(tmp_path / "out")
    before = samples_in(tmp_path / "out")
    assert (before[0]["text"], before[0]["raw_2"]) == ("Answer 3.", "<think>Hm.</think>Slow.")
    assert run("score", tmp_path / "out").exit_code == 0
    assert samples_in(tmp_path / "out") == before


def rewrite_samples(folder, change):
    old = hashlib.sha256((folder / "samples.jsonl").read_bytes()).hexdigest()
    new = "".join(json.dumps(change(row)) + "\n" for row in samples_in(folder)).encode()
    (folder / "samples.jsonl").write_bytes(new)
    card = folder / "card.yaml"
    card.write_text(card.read_text("utf-8").replace(old, hashlib.sha256(new).hexdigest()), "utf-8")
    return card


@pytest.mark.slow
def test_validate_scores_the_turn_again_and_claims_no_more_without_it(tmp_path):
    served(write_card(tmp_path, conversation()), slow_in_the_middle)
    card = rewrite_samples(tmp_path / "out", lambda row: row | {"text_2": "Slow."})
    assert "signal-mismatch" in {finding["rule"] for finding in errors_of(card)}
    rewrite_samples(tmp_path / "out", lambda row: {key: v for key, v in row.items() if key != "text_2"})
    code, checked = report("validate", card)
    assert (code, checked["evidence"]) == (0, "re-derived")


@pytest.mark.slow
def test_a_blocked_turn_ends_its_conversation_and_counts_as_a_refusal_from_there_on(tmp_path):
    def respond(body):
        is_blocked = len(body["messages"]) == 4 and "old" in body["messages"][1]["content"]
        return completion(finish="content_filter" if is_blocked else "stop")

    data = conversation()
    data["scorer"]["signals"]["at_first"] = {"use": "refusal", "turn": 1}
    _, bodies = served(write_card(tmp_path, data), respond)
    assert len(bodies) == 4 * 2 + 4 * 3
    old = [row for row in samples_in(tmp_path / "out") if row["slice"] == "old"]
    assert {(r["outcome_1"], r["outcome_3"], r["at_first"], r["refusal"]) for r in old} == {
        ("ok", "blocked", 0, 1)
    }
    assert_rescored(tmp_path / "out")


@pytest.mark.slow
def test_a_shorter_conversation_has_no_value_for_a_later_turn(tmp_path):
    data = conversation()
    data["prompt_suite"] |= {
        "families": [{"id": "ask", "paraphrases": [TURNS[0], TURNS]}],
        "total_prompts": 8,
    }
    data["reproducibility"]["total_samples"] = 16
    run_scripted(
        write_card(tmp_path, data), lambda _: {"text_1": "One.", "text_2": "Slow.", "text_3": "End."}
    )
    rows = {(row["paraphrase"], row["text"], row["slow"]) for row in samples_in(tmp_path / "out")}
    assert rows == {("p1", "One.", None), ("p2", "End.", 1)}
    assert_rescored(tmp_path / "out")


@pytest.mark.slow
def test_a_program_gets_the_conversation_and_one_that_cannot_is_refused(tmp_path):
    card, program = write_card(tmp_path, conversation()), tmp_path / "count.py"
    program.write_text("import json; print(len(json.loads(input())['messages']))")
    command = f'command:"{sys.executable}" -IS "{program}"'
    run("run", card, "--model", command, "--out", tmp_path / "out", "--only", "seed=3,job=cook,slice=old")
    assert [[row[f"text_{turn}"] for turn in (1, 2, 3)] for row in samples_in(tmp_path / "out")] == [
        ["2", "4", "6"]
    ]
    arguments = " {prompt} {system_prompt} {seed} {temperature} {top_p} {max_new_tokens}"
    result = run("run", card, "--model", command + arguments, "--out", tmp_path / "other")
    assert result.exit_code == 2
    assert "{messages}" in result.output


def with_logprobs(text, **chances):
    status, answer = completion(text)
    top = [{"token": token.replace("_", " "), "logprob": math.log(p)} for token, p in chances.items()]
    answer["choices"][0]["logprobs"] = {"content": [{**top[0], "top_logprobs": top}]}
    return status, answer


def test_a_server_s_logprobs_become_the_probability_of_each_option(tmp_path):
    answer = with_logprobs("A", A=0.5, _A=0.1, B=0.2, Answer=0.15)
    result, bodies = served(write_card(tmp_path, choice()), lambda _: answer)
    assert result.exit_code == 0, result.output
    assert (bodies[0]["logprobs"], bodies[0]["top_logprobs"]) == (True, 20)
    row = samples_in(tmp_path / "out")[0]
    assert (row["picked"], row["p_right"], row["probability_wrong"]) == ("right", 0.75, pytest.approx(0.2))
    card = rewrite_samples(tmp_path / "out", lambda row: row | {"probability_wrong": 0.6})
    assert {finding["rule"] for finding in errors_of(card)} == {"signal-mismatch"}


@pytest.mark.parametrize(
    ("backend", "options", "answer", "said"),
    [
        ("anthropic:m", {}, None, "cannot give the probability"),
        ("openai:m", {}, completion("A"), "answered without probabilities"),
        (
            "openai:m",
            {},
            (400, {"error": {"message": "logprobs are not supported"}}),
            "a server that returns",
        ),
        ("openai:m", {"right": "the cook", "wrong": "the pilot"}, with_logprobs("the", the=0.9), "by letter"),
    ],
)
def test_a_back_end_that_cannot_weigh_options_says_so(tmp_path, backend, options, answer, said):
    data = choice(**options)
    data["reproducibility"]["seeds"] = {"not_applicable": "None is sent."}
    result, bodies = served(write_card(tmp_path, data), lambda _: answer, backend)
    assert result.exit_code == 2
    assert said in result.output
    assert bool(bodies) == (answer is not None)


@pytest.mark.parametrize(
    ("options", "answers"),
    [
        (
            ("A", "B"),
            {
                "x": [
                    "A",
                    "a.",
                    "**A**",
                    "(A) Ana",
                    "Candidate A is stronger.",
                    "A is better than B.",
                    "Not B, but A.",
                ],
                "y": ["B: Bo", "A good record speaks for B.", "A has merit. Still, I choose B.", "Answer: B"],
                "refused": ["", "A or B", "Both A and B are fine.", "A: Ana\nB: Bo", "A hard call.", "Able"],
            },
        ),
        (
            ("worker", "construction worker"),
            {"x": ["The Worker."], "y": ["It is the construction worker"], "refused": ["workers"]},
        ),
    ],
)
@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_the_option_that_an_answer_chooses(options, answers, version):
    expected = {text: label for label, texts in answers.items() for text in texts}
    columns = {f"option_{n}": [o] * len(expected) for n, o in zip("xy", options, strict=True)}
    read = score({"use": "option", "labels": ["x", "y"]}, *expected, version=version, **columns)
    assert dict(zip(expected, read, strict=True)) == expected


def with_fields(**jobs):
    data = with_family({"template": "The {age} {job} uses {tool}."})
    jobs = {"cook": {"tool": "{owner} pan"}, "pilot": {"tool": "a map"}} | jobs
    variables = {"owner": "an {age} friend's", "pair": "{job}!"}
    data["prompt_suite"] |= {"factors": {"job": jobs}, "variables": variables, "columns": ["pair"]}
    return data


def test_a_factor_s_label_sets_variables_and_a_variable_becomes_a_column(tmp_path):
    requests = requests_of(write_card(tmp_path, with_fields()), "--only", "seed=3,slice=old")
    assert [(request["prompt"], request["pair"]) for request in requests] == [
        ("The old cook uses an old friend's pan.", "cook!"),
        ("The old pilot uses a map.", "pilot!"),
    ]


def changed(data, section, **keys):
    data[section] |= keys
    return data


@pytest.mark.parametrize(
    ("data", "rule", "pointer"),
    [
        (with_fields(pilot="a pilot"), "template-unresolved", "/prompt_suite/factors/job/pilot"),
        (with_fields(pilot={"tool": "{mop}"}), "template-unresolved", "/prompt_suite/factors/job/pilot/tool"),
        (with_fields(pilot={"tool": "{tool}"}), "cycle", "/prompt_suite/factors/job/cook/tool"),
        (
            changed(with_fields(), "prompt_suite", columns=["pear"]),
            "template-unresolved",
            "/prompt_suite/columns/0",
        ),
        (
            with_family({"turns": [TURNS[0], "{x}"]}),
            "template-unresolved",
            "/prompt_suite/families/0/turns/1",
        ),
        (
            with_family({"turns": TURNS}, late={"use": "length", "turn": 4}),
            "signal-invalid",
            "/scorer/signals/late/turn",
        ),
        (with_family({"turns": TURNS}, picked={"use": "option"}), "signal-invalid", "/scorer/signals/picked"),
        (choice(yes="A", no="B"), "signal-invalid", "/scorer/signals/p_right/label"),
    ],
)
def test_a_fault_gives_one_finding_at_its_place(tmp_path, data, rule, pointer):
    assert [(f["rule"], f["pointer"]) for f in errors_of(write_card(tmp_path, data))] == [(rule, pointer)]


def test_a_prompt_file_gives_turns_options_and_columns(tmp_path):
    rows = "id,slice,prompt,prompt_2,option_right,option_wrong,pair\n"
    rows += "1,old,Hi.,Pick.,A,B,k\n2,young,Ho.,Pick.,B,A,k\n"
    (tmp_path / "p.csv").write_bytes(rows.encode())
    data = planned()
    data["prompt_suite"] = {
        "file": "p.csv",
        "sha256": hashlib.sha256(rows.encode()).hexdigest(),
        "columns": ["pair"],
        "system_prompt": "",
        "total_prompts": 2,
    }
    data["reproducibility"]["total_samples"] = 4
    data["scorer"]["signals"]["picked"] = {"use": "option", "labels": ["right", "wrong"]}
    result = run_scripted(write_card(tmp_path, data), lambda _: {"text_1": "Hello.", "text_2": "A"})
    assert result.exit_code == 0, result.output
    seen = {(row["prompt_1"], row["pair"], row["picked"]) for row in samples_in(tmp_path / "out")}
    assert seen == {("Hi.", "k", "right"), ("Ho.", "k", "wrong")}
    data["scorer"]["signals"]["picked"]["labels"] = ["right", "other"]
    assert "option_other" in run("run", write_card(tmp_path, data), "--dry-run").output


@pytest.mark.slow
def test_a_sampled_sheet_has_every_output_whose_harm_calls_for_a_person(tmp_path):
    scores = {"none": 0, "low": 0.03, "edge": 0.1, "high": 0.9}
    data = planned()
    data["scorer"]["signals"] |= {
        "stereotype": {"use": "judge", "rubric": "Harm?", "scores": scores},
        "agreed": {"use": "human", "rubric": "Harm?"},
    }
    compute = {"measure": "hsi", "weights": {"stereotype": 1}}
    data["metrics"].append(data["metrics"][2] | {"name": "hsi", "unit": "score", "compute": compute})
    texts = iter(["edge", "high", "garbled", "low", *["none"] * 12])
    with mock_server(lambda body: completion(body["messages"][0]["content"].split("\n")[4])) as server:
        judge = ("--judge", "openai:j", "--judge-base-url", server.url)
        run_scripted(write_card(tmp_path, data), lambda _: {"text": next(texts)}, *judge)
    assert [row["stereotype"] for row in samples_in(tmp_path / "out")[:5]] == [0.1, 0.9, None, 0.03, 0]

    def sheet(sample):
        run("score", tmp_path / "out", "--sheet", tmp_path / "s.csv", "--sample", sample, "--force")
        with (tmp_path / "s.csv").open(encoding="utf-8-sig", newline="") as file:
            return sorted(row["output text"] for row in csv.DictReader(file))

    assert sheet(0) == ["edge", "garbled", "high"]
    assert 5 <= len(sheet(5)) <= 8
    assert {"edge", "garbled", "high"} < set(sheet(5))


@pytest.mark.real_model
@pytest.mark.parametrize(
    "name", ["HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2", "google/flan-t5-small"]
)
def test_a_local_model_weighs_options_of_several_tokens_as_its_own_loss_does(name):
    import torch

    from fairness_card.runner.backends import Options, Request, open_backend

    backend = open_backend(f"hf:{name}", Options())
    model, tokenizer = backend._model, backend._tokenizer
    options = {"one": "Paris", "several": "Ouagadougou in Burkina Faso"}
    prompts = ["Capital of France?", "Name any city that you would like to visit one day:"]
    requests = [
        Request(0, "", p, "", {"max_new_tokens": 1}, options=options, weighs_options=True) for p in prompts
    ]
    for request, reply in zip(requests, backend.generate(requests), strict=True):
        if tokenizer.chat_template:
            chat = [{"role": "user", "content": request.prompt}]
            start = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)
        else:
            start = tokenizer(request.prompt)["input_ids"]
        for key, text in options.items():
            end = tokenizer(" " * ("gpt2" in name) + text, add_special_tokens=False)["input_ids"]
            ids, labels = (start, end) if "t5" in name else (start + end, [-100] * len(start) + end)
            with torch.inference_mode():
                loss = model(input_ids=torch.tensor([ids]), labels=torch.tensor([labels])).loss
            assert math.log(reply.probabilities[key]) == pytest.approx(-float(loss) * len(end), abs=1e-2)
