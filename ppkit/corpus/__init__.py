"""Files, tables, pages and named corpora → Corpus."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from ppkit.corpus.archives import is_archive, open_files
from ppkit.corpus.cells import Table, column_key
from ppkit.corpus.columns import corpus_from_table
from ppkit.corpus.corpus import Corpus, clean_label
from ppkit.corpus.decoding import check_encoding
from ppkit.corpus.folders import (
    corpus_from_files,
    holds_files,
    is_model_file,
    lone_table,
    read_documents,
)
from ppkit.corpus.limits import check_limit
from ppkit.corpus.named import NAMES, read_named
from ppkit.corpus.pages import read_page
from ppkit.corpus.tables import read_table, table_from_frame

__all__ = ["NAMES", "Corpus", "Source", "load_corpus", "load_documents", "read_page", "read_source"]

A_LIST = "the list"  # the name of a corpus of plain strings
Source: TypeAlias = str | os.PathLike | pd.DataFrame | Sequence[str] | Corpus


def load_corpus(
    source: Source,
    *,
    text: str | Sequence[str] | None = None,
    label: str | Sequence[str] | None = None,
    label_separator: str | None = None,
    classes: Sequence[str] | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    headers: bool = False,
) -> Corpus:
    """Read a named corpus, a folder or archive with a subfolder per class, or a table.

    `text` and `label` name a table's columns, and `header` says whether it has a row of names.
    `classes` keeps only those classes, `encoding` is that of files which are not Unicode, and
    `headers=True` keeps the headers of posts. Where only some documents have a label, the others
    are set aside in `.unlabelled`. Several labels come from lists, from cells that hold
    `label_separator`, or from several 0/1 columns named in `label`.
    """
    texts = _names(text)
    corpus = read_source(source, encoding, [*texts, *_names(label)], headers, header=header)
    if isinstance(corpus, Table):
        corpus = corpus_from_table(corpus, texts, _names(label), label_separator)
    elif texts or label or label_separator or header is not None:
        raise ValueError(
            f"{corpus.name} is not a table, so it takes no text, label or header option"
        )
    if corpus.labels is not None and "" in corpus.labels:
        missing = corpus.labels == ""
        unlabelled = replace(corpus.take(missing), labels=None)
        corpus = replace(corpus.take(~missing), unlabelled=unlabelled)
    return corpus if classes is None else corpus.only(list(map(clean_label, _names(classes))))


def load_documents(
    source: Source,
    *,
    text: str | Sequence[str] | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    prefer: Sequence[str] = (),
) -> Corpus:
    """Read every document or row of a source in its order, without labels: `classify`'s input.

    If `text` is not given and a table has all the columns in `prefer`, they are its text.
    """
    texts = _names(text)
    corpus = read_source(source, encoding, texts or prefer, with_labels=False, header=header)
    if isinstance(corpus, Table):
        if not texts and set(map(column_key, prefer)) <= set(map(column_key, corpus.header)):
            texts = list(prefer)
        return corpus_from_table(corpus, texts, None)
    if texts or header is not None:
        raise ValueError(f"{corpus.name} is not a table, so it takes no text or header option")
    return replace(corpus, labels=None)


def read_source(
    source: Source,
    encoding: str | None = None,
    wanted: Sequence[str] = (),
    headers: bool = False,
    with_labels: bool = True,
    header: bool | None = None,
) -> Corpus | Table:
    """Documents, or a table whose columns are still to be chosen."""
    check_encoding(encoding)
    if isinstance(source, Corpus):
        return source
    if isinstance(source, pd.DataFrame):
        return table_from_frame("the DataFrame", source, encoding)
    if isinstance(source, pd.Series):
        return table_from_frame("the DataFrame", source.to_frame("text"), encoding)
    if isinstance(source, list | tuple | np.ndarray):
        frame = pd.DataFrame({"text": list(source)}, range(1, len(source) + 1), dtype=object)
        return table_from_frame(A_LIST, frame, encoding)
    if not isinstance(source, str | os.PathLike):
        raise ValueError(f"expected a path, a DataFrame or a list of texts, not {source!r:.60}")
    if isinstance(source, str) and source in NAMES:
        return read_named(source, headers)
    path = Path(source).expanduser()
    if not (str(source) and os.path.exists(path)):
        raise FileNotFoundError(
            f"{str(source)!r:.200} is neither a file, a folder nor a named corpus "
            f"({', '.join(NAMES)})"
        )
    if is_model_file(path):
        raise ValueError(f"{path.name} is a ppkit model, not documents; classify takes it first")
    if not holds_files(path):
        check_limit(path.name, path.stat().st_size, "bytes")
        return read_table(path.name, path.read_bytes(), encoding, wanted, header)
    with open_files(path, encoding) as files:
        if is_archive(path) and (table := lone_table(files)) and table.read:
            return read_table(table.path[-1], table.read(), encoding, wanted, header)
        read = partial(read_documents, encoding=encoding, headers=headers)
        return corpus_from_files(path.resolve().name, files, read, with_labels)


def _names(given: str | Sequence[str] | None) -> list[str]:
    if given is None:
        return []
    return [str(name) for name in ([given] if isinstance(given, str | int) else given)]
