"""Several labels for a document: from lists, from cells with a separator, or from 0/1 columns."""

import re
from collections import Counter
from collections.abc import Sequence

from ppkit.corpus.cells import Nested
from ppkit.corpus.corpus import clean_label, listing
from ppkit.corpus.options import OptionError

_MARKS = {"1": True, "true": True, "yes": True, "x": True}
_MARKS |= {"0": False, "false": False, "no": False, "": False}


def from_columns(names: Sequence[str], columns: Sequence[Sequence[str]]) -> list[list[str]]:
    marks = [[_MARKS.get(clean_label(cell).lower()) for cell in cells] for cells in columns]
    if odd := [name for name, column in zip(names, marks, strict=True) if None in column]:
        raise OptionError(f"label columns must each hold 0 or 1, and {odd[0]} does not", "label")
    rows = zip(*marks, strict=True)
    return [[name for name, mark in zip(names, row, strict=True) if mark] for row in rows]


def from_cells(cells: Sequence[str], separator: str | None) -> Sequence[str | list[str]]:
    """Lists if any document has several labels, else one each. "" means that it is unlabelled."""
    if separator is None:
        _refuse_combinations({cell for cell in cells if not isinstance(cell, Nested)})
    lists = [cell.labels if isinstance(cell, Nested) else _parts(cell, separator) for cell in cells]
    if max(map(len, lists)) < 2:
        return ["".join(labels) for labels in lists]
    return ["" if labels == [""] else labels for labels in lists]  # a null is no empty list


def _parts(cell: str, separator: str | None) -> list[str]:
    if not separator:
        return [cell]
    as_list = re.fullmatch(r"\s*\[(.*)\]\s*", cell)  # pandas writes a list to CSV as ['a', 'b']
    parts = (as_list[1] if as_list else cell).split(separator)
    return [part.strip(" '\"") if as_list else part for part in parts if part.strip()]


def _refuse_combinations(cells: set[str]) -> None:
    """A cell is a combination if its parts are all labels alone, or also stand in another order."""
    for separator in ",;|":
        parts = {c: tuple(clean_label(p).casefold() for p in _parts(c, separator)) for c in cells}
        orders = Counter(map(frozenset, set(parts.values())))
        mixed = [
            repr(cell)
            for cell, own in parts.items()
            if len(own) > 1
            and (orders[frozenset(own)] > 1 or all(frozenset([p]) in orders for p in own))
        ]
        if mixed:
            raise OptionError(
                f"labels such as {listing(sorted(mixed), 2)} look like several, with {separator!r} "
                "between them. Give that separator, or an empty one to keep them whole",
                "label_separator",
            )
