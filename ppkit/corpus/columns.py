"""Which columns of a table hold the text, the label and the id."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from ppkit.corpus.model import Corpus, build_corpus, clean_text, listing

_IDS = {"id", "doc id", "docid", "document id", "file", "filename", "file name", "编号"}
_LABELS = {"label", "labels", "class", "category", "topic", "target", "类别", "标签", "分类"}
_TITLES = {"title", "headline", "subject", "标题"}
_TEXTS = _TITLES | {
    *("text", "texts", "body", "content", "abstract", "summary", "description", "message"),
    *("document", "review", "sentence", "正文", "内容", "文本"),
}
KNOWN_NAMES = _IDS | _LABELS | _TEXTS


class Table(NamedTuple):
    name: str
    header: list[str]
    rows: list[list[str]]
    ids: Sequence[str] = ()
    notes: Sequence[str] = ()


def column_key(name: str) -> str:
    """A column's name without its letter case, width and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def _mean_words(cells: Sequence[str]) -> float:
    """Two Han characters count as a word."""
    filled = [cell[:2000] for cell in cells[:1000] if cell.strip()]
    words = re.findall(r"[\u4e00-\u9fff]{1,2}|[^\W\d_\u4e00-\u9fff]+", " ".join(filled))
    return len(words) / max(len(filled), 1)


def is_prose(cells: Sequence[str], words: int = 3) -> bool:
    return _mean_words(cells) >= words


def _is_categorical(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return len(set(filled)) <= 0.75 * len(filled) and not is_prose(cells, words=5)


def corpus_from_table(
    table: Table, text: list[str], label: str | None, with_labels: bool
) -> Corpus:
    if not table.rows:
        raise ValueError(f"{table.name} holds no documents")
    keys = [column_key(name) for name in table.header]
    cells = [[row[i] if i < len(row) else "" for row in table.rows] for i in range(len(keys))]

    def refuse(problem: str, option: str) -> ValueError:
        return ValueError(
            f"{table.name}: {problem}; its columns are {listing(table.header)}. "
            f"Choose with the {option} option (--{option} NAME, or {option}= in Python)"
        )

    def named(name: str, option: str) -> int:
        if (count := keys.count(column_key(name))) != 1:
            raise refuse(f"{'more than one' if count else 'no'} column is named {name!r}", option)
        return keys.index(column_key(name))

    texts = [named(name, "text") for name in text]
    labels = [] if label is None else [named(str(label), "label")]
    if set(texts) & set(labels):
        raise refuse("the label column cannot also be text", "text")
    free = [i for i in range(len(keys)) if i not in texts + labels]
    ids = [i for i in free if keys[i] in _IDS]
    labels = labels or [i for i in free if keys[i] in _LABELS]
    # A nameless column of numbers is a saved index.
    free = [
        i
        for i in free
        if i not in ids + labels and (keys[i] and any(cells[i]) or is_prose(cells[i]))
    ]
    if not texts:
        texts = _text_columns(keys, cells, free)
        if not texts:
            raise refuse("it is not clear which column holds the text", "text")
        texts = [named(table.header[i], "text") for i in texts]
    unclear = len(labels) > 1
    if not labels:
        # One unknown column beside the text can only be the label; among several it is a guess.
        others = [i for i in free if i not in texts]
        labels = [i for i in others if _is_categorical(cells[i])]
        text_like_label = len(texts) > 1 and any(_is_categorical(cells[i]) for i in texts)
        unclear = text_like_label or (len(others) > 1 and bool(labels))
    if with_labels and unclear:
        raise refuse("it is not clear which column holds the label", "label")

    texts.sort(key=lambda i: keys[i] not in _TITLES)
    # Beside other fields, a column called "text" is only a part of the whole.
    fields = [keys[i] if keys[i] != "text" or len(texts) == 1 else "main text" for i in texts]
    numbers = table.ids or [str(number) for number in range(1, len(table.rows) + 1)]
    given = cells[ids[0]] if ids else numbers
    used = f"text from {listing(table.header[i].strip() for i in texts)}"
    if labelled := with_labels and labels:
        used += f"; labels from {table.header[labels[0]].strip()}"
    elif with_labels and len(keys) > len(texts):
        used += f"; no label column among {listing(table.header)}"
    return build_corpus(
        table.name,
        [
            dict(zip(fields, row, strict=True))
            for row in zip(*(cells[i] for i in texts), strict=True)
        ],
        cells[labels[0]] if labelled else [""] * len(table.rows),
        [clean_text(own) or number for own, number in zip(given, numbers, strict=True)],
        [*table.notes, used],
    )


def _text_columns(keys: list[str], cells: list[list[str]], free: list[int]) -> list[int]:
    """The columns named like text, unless another holds more; or the only one with sentences."""
    known = [i for i in free if keys[i] in _TEXTS]
    prose = [i for i in free if is_prose(cells[i]) and not _is_categorical(cells[i])]
    if known:
        longest = max(known + prose, key=lambda i: _mean_words(cells[i]))
        return known if longest in known or "text" in (keys[i] for i in known) else []
    candidates = prose or [i for i in free if not _is_categorical(cells[i])]
    return candidates if len(candidates) == 1 else []
