"""A pretrained encoder as one more view. Nothing is imported or downloaded until one is named."""

import os
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pooch
from sklearn.preprocessing import normalize
from tqdm.auto import trange

from ppkit.text.documents import Documents

Encoder = str | os.PathLike | Callable[[list[str]], Iterable]
_BATCH = 64
_PROBE = "Which of these 12 quick foxes jumps over the lazy dog? 你好, привет!"


def encode(documents: Documents, encoder: Encoder) -> np.ndarray:
    """A unit row for each text. Each distinct text is encoded once, for all folds."""

    def compute(texts: list[str]) -> np.ndarray:
        function = encoder if callable(encoder) else _pretrained(os.fspath(encoder))
        distinct, parts = sorted(dict.fromkeys(texts), key=len), []  # like lengths waste no padding
        for start in trange(0, len(distinct), _BATCH, desc="encoding", unit="batch", delay=1):
            batch = distinct[start : start + _BATCH]
            rows = np.array(list(function(batch)), np.float32)
            if rows.ndim != 2 or len(rows) != len(batch) or not np.isfinite(rows).all():
                raise ValueError("the encoder must give one row of finite numbers for each text")
            parts.append(normalize(rows))
        return np.vstack(parts)[pd.Index(distinct, dtype=object).get_indexer(list(texts))]

    return documents.rows(encoder, compute)


def probe(encoder: Encoder) -> np.ndarray:
    """The row of a fixed text, by which a model file knows its encoder again."""
    try:
        return encode(Documents({"text": [_PROBE]}), encoder)[0]
    except LookupError:  # a table of rows that were computed beforehand
        return np.empty(0)


@cache
def _pretrained(name: str) -> Callable[[list[str]], Iterable]:
    """One of fastembed's models; or a repository or a folder with an ONNX model to mean-pool."""
    try:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
        from loguru import logger
    except ImportError:
        raise ValueError("a named encoder needs an extra: uv sync --extra encoder") from None
    logger.disable("fastembed")  # it logs each retry
    folder, source = Path(name).expanduser(), ModelSource(hf=name)
    file = "model.onnx" if (folder / "model.onnx").exists() else "onnx/model.onnx"
    place: dict = {"cache_dir": os.environ.get("FASTEMBED_CACHE_PATH") or pooch.os_cache("ppkit")}
    if folder.is_dir():
        place["specific_model_path"] = str(folder)
    known = {model["model"].lower() for model in TextEmbedding.list_supported_models()}
    if name.lower() not in known:
        TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, source, dim=1, model_file=file)
    try:
        return TextEmbedding(name, **place).embed
    except Exception as error:  # its downloader and its runtime raise many kinds
        reason = str(error).partition("\n")[0]
        raise OSError(f"could not load the encoder {name!r}: {reason}") from None
