"""Which columns of a table hold the text, the label and the id."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ppkit.corpus.header import (
    IDS,
    LABELS,
    TEXTS,
    TITLES,
    WITH_PANDAS,
    Nested,
    Table,
    column_key,
    filled,
    is_prose,
    mean_words,
)
from ppkit.corpus.model import Corpus, build_corpus, clean_text, listing


def corpus_from_table(
    table: Table, text: Sequence[str], label: str | None, with_labels: bool
) -> Corpus:
    """New documents keep their blank rows, so that their labels line up with the table."""
    width = len(table.header)
    numbers = table.ids or [str(number) for number in range(1, len(table.rows) + 1)]
    kept = [i for i, row in enumerate(table.rows) if filled(row) or len(row) == width == 1]
    if not kept:
        raise ValueError("; ".join([f"{table.name} holds no documents", *table.notes]))
    if not with_labels:
        kept = list(range(len(table.rows) if table.ids else kept[-1] + 1))
    rows = [table.rows[i] for i in kept]
    cells = [[row[i] if i < len(row) else "" for row in rows] for i in range(width)]
    texts, labels, notes = _Columns(table, cells).choose(text, label, with_labels)

    keys = [column_key(name) for name in table.header]
    texts.sort(key=lambda i: keys[i] not in TITLES)
    # Beside other fields, a column called "text" is only a part of the whole.
    fields = [keys[i] if keys[i] != "text" or len(texts) == 1 else "main text" for i in texts]
    parts = zip(*(cells[i] for i in texts), strict=True)
    ids = [numbers[i] for i in kept]
    if named := [i for i in range(width) if keys[i] in IDS and i not in texts + labels]:
        ids = [clean_text(own) or number for own, number in zip(cells[named[0]], ids, strict=True)]
    text_columns = [table.header[i].strip() for i in texts]
    label_column = table.header[labels[0]].strip() if labels else None
    used = f"text from {listing(text_columns)}"
    if labels:
        used += f"; labels from {label_column}"
    elif with_labels and width > len(texts):
        used += f"; no label column among {listing(table.header)}"
    corpus = build_corpus(
        table.name,
        [dict(zip(fields, part, strict=True)) for part in parts],
        cells[labels[0]] if labels else [""] * len(rows),
        ids,
        [*table.notes, *notes, used],
    )
    own = pd.DataFrame(dict(enumerate(cells)), dtype=object).set_axis(table.header, axis=1)
    own = own.iloc[:, [i for i in range(width) if keys[i] or any(cells[i])]]
    return replace(corpus, columns=own, text_columns=text_columns, label_column=label_column)


class _Columns:
    def __init__(self, table: Table, cells: list[list[str]]):
        self.table, self.cells = table, cells
        self.keys = [column_key(name) for name in table.header]

    def choose(
        self, text: Sequence[str], label: str | None, with_labels: bool
    ) -> tuple[list[int], list[int], list[str]]:
        """The places of the text columns and of the label column, and notes on those left out."""
        keys, cells, notes = self.keys, self.cells, []
        texts = [self._named(name, "text") for name in text]
        labels = [] if label is None else [self._named(str(label), "label")]
        if set(texts) & set(labels):
            raise self._refusal("the label column cannot also be text", "text")
        free = [i for i, key in enumerate(keys) if i not in texts + labels and key not in IDS]
        labels = labels or [i for i in free if keys[i] in LABELS]
        free = [i for i in free if i not in labels and (any(cells[i]) or keys[i] in TEXTS)]
        for i in [i for i in free if not keys[i]]:
            if stray := 2 * filled(cells[i]) < len(cells[i]):
                notes.append(f"cells under no name in column {i + 1}, not read: {filled(cells[i])}")
            if stray or not is_prose(cells[i]):  # nameless numbers are a saved index
                free.remove(i)
        if not texts:
            for i in [i for i in free if keys[i] in TEXTS and labels and len(free) > 1]:
                if self._gives_away(cells[i], cells[labels[0]]):
                    notes.append(f"not used as text, since it tells the label: {keys[i]}")
                    free.remove(i)
            texts = [self._named(self.table.header[i], "text") for i in self._texts(free)]
        unclear = len(labels) > 1
        if not labels:
            # A column of repeated values is the label if nothing else could be.
            others = [i for i in free if i not in texts and not self._is_text(i)]
            labels = [i for i in others if _is_categorical(cells[i])]
            text_like_label = len(texts) > 1 and any(_is_categorical(cells[i]) for i in texts)
            unclear = (text_like_label and not text) or (len(others) > 1 and bool(labels))
            if not texts and not labels:
                unclear = bool(others)
        labels = labels if with_labels else []
        nested = [i for i in texts + labels if texts and Nested in map(type, cells[i])]
        if nested or (not texts and any(isinstance(column[0], Nested) for column in cells)):
            raise self._nested()
        if options := [
            o for o, bad in [("text", not texts), ("label", with_labels and unclear)] if bad
        ]:
            raise self._refusal(
                f"it is not clear which column holds the {' or the '.join(options)}", *options
            )
        return texts, labels, notes

    def _texts(self, free: list[int]) -> list[int]:
        """The columns named like text, unless another holds more; or the one with sentences."""
        free = [
            i for i in free if self.keys[i] in TEXTS or not isinstance(self.cells[i][0], Nested)
        ]
        known = [i for i in free if self.keys[i] in TEXTS]
        prose = [i for i in free if self._is_text(i)]
        if known:
            longest = max(known + prose, key=lambda i: mean_words(self.cells[i]))
            return known if longest in known or "text" in (self.keys[i] for i in known) else []
        if self.table.headless and len(prose) == len(free) - 1 > 0:
            return prose
        candidates = prose or [i for i in free if not _is_categorical(self.cells[i])] or free
        return candidates if len(candidates) == 1 else []

    def _is_text(self, place: int) -> bool:
        return is_prose(self.cells[place]) and not _is_categorical(self.cells[place])

    @staticmethod
    def _gives_away(cells: list[str], labels: list[str]) -> bool:
        """Is this column the label again, or other names for it?"""
        pairs = [(column_key(a[:200]), column_key(b)) for a, b in zip(cells, labels, strict=True)]
        pairs = [
            (cell, label) for cell, label in pairs[:: len(pairs) // 5000 + 1] if cell and label
        ]
        values = len({cell for cell, _ in pairs})
        copies = sum(cell == label for cell, label in pairs) > len(pairs) / 2
        return copies or (1 < values == len(set(pairs)) <= len(pairs) / 3 and not is_prose(cells))

    def _named(self, name: str, option: str) -> int:
        if (count := self.keys.count(column_key(name))) != 1:
            problem = f"{'more than one' if count else 'no'} column is named {name!r}"
            raise self._refusal(problem, option)
        return self.keys.index(column_key(name))

    def _refusal(self, problem: str, *options: str) -> ValueError:
        ways = " and ".join(f"the {o} option (--{o} NAME, or {o}= in Python)" for o in options)
        columns = listing(self.table.header)
        return ValueError(
            f"{self.table.name}: {problem}; its columns are {columns}. Choose with {ways}"
        )

    def _nested(self) -> ValueError:
        return ValueError(
            f"{self.table.name} holds nested lists or records where one text and one label "
            f"belong; {WITH_PANDAS} (see pandas.json_normalize)"
        )


def _is_categorical(cells: Sequence[str]) -> bool:
    values = [cell for cell in cells if cell.strip()]
    return len(set(values)) <= 0.75 * len(values) and not is_prose(cells, words=5)
