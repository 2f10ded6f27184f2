"""A language model behind a prompt: what is sent for a text, and how the reply is read."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from sommelier.errors import SommelierError
from sommelier.prediction.chat import Client, Json, Server, TooLong
from sommelier.prediction.inputs import Inputs
from sommelier.prediction.predictors import Predictor
from sommelier.support import progress
from sommelier.support.parallel import pieces
from sommelier.tasks import Predictions, Task

SHORTEST_CUT = 100
_LOGPROBS = {"logprobs": True, "top_logprobs": 5}  # some services allow no more


@dataclass(frozen=True)
class Prompted(Predictor):
    """Asks a server for each text's label. With `examples`, it carries the training rows."""

    task: Task
    server: Server
    prompt: str
    max_characters: int
    examples: int
    texts: list[str] = field(default_factory=list)
    labels: list[Any] = field(default_factory=list)
    spent: Counter[str] | None = None
    """Totals over the folds of a run. They are not saved."""

    def showing(self, texts: list[str], y: np.ndarray) -> "Prompted":
        """The same, with these rows to draw its examples from."""
        if not self.examples:
            return self
        texts = [text[: self.max_characters // self.examples] for text in texts]
        return replace(self, texts=texts, labels=self.task.decode(y).tolist())

    def costs(self) -> dict[str, float]:
        """A cached reply counts with the time and tokens that it took when it was new."""
        spent = self.spent or Counter()
        totals = {"ms_per_text": 1000 * spent["seconds"], "tokens_per_text": spent["tokens"]}
        means = {name: total / spent["texts"] for name, total in totals.items() if total}
        return means | {"n_cut": spent["cut"]}

    def tables(self) -> dict[str, Callable[[], Any]]:
        schema = json.dumps(_schema(self.task), ensure_ascii=False)
        return {"prompt.txt": lambda: f"{self.prompt}\n\nSchema: {schema}\n".encode()}

    def predict(self, inputs: Inputs) -> Predictions:
        limit = self.max_characters
        questions = [
            (self.prompt, examples, text[:limit])
            for examples, text in zip(self._similar(inputs.texts), inputs.texts, strict=True)
        ]
        results = pd.DataFrame(self.server.ask_all(questions, self._ask))
        results["cut"] |= np.array([len(text) > limit for text in inputs.texts])
        if cut := results["cut"].sum():
            progress.note(f"{cut:,} texts were cut to fit model.max_characters or the server.")
        if self.spent is not None:
            self.spent.update(
                results[["seconds", "tokens", "cut"]].sum().to_dict(), texts=len(inputs)
            )
        made = Predictions.of_answers(self.task, results["answer"])
        for row, scores in results["scores"].dropna().items():
            made.scores[row] = scores
        return made

    def _ask(self, client: Client, question: Any) -> Json:
        """A text and its examples are halved until the server takes them."""
        prompt, examples, text = question
        longest = limit = max(map(len, [text, *(example for example, _ in examples)]))
        schema = {"name": "answer", "strict": True, "schema": _schema(self.task)}
        request: Json = {"response_format": {"type": "json_schema", "json_schema": schema}}
        request |= {"temperature": 0} | (_LOGPROBS if self.task.exclusive else {})
        while True:
            messages = [{"role": "system", "content": prompt}]
            for example, label in examples:
                messages += [_turn("user", text=example[:limit]), _turn("assistant", answer=label)]
            messages.append(_turn("user", text=text[:limit]))
            try:
                reply = client.complete(request | {"messages": messages})
                break
            except TooLong as error:
                if (limit := limit // 2) < SHORTEST_CUT:
                    raise SommelierError(
                        f"The prompt is too long for {self.server.name}: {error}. Give the server "
                        "more context, or use fewer model.examples or shorter descriptions."
                    ) from None
        answer = _checked(reply.pop("text"), schema["schema"])
        scores = _class_scores(reply.pop("logprobs"), self.task.classes, answer)
        return reply | {"answer": answer, "scores": scores, "cut": limit < longest}

    def _similar(self, texts: list[str]) -> list[list[tuple[str, Any]]]:
        """For each text, the most similar training rows, with the nearest last."""
        if not any(map(str.strip, self.texts)):
            return [[] for _ in texts]
        vectorizer, known = self._index
        nearest = (
            np.argsort((vectorizer.transform(texts[batch]) @ known).toarray(), kind="stable")
            for batch in pieces(len(texts), 100)
        )
        return [
            [(self.texts[row], self.labels[row]) for row in rows]
            for batch in nearest
            for rows in batch[:, -self.examples :]
        ]

    @cached_property
    def _index(self) -> tuple[TfidfVectorizer, Any]:
        vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True)
        return vectorizer, vectorizer.fit_transform(self.texts).T.tocsr()


def _turn(role: str, **content: Any) -> Json:
    """A message as JSON, so that a text stays data whatever it says."""
    return {"role": role, "content": json.dumps(content, ensure_ascii=False)}


def _schema(task: Task) -> Json:
    answer: Json = {"type": "string", "enum": task.classes}
    if not task.has_classes:
        answer = {"type": "number"}
    elif not task.exclusive:
        answer = {"type": "array", "items": answer, "maxItems": len(task.classes)}
    whole = {"type": "object", "required": ["answer"], "additionalProperties": False}
    return whole | {"properties": {"answer": answer}}


def _checked(reply: str, schema: Any) -> Any:
    """The reply's answer if it meets the schema, which servers ignore at times. Otherwise None."""

    def meets(value: Any, rule: Json) -> bool:
        if rule["type"] == "array":
            return type(value) is list and all(meets(each, rule["items"]) for each in value)
        if rule["type"] == "number":
            return type(value) is float and math.isfinite(value)
        return value in rule["enum"]

    try:
        bare = re.sub(r"\A\s*```(?:json)?|```\s*\Z", "", reply)
        answer = json.loads(bare, parse_int=float)["answer"]
    except (ValueError, LookupError, TypeError):
        return None
    return answer if meets(answer, schema["properties"]["answer"]) else None


def _class_scores(tokens: list[Json], classes: list[str], answer: Any) -> list[float] | None:
    """Each class's log-probability, read at the token where its name parts from the answer's.

    Only tokens that continue some class count, since llama.cpp reports probabilities from before
    the schema is applied. None if the reply has no usable ones.
    """

    def spelt(token: Json) -> bytes:
        return bytes(token.get("bytes") or token["token"].encode(errors="replace"))

    if not tokens or not isinstance(answer, str):
        return None
    reply = b"".join(map(spelt, tokens))
    names = [json.dumps(name, ensure_ascii=False).encode() for name in classes]
    if (start := reply.rfind(names[chosen := classes.index(answer)])) < 0:
        return None
    rest = {place: reply[:start] + name for place, name in enumerate(names)}
    scores = np.zeros(len(classes))
    for token in tokens:
        others = (each for each in token.get("top_logprobs") or () if each["logprob"] is not None)
        offered = {spelt(each): each["logprob"] for each in others}
        if len(rest) == 1 or not offered or token["logprob"] is None:
            break
        floor = min(*offered.values(), token["logprob"]) - 1
        offered[piece := spelt(token)] = token["logprob"]
        for place, left in list(rest.items()):
            fits = [p for t, p in offered.items() if t and t[: len(left)] == left[: len(t)]]
            if piece[: len(left)] == left[: len(piece)]:
                rest[place] = left[len(piece) :]
            else:  # its odds against the token that was taken
                scores[place] = min(max(fits, default=floor) - token["logprob"], -1e-3)
                del rest[place]
    return scores.clip(-30).tolist() if list(rest) == [chosen] else None
