"""Labels for new documents."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from ppkit.app.classifier import TextClassifier, load_model
from ppkit.app.encoder import Encoder
from ppkit.app.methods import CHANCE, DEFAULT, ask, estimators, for_several
from ppkit.corpus import A_LIST, Corpus, Source, load_corpus, load_documents
from ppkit.corpus.folders import is_model_file
from ppkit.text.documents import Documents
from ppkit.text.inputs import read

UNSURE, UNFAMILIAR = "below the threshold", "unfamiliar"


def classify(
    train: Source | TextClassifier,
    new: Source,
    method: str | BaseEstimator | None = None,
    *,
    threshold: float | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """One row for each row or document of `new`, in order, followed by its own columns.

    `train` is labelled documents, a fitted `TextClassifier` or its file. `method` is a name or an
    estimator; "gmkl-views" by default. With a `threshold`, a less probable label is withheld, and
    so is that of an unfamiliar text.
    """
    if threshold is not None and not 0 <= threshold <= 1:
        raise ValueError(f"the threshold is a probability, from 0 to 1, not {threshold}")
    known = read_training(train)
    new = load_documents(new, prefer=text_columns(known))
    name = method if isinstance(method, str) else type(method).__name__
    name = DEFAULT if isinstance(method, TextClassifier | None) else name
    if not isinstance(known, Corpus):
        if name != DEFAULT:
            raise ValueError(f"a kept model is always {DEFAULT}, so the method cannot be {name}")
        model, documents = known, known.read_new(new)
    else:
        given = {name: DEFAULT if method is None else method}
        models = estimators(given, seed)
        if known.several and name not in (models := for_several(models, given)[0]):
            raise ValueError(f"{name} needs one label for each document; use {DEFAULT}")
        model = clone(models[name])
        if threshold and isinstance(method, str) and name != DEFAULT:
            raise ValueError(f"a threshold needs probabilities, which {name} lacks; use {DEFAULT}")
        shared = {field: texts for field, texts in known.fields.items() if field in new.fields}
        model.fit(Documents({"text": known.texts} | shared), known.require_classes())
        documents = read(new)[0]
    return label_table(new, ask(model, documents), name, threshold or 0)


def read_training(
    train: Source | TextClassifier, encoder: Encoder | None = None, **reading: Any
) -> Corpus | TextClassifier:
    """A model, if this is one or its file; else labelled documents."""
    is_path = isinstance(train, str | os.PathLike)
    if is_path and (is_model_file(str(train)) or str(train).endswith(".ppkit")):
        if reading.get("label") or reading.get("classes"):
            raise ValueError("--label and --classes are for training, and this model is trained")
        return load_model(str(train), encoder)
    return train if isinstance(train, TextClassifier) else load_corpus(train, **reading)


def text_columns(train: Corpus | TextClassifier) -> list[str]:
    """The columns that were text in training. If new documents have them, they are their text."""
    return (
        train.text_columns
        if isinstance(train, Corpus)
        else [*filter(None, train.sources_.values())]
    )


def label_table(
    new: Corpus, answers: pd.DataFrame, method: str, threshold: float = 0
) -> pd.DataFrame:
    own = pd.DataFrame() if new.columns is None else new.columns.reset_index(drop=True)
    chances = answers.filter(like=CHANCE)
    if "score" not in answers:
        answers = _as_one_cell(answers, chances, threshold)
    if threshold and chances.empty and answers["probability"].isna().any():
        raise ValueError(f"a threshold needs probabilities, which {method} lacks")
    odd = answers["unfamiliar"].eq(True)
    unsure = ((answers["probability"] < threshold) | (odd & bool(threshold))) & answers["known"]
    why = np.where(answers["probability"] < threshold, UNSURE, UNFAMILIAR)
    guess = (" (" + answers["label"] + ")").replace(" ()", "")
    note = np.where(unsure, why + guess.to_numpy(object), "")
    note = np.where(answers["known"], note, "no known term")
    note = np.where(empty := np.array([not text for text in new.texts]), "empty document", note)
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
            "unfamiliar": answers["unfamiliar"].mask(odd & empty, False),
        }
    ).join(chances.where(judged, axis=0))
    for name, cells in own.items():
        while str(name).strip().casefold() in table.columns.str.strip().str.casefold():
            name = f"new_{name}"
        table[name] = cells
    return table


def in_one_cell(labels: Iterable[str]) -> str:
    return "; ".join(f'"{label}"' if ";" in label else label for label in labels)


def _as_one_cell(answers: pd.DataFrame, chances: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """Those of several labels that pass the threshold, and the least of their probabilities."""
    cells, least = [], []
    for labels, (_, row) in zip(answers["label"], chances.iterrows(), strict=True):
        own = {label: row.get(CHANCE + label, np.nan) for label in labels}
        sure = {label: p for label, p in own.items() if p >= threshold} or own
        cells.append(in_one_cell(sure))
        least.append(min(sure.values(), default=np.nan))
    return answers.assign(label=cells, probability=least, score=np.nan, runner_up="")
