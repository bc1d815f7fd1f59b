"""Several labels for a document: from lists, from cells with a separator, or from 0/1 columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress

from ppkit.corpus.cells import Nested
from ppkit.corpus.corpus import clean_label, listing
from ppkit.corpus.options import OptionError

_MARKS = {"1": True, "true": True, "yes": True, "x": True}
_MARKS |= {"0": False, "false": False, "no": False, "": False}


def from_columns(
    names: Sequence[str], columns: Sequence[Sequence[str]]
) -> Sequence[str | list[str]]:
    marks = [[_MARKS.get(clean_label(cell).lower()) for cell in cells] for cells in columns]
    if odd := [name for name, column in zip(names, marks, strict=True) if None in column]:
        raise OptionError(f"label columns must each hold 0 or 1, and {odd[0]} does not", "label")
    lists = [list(compress(names, row)) for row in zip(*marks, strict=True)]
    return [labels[0] for labels in lists] if set(map(len, lists)) == {1} else lists


def from_cells(cells: Sequence[str], separator: str | None) -> Sequence[str | list[str]]:
    """Lists if any document has several labels, else one each. "" means that it is unlabelled."""
    lists = [cell.labels if isinstance(cell, Nested) else _parts(cell, separator) for cell in cells]
    if max(map(len, lists)) > 1:
        return ["" if labels == [""] else labels for labels in lists]  # a null is no empty list
    if separator != "":
        _refuse_combinations({cell for cell in cells if not isinstance(cell, Nested)})
    return ["".join(labels) for labels in lists]


def _parts(cell: str, separator: str | None) -> list[str]:
    if not separator:
        return [cell]
    as_list = re.fullmatch(r"\s*\[(.*)\]\s*", cell)  # pandas writes a list to CSV as ['a', 'b']
    parts = (as_list[1] if as_list else cell).split(separator)
    return [part.strip(" '\"") if as_list else part for part in parts if part.strip()]


def _refuse_combinations(cells: set[str]) -> None:
    """A cell is a combination if its parts are all labels alone, or one also stands elsewhere."""
    for separator in ",;|":
        parts = {c: [clean_label(p).casefold() for p in _parts(c, separator)] for c in cells}
        alone = {own[0] for own in parts.values() if len(own) == 1}
        places = Counter(part for _, part in {p for own in parts.values() for p in enumerate(own)})
        mixed = [
            repr(cell)
            for cell, own in parts.items()
            if len(own) > 1 and (alone.issuperset(own) or any(places[part] > 1 for part in own))
        ]
        if mixed:
            raise OptionError(
                f"labels such as {listing(sorted(mixed), 2)} look like several, with {separator!r} "
                'between them. Give that separator, or "" to keep them whole',
                "label_separator",
            )
