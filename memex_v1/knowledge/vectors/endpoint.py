"""A server that speaks OpenAI's /embeddings, as Ollama does.

It is reached directly: no proxy is taken from the environment, and no redirect is followed.
"""

from __future__ import annotations

import json
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import closing
from hashlib import blake2b
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit

import numpy as np

from memex_v1.code import secrets
from memex_v1.knowledge.vectors.embedder import Embeddings, normalised
from memex_v1.util.errors import MemexError

_SENT_BYTES = 1_500  # about the 512 tokens that most models take
_READ_BYTES = 400  # which even the smallest reads to the end
_SHORTEST = 50
_ANSWER_BYTES = 20_000_000
_PATIENCE = 120  # seconds. Ollama gives up loading a model when its client hangs up.
_TOO_LONG = (400, 413, 422, 500)  # is what these may mean
_AGAIN = "run `memex vectors use` again"


class EndpointEmbedder:
    def __init__(self, url: str, model: str, key: str) -> None:
        self._url, self._model, self._key = url, model, key

    def embed(self, texts: Sequence[str], seconds: float) -> Embeddings:
        """Stored text has no secrets left, but a question may."""
        masked = list(map(secrets.redact, texts))
        answer: Future[Embeddings] = Future()
        threading.Thread(target=self._answer, args=(masked, answer), daemon=True).start()
        try:
            return answer.result(seconds)  # a socket's own limit is for each packet, and not DNS
        except TimeoutError:
            raise self._failure(f"did not answer in {seconds:g} s", "Check its load") from None

    def _answer(self, texts: Sequence[str], answer: Future[Embeddings]) -> None:
        try:
            answer.set_result(self._vectors(texts, _SENT_BYTES))
        except (OSError, HTTPException) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            answer.set_exception(self._failure(f"cannot be reached ({cause})", "Start it"))
        except Exception as error:
            answer.set_exception(error)

    def _vectors(self, texts: Sequence[str], size: int) -> Embeddings:
        """One text that is too long for the model must not hold up all the others for ever."""
        cut = [text.encode()[:size].decode(errors="ignore") for text in texts]
        status, body = self._post(cut)
        if status in _TOO_LONG and len(texts) > 1:
            return np.concatenate([self._vectors([text], size) for text in texts])
        if status in _TOO_LONG and (sent := len(cut[0].encode())) > _SHORTEST:
            return self._vectors(texts, sent // 2)
        if status != 200:  # the body is not repeated: it may quote the key
            raise self._failure(f"answered HTTP {status}", _fix(status))
        try:
            items = sorted(json.loads(body)["data"], key=lambda item: item.get("index", 0))
            return normalised([item["embedding"] for item, _ in zip(items, texts, strict=True)])
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._failure("gave no embeddings", "Check the URL") from None

    def _post(self, texts: Sequence[str]) -> tuple[int, bytes]:
        url = urlsplit(self._url)
        headers = {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        body = json.dumps({"model": self._model, "input": texts}).encode()
        kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
        with closing(kind(url.netloc, timeout=_PATIENCE)) as connection:
            connection.request("POST", f"{url.path}/embeddings", body, headers)
            response = connection.getresponse()
            return response.status, response.read(_ANSWER_BYTES)

    def _failure(self, what: str, fix: str) -> MemexError:
        return MemexError(f"The embedding server at {self._url} {what}. {fix}, or {_AGAIN}.")

    def grasp(self, text: str) -> float:
        return 1

    def reads_all(self, text: str) -> bool:
        """Its tokenizer is out of sight, so only what any model reads will do."""
        return text.isascii() and len(text) <= _READ_BYTES

    def fingerprint(self, witness: Embeddings) -> str:
        """A name can be given to another model. The largest coordinates outlast a GPU's jitter."""
        largest = sorted(np.argsort(-np.abs(witness))[:4].tolist())
        return blake2b(
            ascii([self._model, len(witness), largest]).encode(), digest_size=8
        ).hexdigest()


def _fix(status: int) -> str:
    if status in (401, 403):
        return "Check the key, which comes from MEMEX_VECTORS_KEY or --ask-key"
    if status == 429 or status >= 500:
        return "Wait for it"
    return "Check the model's name and the URL, which usually ends in /v1"
