"""Files, tables, pages and named corpora → Corpus."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ppkit.corpus.columns import corpus_from_table
from ppkit.corpus.documents import read_page
from ppkit.corpus.folders import holds_files, read_files
from ppkit.corpus.model import Corpus, clean_label
from ppkit.corpus.named import NAMES, read_named
from ppkit.corpus.tables import read_table, table_from_frame

__all__ = ["NAMES", "Corpus", "Source", "is_table", "load_corpus", "load_documents", "read_page"]

Source: TypeAlias = str | os.PathLike | pd.DataFrame


def load_corpus(
    source: Source,
    *,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    classes: Sequence[str] | None = None,
    encoding: str | None = None,
    headers: bool = False,
) -> Corpus:
    """Read a named corpus, a folder or archive with a subfolder per class, or a table.

    `text` and `label` name a table's columns, `classes` keeps only those classes, `encoding` is
    that of files which declare none, and `headers=True` keeps the headers of posts. Where only
    some documents have a label, the others are set aside in `.unlabelled`.
    """
    corpus = _read(source, text, label, encoding, headers, with_labels=True)
    if corpus.labels is not None and "" in corpus.labels:
        missing = corpus.labels == ""
        unlabelled, corpus = corpus.take(missing), corpus.take(~missing)
        unlabelled.labels, corpus.unlabelled = None, unlabelled
    if classes is not None:
        wanted = [classes] if isinstance(classes, str) else classes
        corpus = corpus.only([clean_label(str(name)) for name in wanted])
    return corpus


def load_documents(
    source: Source, *, text: str | Sequence[str] | None = None, encoding: str | None = None
) -> Corpus:
    """Read every document of a source in its order, without labels: the input of `classify`."""
    corpus = _read(source, text, None, encoding, False, with_labels=False)
    corpus.labels = None
    return corpus


def is_table(source: str | os.PathLike) -> bool:
    return source not in NAMES and not holds_files(Path(source).expanduser())


def _read(
    source: Source,
    text: str | Sequence[str] | None,
    label: str | None,
    encoding: str | None,
    headers: bool,
    with_labels: bool,
) -> Corpus:
    texts = [text] if isinstance(text, str) else [str(name) for name in text or ()]
    if isinstance(source, pd.DataFrame):
        return corpus_from_table(table_from_frame(source), texts, label, with_labels)
    named = isinstance(source, str) and source in NAMES
    path = Path(source).expanduser()
    if not named and not (str(source) and path.exists()):
        raise FileNotFoundError(
            f"{str(source)!r} is neither a file, a folder nor a named corpus ({', '.join(NAMES)})"
        )
    if is_table(source):
        table = read_table(path, encoding, [*texts, *([label] if label else [])])
        return corpus_from_table(table, texts, label, with_labels)
    if texts or label:
        raise ValueError(f"{source} is not a table, so the text and label options do not apply")
    return read_named(str(source), headers) if named else read_files(path, encoding, headers)
