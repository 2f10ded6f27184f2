"""A chat completions server: requests side by side, with each reply cached as it arrives."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

from sommelier.errors import SommelierError
from sommelier.support import cache, progress
from sommelier.support.digests import digest

Json = dict[str, Any]

_RETRIES = 4
_OPTIONAL = ("logprobs", "temperature", "response_format")
"""Parts of a request that some servers and models refuse. Answers are checked anyway."""
_TOO_LONG = ("context length", "context size", "context window", "context_length", "is too long")


class TooLong(SommelierError):
    """The request does not fit the model's context."""


@dataclass(frozen=True)
class Server:
    """The address of a chat completions server, and the model to ask there."""

    url: str
    name: str
    concurrency: int
    timeout: float

    def ask_all(self, questions: list[Any], ask: Callable[["Client", Any], Json]) -> list[Json]:
        """`ask(client, question)` for each distinct question that the cache has no result for."""
        keys = [digest([self.url, self.name, question]) for question in questions]
        # Under the lock, parallel jobs with the same questions do not both pay for them.
        lock = cache.exclusive(digest(keys)) if cache.enabled() else nullcontext()
        with lock, _replies() as replies:
            found = {key: replies.get(key) for key in keys}
            new = {k: q for k, q in zip(keys, questions, strict=True) if found[k] is None}
            if not new:
                return [found[key] for key in keys]
            progress.note(f"Sending {len(new):,} of {len(keys):,} texts to {self.url}.")
            named = os.environ.get("OPENAI_BASE_URL", "").rstrip("/") == self.url.rstrip("/")
            client = Client(self, with_key=named or bool(replies.get(_consent(self.url))))
            failed = threading.Event()

            def work(key: str) -> None:
                if failed.is_set():
                    return
                try:
                    found[key] = ask(client, new[key])
                except BaseException:
                    failed.set()
                    raise
                replies.put(key, found[key])

            with (
                closing(client.sdk),
                progress.task(f"Asking {self.name}", len(new)) as advance,
                ThreadPoolExecutor(self.concurrency) as pool,
            ):
                try:
                    for done in as_completed([pool.submit(work, key) for key in new]):
                        done.result()
                        advance(1)
                finally:
                    failed.set()  # after an interrupt, only the requests under way are finished
        return [found[key] for key in keys]


def trust(url: str) -> None:
    """Remember on this machine that the user's key may go to this address."""
    with _replies() as replies:
        replies.put(_consent(url), True)


def _consent(url: str) -> str:
    return digest(["key", url, os.environ.get("OPENAI_API_KEY")])


class Client:
    """Sends requests, and turns the server's failures into errors that name their cause."""

    def __init__(self, server: Server, with_key: bool) -> None:
        import openai

        self.server, self.with_key = server, with_key
        self.key = os.environ.get("OPENAI_API_KEY", "").strip()
        self.refused: set[str] = set()
        self.sdk = openai.OpenAI(
            base_url=server.url,
            api_key=(with_key and self.key) or "none",
            timeout=server.timeout,
            max_retries=_RETRIES,
            # A redirect would take the texts to an address that the user did not name.
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, event_hooks={"request": [] if with_key else [_anonymise]}
            ),
        )

    def complete(self, request: Json) -> Json:
        """The `text` and `logprobs` of the reply, and the `tokens` and `seconds` that it took."""
        import openai

        body = {k: v for k, v in request.items() if k.removeprefix("top_") not in self.refused}
        body["model"], started = self.server.name, time.perf_counter()
        try:
            # The typed call takes several times as long, which would keep a quick server waiting.
            reply: Any = self.sdk.post("/chat/completions", body=body, cast_to=object)
            choice = reply["choices"][0]
            if choice.get("finish_reason") != "error":
                text = choice["message"].get("content") or ""
                text = text if isinstance(text, str) else "".join(p.get("text", "") for p in text)
                return {
                    "text": text,
                    "logprobs": (choice.get("logprobs") or {}).get("content") or [],
                    "tokens": (reply.get("usage") or {}).get("total_tokens") or 0,
                    "seconds": time.perf_counter() - started,
                }
            problem = "failed: run again"
        except openai.APIStatusError as error:
            said = str(error.body or error.message)
            said = said.replace(self.key, "***") if self.key else said
            if error.code == "content_filter":
                return {"text": "", "logprobs": [], "tokens": 0, "seconds": 0.0}
            if error.status_code == 413 or any(each in said.lower() for each in _TOO_LONG):
                raise TooLong(said) from None
            named = {each for each in _OPTIONAL if each in body and each in said}
            if named and error.status_code in (400, 403, 422):
                self.refused |= named
                return self.complete(request)
            problem = self._explained(error.status_code, said)
        except openai.APITimeoutError:
            problem = "timed out. Raise model.timeout, or lower model.concurrency"
        except openai.APIConnectionError:
            problem = "cannot be reached. Start it, or correct model.url"
        except (ValueError, LookupError, TypeError, AttributeError):
            problem = "sent no chat completion. Check model.url, which often ends in /v1"
        raise SommelierError(f"The server at {self.server.url} {problem}. Answers so far are kept.")

    def _explained(self, status: int, said: str) -> str:
        if status not in (401, 403):
            cure = "Lower model.concurrency" if status == 429 else "Check it, and model.name"
            return f"answered {status}: {said[:300]}. {cure}"
        if self.key and not self.with_key:
            return (
                "wants a key. Yours was not sent, since no run of yours has named that address. "
                f"If you trust it, set OPENAI_BASE_URL={self.server.url}"
            )
        return f"refused the key ({status}). Set OPENAI_API_KEY to one that it takes"


def _anonymise(request: Any) -> None:
    """Remove every header that the SDK may have filled from the user's environment."""
    for name in {*request.headers} - {"host", "accept", "content-type", "content-length"}:
        del request.headers[name]


class _Replies:
    """JSON values by key, which any thread may add to."""

    def __init__(self, database: str) -> None:
        self.connection = sqlite3.connect(database, 60, check_same_thread=False)
        self.connection.executescript(
            "PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS replies (key PRIMARY KEY, value)"
        )
        self.lock = threading.Lock()

    def get(self, key: str) -> Any:
        row = self.connection.execute("SELECT value FROM replies WHERE key = ?", [key]).fetchone()
        return row and json.loads(row[0])

    def put(self, key: str, value: object) -> None:
        with self.lock, self.connection:
            self.connection.execute("REPLACE INTO replies VALUES (?, ?)", [key, json.dumps(value)])


@contextmanager
def _replies() -> Iterator[_Replies]:
    """Replies cost money, so they are kept apart from the entries that the cache evicts."""
    path = cache.folder() / "replies.sqlite"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replies = _Replies(str(path))
    except (OSError, sqlite3.Error) as error:
        progress.note(f"Replies are not cached in {path}: {error}. Set SOMMELIER_CACHE elsewhere.")
        replies = _Replies(":memory:")
    with closing(replies.connection):
        yield replies
