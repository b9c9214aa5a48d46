"""Embed texts through a server that speaks OpenAI's /embeddings, as Ollama does.

It is reached directly: no proxy is taken from the environment, and no redirect is followed.
"""

import json
import ssl
from collections.abc import Sequence
from hashlib import blake2b

import httpx2
import numpy as np

from memex_v1.code import secrets
from memex_v1.knowledge.vectors.embedder import Embeddings, normalised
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
        self._tls = ssl.create_default_context()  # which, unlike httpx2's, heeds SSL_CERT_FILE

    def embed(self, texts: Sequence[str], timeout: float) -> Embeddings:
        masked = list(map(secrets.redact, texts))  # stored text has no secrets, but a query may
        try:  # a socket's own timeout is for each packet, and does not cover DNS
            return call_with_timeout(lambda: self._vectors(masked, _SENT_BYTES), timeout)
        except TimeoutError:
            raise self._failure(f"did not answer in {timeout:g} s", "Check its load") from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise self._failure(f"cannot be reached ({_cause(error)})", "Start it") from None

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
        url, body = f"{self._url}/embeddings", {"model": self._model, "input": texts}
        headers = {"Accept-Encoding": "identity"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        with (
            httpx2.Client(verify=self._tls, timeout=_SOCKET_TIMEOUT, trust_env=False) as http,
            http.stream("POST", url, json=body, headers=headers) as response,
        ):
            return response.status_code, next(response.iter_raw(_ANSWER_BYTES), b"")

    def _failure(self, what: str, fix: str) -> MemexError:
        return MemexError(f"The embedding server at {self._url} {what}. {fix}, or {_AGAIN}.")

    def readable_share(self, text: str) -> float:
        return 1

    def reads_all(self, text: str) -> bool:
        """The tokenizer is unknown, so only a text that any model reads whole will do."""
        return text.isascii() and len(text) <= _READ_BYTES

    def fingerprint(self, probe: Embeddings) -> str:
        """A name can pass to another model. The largest coordinates survive a GPU's jitter."""
        largest = sorted(np.argsort(-np.abs(probe))[:4].tolist())
        identity = ascii([self._model, len(probe), largest])
        return blake2b(identity.encode(), digest_size=8).hexdigest()


def _cause(error: BaseException) -> str:
    """Return the system's words, such as "Connection refused". A message may quote the key."""
    while not isinstance(error, OSError) and (inner := error.__cause__ or error.__context__):
        error = inner
    return getattr(error, "strerror", None) or type(error).__name__


def _fix(status: int) -> str:
    if status in (401, 403):
        return "Check the key, which comes from MEMEX_VECTORS_KEY or --ask-key"
    if status == 429 or status >= 500:
        return "Wait for it"
    return "Check the model's name and the URL, which usually ends in /v1"
