import json
import os
import subprocess
import threading
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import f1_score

import sommelier
from sommelier import SommelierError
from sommelier.prediction import chat
from sommelier.prediction.prompted import _class_scores
from tests.chat_server import ChatServer, answer, completion, error, text_of
from tests.programs import COMMAND, TICKETS, command, in_process

KEY = "sk-quite-secret-0123456789"
PETS = pd.DataFrame(
    {
        "text": [f"{n}: a {pet}" for n in range(50) for pet in ("cat", "dog")],
        "label": ["cat", "dog"] * 50,
    }
)


def by_last_word(request):
    return answer(text_of(request).split()[-1])


@pytest.fixture
def server(workdir, tmp_path, monkeypatch):
    monkeypatch.setenv("SOMMELIER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with ChatServer(by_last_word) as running:
        yield running


def llm(server, *settings):
    return ["model=llm", f"model.url={server.url}", "model.name=m", *settings]


def sent(server):
    return [text_of(request) for request in server.requests]


def test_only_scored_rows_are_sent_and_each_only_once(server):
    described = [
        "target.classes={cat: it purrs}",
        "model.instructions=Mind the pet, not the number",
    ]
    result = sommelier.run(llm(server, *described), PETS)
    assert sorted(sent(server)) == sorted(result.predictions["text"])
    assert (result.metrics["f1_macro"], result.metrics["tokens_per_text"]) == (1, 42)
    request = server.requests[0]
    prompt = request["messages"][0]["content"]
    assert '"cat": it purrs' in prompt and "Mind the pet, not the number" in prompt
    assert result.artifact("prompt.txt").read_text().startswith(prompt)
    schema = request["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["answer"]["enum"] == ["cat", "dog"]

    sommelier.sweep(llm(server, *described, "split.per_class=2,4"), PETS)
    sommelier.run(llm(server, *described, "split=cv"), PETS)
    assert sorted(sent(server)) == sorted(PETS["text"])
    assert not any(KEY.encode() in p.read_bytes() for p in Path("..").rglob("*") if p.is_file())


def test_examples_are_the_most_similar_training_rows(server):
    result = sommelier.run(llm(server, "model.examples=3"), PETS)
    for request in server.requests:
        turns = [json.loads(each["content"]) for each in request["messages"][1:-1]]
        texts, labels = [t["text"] for t in turns[::2]], [t["answer"] for t in turns[1::2]]
        assert len(texts) == 3 and not {*texts} & {*result.predictions["text"]}
        assert labels == [text.split()[-1] for text in texts]
    result.model.predict("an odd 47: a cat or dog")
    nearest = {
        json.loads(each["content"])["text"] for each in server.requests[-1]["messages"][1::2]
    }
    assert {"47: a cat", "47: a dog"} - {*result.predictions["text"]} <= nearest


def test_invalid_answers_and_refusals_are_counted_misses(server):
    bad = [
        completion("cat"),
        answer("bird"),
        completion(None),
        answer(["cat"]),
        completion('{"ans'),
    ]
    bad.append(error(400, "filtered", code="content_filter"))
    server.respond = lambda request: bad.pop() if bad else by_last_word(request)
    result = sommelier.run(llm(server, "model.concurrency=1"), PETS)
    made = result.predictions
    assert result.metrics["n_unanswered"] == (made["predicted"] == "").sum() == 6
    expected = f1_score(made["true"], made["predicted"], labels=["cat", "dog"], average="macro")
    assert result.metrics["f1_macro"] == pytest.approx(expected)


def test_replies_in_parts_and_without_log_probabilities_are_read(server):
    def respond(request):
        text = json.dumps({"answer": text_of(request).split()[-1]})
        token = {"token": text, "logprob": None}
        logprobs = {"content": [token | {"top_logprobs": [token, token | {"logprob": -1}]}]}
        return completion([{"type": "text", "text": text}], logprobs=logprobs)

    server.respond = respond
    assert sommelier.run(llm(server), PETS).metrics["f1_macro"] == 1


def test_numbers_and_label_sets(server):
    server.respond = lambda request: answer(int(text_of(request).split(":")[0]) + 2)
    numbers = PETS.assign(label=np.arange(100) // 2)
    assert sommelier.run(llm(server, "target=number"), numbers).metrics["mae"] == 2
    server.respond = lambda request: answer([text_of(request).split()[-1], "pet"])
    sets = PETS.assign(label=[[pet, "pet"] for pet in PETS["label"]])
    assert sommelier.run(llm(server), sets).metrics["f1_macro"] == 1


def test_rate_limits_are_retried_and_refused_parameters_left_out(server):
    tries = Counter()

    def respond(request):
        tries[text_of(request)] += 1
        if tries[text_of(request)] < 3:
            return error(429, "slow down")
        if "temperature" in request or "top_logprobs" in request:
            return error(
                400, f"Unsupported: {'temperature' if 'temperature' in request else 'logprobs'}"
            )
        return by_last_word(request)

    server.respond = respond
    assert sommelier.run(llm(server), PETS).metrics["f1_macro"] == 1


def test_a_text_that_is_too_long_is_cut_and_counted(server):
    too_long = error(400, "request (5028 tokens) exceeds the available context size (2048 tokens)")
    server.respond = lambda r: too_long if len(text_of(r)) > 300 else answer(text_of(r)[:3])
    long = PETS.assign(text=[f"{pet} " + f"w{n} " * 200 for n, pet in enumerate(PETS["label"])])
    metrics = sommelier.run(llm(server), long).metrics
    assert (metrics["f1_macro"], metrics["n_cut"]) == (1, metrics["n_test"])
    server.respond = lambda request: too_long
    with pytest.raises(SommelierError, match="prompt is too long"):
        sommelier.run(llm(server), PETS)


@pytest.mark.parametrize(
    ("respond", "cause"),
    [
        (lambda _: error(401, f"Bad key {KEY}"), "refused the key"),
        (lambda _: error(404, f"No model m for {KEY}"), "No model m"),
        (lambda _: error(503, "down"), "answered 503"),
        (lambda _: error(504, "It took too long"), "answered 504"),
        (lambda _: completion("", finish_reason="error"), "failed: run again"),
        (lambda _: (200, b"<html>"), "no chat completion"),
        (lambda _: time.sleep(1), "timed out"),
        (lambda _: 1 / 0, "cannot be reached"),
    ],
)
def test_a_failing_server_ends_the_run(server, monkeypatch, respond, cause):
    monkeypatch.setattr(chat, "_RETRIES", 0)
    server.respond = respond
    with pytest.raises(SommelierError, match=cause) as raised:
        sommelier.run(llm(server, "model.timeout=0.5", "model.concurrency=2"), PETS)
    assert KEY not in str(raised.value) and len(server.requests) <= 2


@pytest.mark.parametrize("url", ["null", "localhost:8080", "http://me:secret@localhost/v1"])
def test_there_is_no_default_address_and_none_with_a_password(workdir, url):
    with pytest.raises(SommelierError, match=r"model\.url") as raised:
        sommelier.run(["model=llm", "model.name=m", f"model.url={url}"], PETS)
    assert "secret" not in str(raised.value)


def test_someone_else_s_model_does_not_get_the_key(server, tmp_path, monkeypatch):
    sommelier.run(llm(server), PETS)
    in_process("export", "shipped", "--refit")
    assert "openai==" in Path("shipped/requirements.txt").read_text()
    assert not [*Path("shipped").rglob("*.pkl")]
    done = command("predict", "--model", "shipped", "my dog")
    assert done.stdout == "dog\n" and server.url in done.stderr
    assert KEY in str(server.requests[-1]["headers"])

    monkeypatch.setenv("SOMMELIER_CACHE", str(tmp_path / "another user"))
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Api-Key: {KEY}")
    model = sommelier.load_model("shipped")
    assert model.predict("her cat")[0] == "cat" and KEY not in str(server.requests[-1]["headers"])
    sommelier.run(["experiments=shipped/config.yaml", "model.name=other"])
    assert server.requests[-1]["model"] == "other"
    assert KEY not in str(server.requests[-1]["headers"])
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert model.predict("his cat")[0] == "cat" and KEY in str(server.requests[-1]["headers"])


def test_a_killed_run_resumes(server):
    PETS.to_csv("pets.csv", index=False)
    stuck = threading.Event()

    def respond(request):
        if len(server.requests) == 8:
            stuck.set()
            time.sleep(60)
        return by_last_word(request)

    server.respond = respond
    settings = llm(server, "data.path=pets.csv", "data.label=label", "model.concurrency=1")
    with subprocess.Popen([*COMMAND, *settings], stdout=subprocess.DEVNULL) as process:
        assert stuck.wait(120)
        process.kill()
    del server.requests[-1]  # it was never answered
    server.respond = by_last_word
    assert sorted(sommelier.run(settings).predictions["text"]) == sorted(sent(server))


def test_probabilities_count_only_tokens_that_continue_a_class():
    def token(taken, others):
        offered = [{"token": t, "logprob": np.log(p)} for t, p in others.items()]
        return {"token": taken, "logprob": np.log(others[taken]), "top_logprobs": offered}

    tokens = [
        token('{"answer":', {'{"answer":': 0.01, "Sure": 0.9}),
        token(' "', {' "': 0.5}),
        token("bill", {"Late": 0.8, "bill": 0.06, "ship": 0.03, "x": 1e-9}),
        token("ing", {"ing": 0.6, " of": 0.15, "x": 1e-9}),
        token('"}', {'"}': 0.2}),
    ]
    scores = _class_scores(tokens, ["bill of lading", "billing", "other", "shipping"], "billing")
    assert softmax(scores) == pytest.approx(np.array([0.25, 1, 0, 0.5]) / 1.75, abs=1e-6)
    assert _class_scores(tokens[:2], ["billing", "other"], "billing") is None


@pytest.mark.skipif("SOMMELIER_TEST_LLM" not in os.environ, reason="needs a real server")
def test_a_real_server_keeps_to_the_schema_and_gives_probabilities(workdir):
    server = ["model=llm", f"model.url={os.environ['SOMMELIER_TEST_LLM']}", "model.name=small"]
    table = pd.read_csv(TICKETS)
    result = sommelier.run([*server, "data.label=queue", "data.text=body"], table[:80])
    assert set(result.predictions["predicted"]) <= set(table["queue"])
    assert result.metrics["tokens_per_text"] > 50 and result.predictions["confidence"].nunique() > 3
    assert result.model.predict("parcel " * 800)[0] in set(table["queue"])
