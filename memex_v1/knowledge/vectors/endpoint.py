"""Embed texts through a server that speaks OpenAI's /embeddings, as Ollama does.

It is reached directly: no proxy is taken from the environment, and no redirect is followed.
"""

import json
from collections.abc import Sequence
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit

import numpy as np

from memex_v1.code import secrets
from memex_v1.knowledge.vectors.embedder import Embeddings, normalised
from memex_v1.util.digests import digest
from memex_v1.util.errors import MemexError
from memex_v1.util.threads import call_with_timeout

_SENT_BYTES = 1_500  # about the 512 tokens that most models take
_READ_BYTES = 400  # which even the smallest reads to the end
_SHORTEST = 50
_ANSWER_BYTES = 20_000_000
_SOCKET_TIMEOUT = 120  # seconds. Ollama gives up loading a model when its client hangs up.
_TOO_LONG = (400, 413, 422, 500)  # statuses that may mean that a text is too long
_AGAIN = "run `memex vectors use` again"


class EndpointEmbedder:
    def __init__(self, url: str, model: str, key: str) -> None:
        self._url, self._model, self._key = url, model, key

    def embed(self, texts: Sequence[str], timeout: float) -> Embeddings:
        masked = list(map(secrets.redact, texts))  # stored text has no secrets, but a query may
        try:  # a socket's own timeout is for each packet, and does not cover DNS
            return call_with_timeout(lambda: self._vectors(masked, _SENT_BYTES), timeout)
        except TimeoutError:
            raise self._failure(f"did not answer in {timeout:g} s", "Check its load") from None
        except (OSError, HTTPException) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise self._failure(f"cannot be reached ({cause})", "Start it") from None

    def _vectors(self, texts: Sequence[str], size: int) -> Embeddings:
        """Embed texts cut to `size` bytes. One that is too long is retried alone, and shorter."""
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
        url, headers = urlsplit(self._url), {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        body = json.dumps({"model": self._model, "input": texts}).encode()
        connect = HTTPSConnection if url.scheme == "https" else HTTPConnection
        with closing(connect(url.netloc, timeout=_SOCKET_TIMEOUT)) as connection:
            connection.request("POST", f"{url.path}/embeddings", body, headers)
            response = connection.getresponse()
            return response.status, response.read(_ANSWER_BYTES)

    def _failure(self, what: str, fix: str) -> MemexError:
        return MemexError(f"The embedding server at {self._url} {what}. {fix}, or {_AGAIN}.")

    def readable_share(self, text: str) -> float:
        return 1

    def reads_all(self, text: str) -> bool:
        """Whether any model would read the text whole, since the tokenizer is unknown."""
        return text.isascii() and len(text) <= _READ_BYTES

    def fingerprint(self, probe: Embeddings) -> str:
        """Identify the model by its largest coordinates: names are reused, and GPUs jitter."""
        largest = sorted(np.argsort(-np.abs(probe))[:4].tolist())
        return digest([self._model, len(probe), largest])


def _fix(status: int) -> str:
    if status in (401, 403):
        return "Check the key, which comes from MEMEX_VECTORS_KEY or --ask-key"
    if status == 429 or status >= 500:
        return "Wait for it"
    return "Check the model's name and the URL, which usually ends in /v1"
