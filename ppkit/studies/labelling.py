"""Labels for new documents."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ppkit.corpus import A_LIST, Corpus, Source, load_corpus, load_documents
from ppkit.models.classifier import TextClassifier, load_model
from ppkit.models.methods import ask, estimators
from ppkit.models.storage import is_model_file
from ppkit.text import Documents

DEFAULT = "gmkl-views"
UNSURE = "below the threshold"


def classify(
    train: Source | TextClassifier,
    new: Source,
    method: Any = None,
    *,
    threshold: float | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """One row for each row or document of `new`, in order, followed by its own columns.

    `train` is labelled documents, a fitted `TextClassifier` or its file. `method` is a name or an
    estimator; "gmkl-views" by default. A label less probable than `threshold` is withheld.
    """
    if threshold is not None and not 0 <= threshold <= 1:
        raise ValueError(f"the threshold is a probability, from 0 to 1, not {threshold}")
    if isinstance(train, str | os.PathLike) and is_model_file(train):
        train = load_model(train)
    name = method if isinstance(method, str) else type(method).__name__
    name = DEFAULT if isinstance(method, TextClassifier | None) else name
    if isinstance(train, TextClassifier):
        if name != DEFAULT:
            raise ValueError(f"a kept model is always {DEFAULT}, so the method cannot be {name}")
        model, new = train, load_documents(new, prefer=train.text_columns_)
    else:
        model = clone(estimators({name: DEFAULT if method is None else method}, seed)[name])
        if threshold and isinstance(method, str) and name != DEFAULT:
            raise ValueError(f"a threshold needs probabilities, which {name} lacks; use {DEFAULT}")
        labels = (corpus := load_corpus(train)).require_classes()
        new = load_documents(new, prefer=corpus.text_columns)
        shared = {field: texts for field, texts in corpus.fields.items() if field in new.fields}
        model.fit(Documents.of(replace(corpus, fields=shared)), labels)
    return label_table(new, ask(model, Documents.of(new)), name, threshold or 0)


def label_table(
    new: Corpus, answers: pd.DataFrame, method: str, threshold: float = 0
) -> pd.DataFrame:
    own = pd.DataFrame() if new.columns is None else new.columns.reset_index(drop=True)
    if threshold and answers["probability"][answers["label"] != ""].isna().any():
        raise ValueError(f"a threshold needs probabilities, which {method} lacks")
    unsure = answers["probability"] < threshold
    note = np.where(unsure, UNSURE + " (" + answers["label"] + ")", "")
    note = np.where(answers["known"], note, "no known term")
    note = np.where([bool(text) for text in new.texts], note, "empty document")
    if len(own) and new.name != A_LIST:
        note = np.where(own.map(str.strip).ne("").any(axis=1), note, "blank row")
    judged = unsure | (note == "")
    table = pd.DataFrame(
        {
            "id": new.ids,
            "label": answers["label"].where(note == "", ""),
            "score": answers["score"].where(judged),
            "method": method,
            "note": note,
            "probability": answers["probability"].where(judged),
            "runner_up": answers["runner_up"].where(judged, ""),
        }
    )
    for name, cells in own.items():
        while str(name).strip().casefold() in table.columns.str.strip().str.casefold():
            name = f"new_{name}"
        table[name] = cells
    return table
