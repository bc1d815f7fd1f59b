"""Which columns of a table hold the text, the label and the id."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ppkit.corpus.cells import WITH_PANDAS, Nested, Table, column_key, filled, is_prose, mean_words
from ppkit.corpus.corpus import Corpus, build_corpus, clean_text, listing
from ppkit.corpus.header import IDS, LABELS, TEXTS, TITLES
from ppkit.corpus.options import OptionError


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
    columns = _Columns(table, cells)
    (texts, labels), keys = columns.choose(text, label, with_labels), columns.keys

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
        [*table.notes, *columns.notes, used],
    )
    own = pd.DataFrame(dict(enumerate(cells)), dtype=object).set_axis(table.header, axis=1)
    own = own.iloc[:, [i for i in range(width) if keys[i] or any(cells[i])]]
    return replace(corpus, columns=own, text_columns=text_columns, label_column=label_column)


class _Columns:
    """Each column is known by its place. `notes` tell of those that were left out."""

    def __init__(self, table: Table, cells: list[list[str]]):
        self.table, self.cells, self.keys = table, cells, list(map(column_key, table.header))
        self.notes: list[str] = []

    def choose(
        self, text: Sequence[str], label: str | None, with_labels: bool
    ) -> tuple[list, list]:
        """The text columns, and the label column or none."""
        texts = [self._named(name, "text") for name in text]
        labels = [] if label is None else [self._named(str(label), "label")]
        if set(texts) & set(labels):
            raise self._refusal("the label column cannot also be text", "text")
        free = [i for i, key in enumerate(self.keys) if i not in texts + labels and key not in IDS]
        labels = labels or [i for i in free if self.keys[i] in LABELS]
        free = [i for i in free if i not in labels and self._holds_data(i)]
        if not texts:
            if labels and len(free) > 1:
                free = [i for i in free if not self._tells_the_label(i, labels[0])]
            texts = [self._named(self.table.header[i], "text") for i in self._texts(free)]
        unclear = len(labels) > 1
        if not labels:  # a column of repeated values is the label if nothing else could be
            others = [i for i in free if i not in texts and not self._is_text(i)]
            labels = [i for i in others if _is_categorical(self.cells[i])]
            unclear = len(others) > 1 if labels else bool(others and not texts)
            if len(texts) > 1 and not text:  # one that is named like text may be the label
                unclear |= any(_is_categorical(self.cells[i]) for i in texts)
        if not with_labels:
            labels, unclear = [], False
        self._check(texts, labels, unclear)
        return texts, labels

    def _check(self, texts: list[int], labels: list[int], unclear_label: bool) -> None:
        used = [self.cells[i] for i in texts + labels] if texts else [c[:1] for c in self.cells]
        if any(Nested in map(type, cells) for cells in used):
            raise ValueError(
                f"{self.table.name} holds nested lists or records where one text and one label "
                f"belong; {WITH_PANDAS} (see pandas.json_normalize)"
            )
        doubts = {"text": not texts, "label": unclear_label}
        if options := [option for option in doubts if doubts[option]]:
            problem = f"it is not clear which column holds the {' or the '.join(options)}"
            raise self._refusal(problem, *options)

    def _holds_data(self, i: int) -> bool:
        cells, key = self.cells[i], self.keys[i]
        if key or not any(cells):
            return any(cells) or key in TEXTS
        if stray := 2 * filled(cells) < len(cells):
            self.notes.append(f"cells under no name in column {i + 1}, not read: {filled(cells)}")
        return not stray and is_prose(cells)  # nameless numbers are a saved index

    def _tells_the_label(self, i: int, label: int) -> bool:
        """Is this column, though named like text, the label again, or other names for it?"""
        if self.keys[i] not in TEXTS:
            return False
        cells, step = self.cells[i], len(self.cells[i]) // 5000 + 1
        sample = zip(cells[::step], self.cells[label][::step], strict=True)
        pairs = list(filter(all, ((column_key(a[:200]), column_key(b)) for a, b in sample)))
        copies = sum(a == b for a, b in pairs) > len(pairs) / 2
        renames = 1 < len(dict(pairs)) == len(set(pairs)) <= len(pairs) / 3 and not is_prose(cells)
        if copies or renames:
            self.notes.append(f"not used as text, since it tells the label: {self.keys[i]}")
        return copies or renames

    def _texts(self, free: list[int]) -> list[int]:
        """The columns named like text, unless another holds more; or the one with sentences."""
        known = [i for i in free if self.keys[i] in TEXTS]
        free = [i for i in free if i in known or not isinstance(self.cells[i][0], Nested)]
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

    def _named(self, name: str, option: str) -> int:
        if (count := self.keys.count(column_key(name))) != 1:
            problem = f"{'more than one' if count else 'no'} column is named {name!r}"
            raise self._refusal(problem, option)
        return self.keys.index(column_key(name))

    def _refusal(self, problem: str, *options: str) -> ValueError:
        columns = listing(self.table.header)
        return OptionError(f"{self.table.name}: {problem}; its columns are {columns}", *options)


def _is_categorical(cells: Sequence[str]) -> bool:
    values = [cell for cell in cells if cell.strip()]
    return len(set(values)) <= 0.75 * len(values) and not is_prose(cells, words=5)
