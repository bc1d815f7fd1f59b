"""A pretrained encoder as one more view. Nothing is imported or downloaded until one is named."""

from collections.abc import Callable, Iterable
from functools import cache

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize
from tqdm.auto import trange

from ppkit.text.documents import Documents

Encoder = str | Callable[[list[str]], Iterable]
_BATCH = 64


def encode(documents: Documents, encoder: Encoder) -> np.ndarray:
    """A unit row for each text. Each distinct text is encoded once, for all folds."""

    def compute(texts: list[str]) -> np.ndarray:
        function = _pretrained(encoder) if isinstance(encoder, str) else encoder
        distinct, parts = sorted(dict.fromkeys(texts), key=len), []  # like lengths waste no padding
        for start in trange(0, len(distinct), _BATCH, desc="encoding", unit="batch", delay=1):
            batch = distinct[start : start + _BATCH]
            rows = np.array(list(function(batch)), np.float32)
            if rows.ndim != 2 or len(rows) != len(batch) or not np.isfinite(rows).all():
                raise ValueError("the encoder must give one row of finite numbers for each text")
            parts.append(normalize(rows))
        return np.vstack(parts)[pd.Index(distinct, dtype=object).get_indexer(list(texts))]

    return documents.rows(encoder, compute)


@cache
def _pretrained(name: str) -> Callable[[list[str]], Iterable]:
    """One of fastembed's models, or any other with mean pooling that has onnx/model.onnx."""
    try:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
    except ImportError:
        raise ValueError("a named encoder needs an extra: uv sync --extra encoder") from None
    known = {model["model"].lower() for model in TextEmbedding.list_supported_models()}
    if name.lower() not in known:
        TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), dim=1)
    try:
        return TextEmbedding(name).embed
    except Exception as error:  # its downloader and its runtime raise many kinds
        raise OSError(f"could not load the encoder {name!r}: {error}") from error
