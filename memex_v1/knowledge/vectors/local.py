"""Embed texts with an ONNX model that runs in this process."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from memex_v1.knowledge.vectors.embedder import Embeddings, normalised
from memex_v1.knowledge.vectors.model_files import LENGTH, LIMITS, POOLING, TOKENIZER, files
from memex_v1.util.errors import MemexError
from memex_v1.util.text import to_text

_DEFAULT_TOKENS, _MOST_TOKENS = 128, 512  # time grows faster than length
_POOLED = "sentence_embedding"  # the output of a graph that does its own pooling
_POOLINGS: dict[str, Callable[[Embeddings], Any]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "lasttoken": lambda tokens: tokens[-1],
}


class LocalEmbedder:
    def __init__(self, folder: Path) -> None:
        self._files = files(folder)
        with _blamed_on(folder / TOKENIZER):
            self._tokenizer = Tokenizer.from_str(to_text((folder / TOKENIZER).read_bytes()))
            self._unknown = set(map(self._tokenizer.token_to_id, ["[UNK]", "<unk>"]))
        with _blamed_on(folder / POOLING):
            self._pool = _pooling(_settings(folder / POOLING))
        self._length = _length(folder, self._tokenizer.truncation or {})
        self._tokenizer.enable_truncation(self._length)
        self._tokenizer.no_padding()
        with _blamed_on(self._files[0]):
            self._session = _session(self._files[0])
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = _POOLED if _POOLED in outputs else outputs[0]

    def embed(self, texts: Sequence[str], timeout: float) -> Embeddings:
        """Embed one by one: a batch is no quicker, and quantised, its texts sway each other."""
        with _blamed_on(self._files[0]):
            return normalised([self._vector(text) for text in texts])

    def _vector(self, text: str) -> Any:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        given = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None],
        }
        [[found]] = self._session.run([self._output], {name: given[name] for name in self._inputs})
        return self._pool(found) if found.ndim == 2 else found

    def readable_share(self, text: str) -> float:
        read = self._tokenizer.encode(text)
        spans = [(id, end - start) for id, (start, end) in zip(read.ids, read.offsets, strict=True)]
        known = sum(size for id, size in spans if id not in self._unknown)
        return float(known / max(sum(size for _, size in spans), 1))

    def reads_all(self, text: str) -> bool:
        return len(self._tokenizer.encode(text)) < self._length and self.readable_share(text) == 1

    def fingerprint(self, probe: Embeddings) -> str:
        whole = hashlib.blake2b(digest_size=8)
        for file in self._files:
            with file.open("rb") as stream:
                whole.update(hashlib.file_digest(stream, "sha256").digest())
        return whole.hexdigest()


def _session(graph: Path) -> Any:
    """Load a graph on one thread: more would take the user's cores, for little on short texts."""
    # Without this, importing it makes a device id in the user's cache and queues reports to send.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # as earlier releases have it
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # its errors are raised as well
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def _pooling(settings: dict[str, Any]) -> Callable[[Embeddings], Any]:
    """sentence-transformers has written either `pooling_mode: cls` or `pooling_mode_cls_token`."""
    flags = [key.split("_")[2] for key, on in settings.items() if on and "pooling_mode_" in key]
    mode = settings.get("pooling_mode") or "+".join(flags) or "mean"
    if mode not in _POOLINGS:
        raise ValueError(f"its pooling is {mode}, and memex knows {', '.join(_POOLINGS)}")
    return _POOLINGS[mode]


def _length(folder: Path, truncation: dict[str, Any]) -> int:
    usual = _number(folder / LENGTH, "max_seq_length") or truncation.get("max_length")
    most = _number(folder / LIMITS, "model_max_length") or _MOST_TOKENS
    return min(usual or _DEFAULT_TOKENS, most, _MOST_TOKENS)


def _number(file: Path, key: str) -> int:
    with _blamed_on(file):
        if (number := int(_settings(file).get(key) or 0)) < 0:
            raise ValueError(f"its {key} is negative")
        return number


def _settings(file: Path) -> dict[str, Any]:
    return dict(json.loads(to_text(file.read_bytes()))) if file.is_file() else {}


@contextmanager
def _blamed_on(file: Path) -> Iterator[None]:
    try:
        yield
    except (MemexError, ImportError):
        raise
    except Exception as error:  # both libraries raise bare Exceptions
        cause = " ".join(str(error).split())[-200:]
        raise MemexError(
            f"{file} cannot be used ({cause}). Mend it, or choose a model with `memex vectors use`."
        ) from error
