"""A model's files, laid out as on Hugging Face, and getting them from there."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from memex_v1.util.errors import MemexError

TOKENIZER = "tokenizer.json"
POOLING, LENGTH, LIMITS = (
    "1_Pooling/config.json",
    "sentence_bert_config.json",
    "tokenizer_config.json",
)
_GRAPHS = [  # the quickest first
    f"{folder}model{variant}.onnx"
    for variant in ("_quantized", "_quint8_avx2", "")
    for folder in ("onnx/", "")
]


def files(folder: Path) -> list[Path]:
    """All that make a difference to the vectors, the ONNX graph first."""
    if not os.path.isdir(folder):
        raise MemexError(f"There is no folder {folder}. Choose a model with `memex vectors use`.")
    names = _needed(str(folder), lambda name: os.path.isfile(folder / name))
    return [folder / name for name in names]


def stamp(folder: Path) -> str:
    """It changes when they do, and is cheap enough to take for each question."""
    return " ".join(f"{s.st_size}:{s.st_mtime_ns}:{s.st_ino}" for s in map(os.stat, files(folder)))


def download(name: str) -> Path:
    """Into the Hugging Face cache. One that is there already will do when the hub cannot."""
    from huggingface_hub import list_repo_files, snapshot_download, try_to_load_from_cache

    try:
        needed = _needed(name, set(list_repo_files(name)).__contains__)
        return Path(snapshot_download(name, allow_patterns=needed))
    except MemexError:
        raise
    except Exception as error:  # of its HTTP client, which differs between its releases
        with suppress(ValueError):  # for a name that the hub does not allow
            if isinstance(cached := try_to_load_from_cache(name, TOKENIZER), str):
                return Path(cached).parent
        status = getattr(getattr(error, "response", None), "status_code", None)
        raise MemexError(
            f"{name} could not be downloaded from Hugging Face "
            f"({f'HTTP {status}' if status else type(error).__name__}). Check the name and the "
            f"network. If you meant a folder, write ./{name}."
        ) from error


def _needed(source: str, has: Callable[[str], bool]) -> list[str]:
    graph = next(filter(has, _GRAPHS), None)
    if not (graph and has(TOKENIZER)):
        raise MemexError(
            f"{source} has no {TOKENIZER if graph else 'model.onnx or onnx/model.onnx'}. Choose a "
            "model that has, or export this one to a folder: `optimum-cli export onnx`."
        )
    weights = f"{graph}_data", f"{graph}.data"  # where they are kept apart
    return [graph, TOKENIZER, *filter(has, [*weights, POOLING, LENGTH, LIMITS])]
