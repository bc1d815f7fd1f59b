"""Which columns of a table hold the text, the label and the id."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ppkit.corpus.cells import WITH_PANDAS, Binary, Nested, Table, column_key, filled, mean_words
from ppkit.corpus.corpus import Corpus, build_corpus, clean_text, listing
from ppkit.corpus.header import IDS, LABELS, TEXTS, TITLES
from ppkit.corpus.limits import check_limit
from ppkit.corpus.options import OptionError
from ppkit.corpus.several import from_cells, from_columns


def corpus_from_table(
    table: Table, text: Sequence[str], label: Sequence[str] | None, separator: str | None = None
) -> Corpus:
    """`label` is None for new documents, and empty if the label column is to be found."""
    with_labels = label is not None
    kept, keys = _kept_rows(table, with_labels), list(map(column_key, table.header))
    rows = [table.rows[i] for i in kept]
    cells = [[row[i] if i < len(row) else "" for row in rows] for i in range(len(keys))]
    texts, labels, notes = _choose(table, cells, text, label or (), with_labels)
    _check(table, cells, texts, labels)
    # Beside other fields, a column called "text" is only a part of the whole.
    fields = [keys[i] if keys[i] != "text" or len(texts) == 1 else "main text" for i in texts]
    parts = zip(*(cells[i] for i in texts), strict=True)
    documents = [dict(zip(fields, part, strict=True)) for part in parts]
    ids = [table.ids[i] if table.ids else str(i + 1) for i in kept]
    if named := [i for i, key in enumerate(keys) if key in IDS and i not in texts + labels]:
        ids = [clean_text(own) or number for own, number in zip(cells[named[0]], ids, strict=True)]
    text_columns = [table.header[i].strip() for i in texts]
    names = [table.header[i].strip() for i in labels]
    label_column = listing(names) if labels else None
    used = f"text from {listing(text_columns)}"
    if labels:
        used += f"; labels from {label_column}"
    elif with_labels and len(keys) > len(texts):
        used += f"; no label column among {listing(table.header)}"
    classes: Sequence[str | list[str]] = [""] * len(rows)
    if len(labels) == 1:
        classes = from_cells(cells[labels[0]], separator)
    elif labels:
        classes = from_columns(names, [cells[i] for i in labels])
    corpus = build_corpus(table.name, documents, classes, ids, [*table.notes, *notes, used])
    own = pd.DataFrame(dict(enumerate(cells)), dtype=object).set_axis(table.header, axis=1)
    own = own.iloc[:, [i for i, key in enumerate(keys) if key or any(cells[i])]]
    return replace(corpus, columns=own, text_columns=text_columns, label_column=label_column)


def _kept_rows(table: Table, with_labels: bool) -> Sequence[int]:
    """New documents keep their blank rows, so that their labels line up with the table."""
    width, kept = len(table.header), []
    check_limit(table.name, width, "columns")
    for i, row in enumerate(table.rows):
        if filled(row[width:]):
            problem = f"row {i + 1} has {len(row)} cells, not {width} ({listing(table.header)})"
            raise ValueError(f'{table.name}: {problem}; put " around text that holds the separator')
        if filled(row) or len(row) == width == 1:
            kept.append(i)
    if not kept:
        raise ValueError("; ".join([f"{table.name} holds no documents", *table.notes]))
    return kept if with_labels else range(len(table.rows) if table.ids else kept[-1] + 1)


def _choose(
    table: Table,
    cells: list[list[str]],
    text: Sequence[str],
    label: Sequence[str],
    with_labels: bool,
) -> tuple[list[int], list[int], list[str]]:
    """The places of the text columns and of the label column, and notes on those left out."""
    keys = list(map(column_key, table.header))
    texts = [_place(table, name, "text") for name in text]
    labels = [_place(table, name, "label") for name in label]
    free = [i for i, key in enumerate(keys) if i not in texts + labels and key not in IDS]
    labels = labels or [i for i in free if keys[i] in LABELS]
    nameless = [i for i in free if not keys[i] and any(cells[i])]
    notes = [f"nameless cells in column {i + 1}, not read: {filled(cells[i])}" for i in nameless]
    free = [i for i in free if i not in labels and keys[i] and (any(cells[i]) or keys[i] in TEXTS)]
    if labels and len(free) > 1 and not texts:
        leaks = [i for i in free if keys[i] in TEXTS and _tells(cells[i], cells[labels[0]])]
        notes += [f"not used as text, since it tells the label: {keys[i]}" for i in leaks]
        free = [i for i in free if i not in leaks]
    texts = texts or [_place(table, table.header[i], "text") for i in _texts(table, cells, free)]
    if not with_labels:
        labels = []
    elif not labels and any(_is_categorical(cells[i]) for i in free if [i] != texts):
        labels = [i for i in free if [i] != texts and _may_be_label(cells[i], i in texts)]
    doubts = {
        "text": not texts,
        "label": len(labels) > max(len(label), 1) or set(labels) & set(texts),
    }
    if options := [option for option in doubts if doubts[option]]:
        problem = f"it is not clear which column holds the {' or the '.join(options)}"
        raise _refusal(table, problem, *options)
    return sorted(texts, key=lambda i: keys[i] not in TITLES), labels, notes


def _texts(table: Table, cells: list[list[str]], free: list[int]) -> list[int]:
    """The columns named like text, unless another holds more; or the one with sentences."""
    keys = list(map(column_key, table.header))
    flat = [i for i in free if not isinstance(cells[i][0], Nested | Binary)]
    prose = [i for i in flat if _is_text(cells[i])]
    if known := [i for i in free if keys[i] in TEXTS]:
        longest = max(known + prose, key=lambda i: mean_words(cells[i]))
        return known if longest in known or "text" in (keys[i] for i in known) else []
    candidates = prose or [i for i in flat if not _is_categorical(cells[i])] or flat or free
    beside_a_label = table.headless and len(prose) == len(free) - 1 > 0
    return candidates if len(candidates) == 1 or beside_a_label else []


def _tells(cells: list[str], labels: list[str]) -> bool:
    """Is this column the label again, or other names for it?"""
    step = len(cells) // 5000 + 1
    sample = zip(cells[::step], labels[::step], strict=True)
    pairs = list(filter(all, ((column_key(a[:200]), column_key(b)) for a, b in sample)))
    renames = 1 < len(dict(pairs)) == len(set(pairs)) <= len(pairs) / 3 and mean_words(cells) < 3
    return renames or sum(a == b for a, b in pairs) > len(pairs) / 2


def _may_be_label(cells: list[str], named_like_text: bool) -> bool:
    repeats = len(set(cells)) < len(cells) and not _is_text(cells)
    return _is_categorical(cells) if named_like_text else repeats


def _is_text(cells: list[str]) -> bool:
    return mean_words(cells) >= 3 and not _is_categorical(cells)


def _is_categorical(cells: list[str]) -> bool:
    values = [cell for cell in cells if cell.strip()]
    return len(set(values)) <= 0.75 * len(values) and mean_words(cells) < 5


def _check(table: Table, cells: list[list[str]], texts: list[int], labels: list[int]) -> None:
    kinds = {type(cell) for i in texts for cell in cells[i]}
    kinds |= {type(cell) for i in labels for cell in cells[i] if not hasattr(cell, "labels")}
    if Nested in kinds:
        problem = "holds nested lists or records where a text or plain labels belong"
        raise ValueError(f"{table.name} {problem}; {WITH_PANDAS} (see pandas.json_normalize)")
    if Binary in kinds:
        raise OptionError(f"{table.name} holds bytes that are not UTF-8 text", "encoding")
    if labels and "answer" in table.header and table.header[labels[0]] != "answer":  # Prodigy
        answers = set(cells[table.header.index("answer")]) - {"accept", ""}
        if answers and answers <= {"reject", "ignore"}:
            problem = "its column answer rejects some labels, so keep only the rows with accept"
            raise _refusal(table, f"{problem}, or take answer as the label", "label")


def _place(table: Table, name: str, option: str) -> int:
    places = [i for i, own in enumerate(table.header) if column_key(own) == column_key(name)]
    if len(places) != 1:
        problem = f"{'more than one' if places else 'no'} column is named {name!r}"
        raise _refusal(table, problem, option)
    return places[0]


def _refusal(table: Table, problem: str, *options: str) -> OptionError:
    problem = f"{table.name}: {problem}; its columns are {listing(table.header)}"
    return OptionError(problem, *options, columns=table.header)
