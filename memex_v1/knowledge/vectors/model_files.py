"""Find a local model's files, laid out as on Hugging Face, and download them from there."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from memex_v1.util.errors import MemexError

TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
LENGTH = "sentence_bert_config.json"
LIMITS = "tokenizer_config.json"
_GRAPHS = [  # the quickest first
    f"{folder}model{variant}.onnx"
    for variant in ("_quantized", "_quint8_avx2", "")
    for folder in ("onnx/", "")
]


def files(folder: Path) -> list[Path]:
    """Return the files that affect the vectors, the ONNX graph first."""
    if not os.path.isdir(folder):
        raise MemexError(f"There is no folder {folder}. Choose a model with `memex vectors use`.")
    names = _needed(str(folder), lambda name: os.path.isfile(folder / name))
    return [folder / name for name in names]


def stamp(folder: Path) -> str:
    """Return a text that changes when the files do. It is cheap enough to take for each query."""
    return " ".join(f"{s.st_size}:{s.st_mtime_ns}:{s.st_ino}" for s in map(os.stat, files(folder)))


def download(name: str) -> Path:
    """Download a model into the Hugging Face cache. If the hub fails, a cached copy will do."""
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
