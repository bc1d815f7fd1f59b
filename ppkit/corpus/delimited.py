"""Text with a row or a document on each line: its separator and its quotes."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from ppkit.corpus.cells import WITH_PANDAS, Rows, Table, collect, column_key, filled, is_prose
from ppkit.corpus.decoding import lines_of
from ppkit.corpus.header import named_row, under_header
from ppkit.corpus.limits import LIMITS

_LINES = "each line was taken as a document (to read a file as one, put it in a folder)"
_ONE_COLUMN = "\0"


def read_delimited(name: str, text: str, wanted: Sequence[str], is_csv: bool) -> Table:
    previous = csv.field_size_limit(LIMITS["bytes"])  # `collect` names the true limit
    try:
        return _table(name, re.sub(r"\Asep=.\r?\n", "", text), wanted, is_csv)  # Excel's hint
    finally:
        csv.field_size_limit(previous)


def _table(name: str, text: str, wanted: Sequence[str], is_csv: bool) -> Table:
    tops = {s: collect(name, islice(_reader(text[:1_000_000], s), 200)) for s in "\t,;|\0"}
    separator = _separator(name, tops, wanted, is_csv)
    if separator is None:
        lines = ([line] if line.strip() else [] for (line,) in _split(text.rstrip(), _ONE_COLUMN))
        return Table(name, ["text"], collect(name, lines), notes=[_LINES])
    _refuse_single_quotes(name, tops[separator], separator)
    rows = _rows(name, text, separator)
    if separator == "\t" and _is_label_then_text(rows) and set(wanted) <= {"label", "text"}:
        pairs = [[row[0], "\t".join(row[1:])] if row[1:] else ["", *row] for row in rows]
        if (table := under_header(name, pairs, wanted)).headless:
            return table._replace(header=["label", "text"])
    return under_header(name, rows, wanted)


def _separator(name: str, tops: dict[str, Rows], wanted: Sequence[str], is_csv: bool) -> str | None:
    """From the top rows as each separator parts them. None if this is plain text."""

    def fit(separator: str) -> tuple[int, float]:
        """The known names in a header that it parts, then the share of rows that it parts alike."""
        rows = tops[separator]
        names, head = named_row(rows, wanted)
        widths = Counter(len(row) for row in rows if filled(row)) or Counter([1])
        width, count = widths.most_common(1)[0]
        parted = names and len(rows[head]) > 1 and (is_csv or width > 1 or names > 1)
        return names if parted else 0, count / widths.total() if width > 1 else 0

    best = max(tops, key=fit)
    names, share = fit(best)
    if names:
        return best
    whole_lines = tops[_ONE_COLUMN]
    if _opens_with_name(whole_lines, wanted) or (is_csv and named_row(whole_lines, ())[0]):
        return _ONE_COLUMN  # whatever separators its lines hold belong to the text
    if is_csv:
        return best
    if fit("\t")[1] > 0 or 2 * sum(len(row) > 1 for row in tops["\t"]) > len(whole_lines):
        return "\t"
    if share < 1:
        return None
    headed = not is_prose(next(filter(filled, tops[best])), words=2)
    return best if headed or name.lower().endswith(".tsv") else None


def _opens_with_name(rows: Rows, wanted: Sequence[str]) -> bool:
    """A lone name heads plain text only from its first line, or if the user asked for it."""
    names, head = named_row(rows, wanted)
    asked = names and column_key(rows[head][0]) in map(column_key, wanted)
    return bool(asked or (names and not any(map(filled, rows[:head]))))


def _is_label_then_text(rows: Rows) -> bool:
    """`label<TAB>text`, where further tabs belong to the text; and not a wider table."""
    tabbed = [row for row in rows[:1000] if len(row) > 1]
    first, second = ([row[i] for row in tabbed] for i in (0, 1))
    wider = all(len(row) > 2 for row in tabbed) and (
        is_prose([row[-1] for row in tabbed]) or is_prose(second)
    )
    return not wider and is_prose(first) <= is_prose(second)


def _rows(name: str, text: str, separator: str) -> Rows:
    """Quotes are a CSV writer's, unless they do not pair up or they swallow whole rows."""
    reader = _reader(text, separator, strict=True)
    try:
        rows = collect(name, reader)
        if not (line := _swallowing_line(rows, separator)):
            return rows
        problem = "a quote opens here, and closes several rows later"
    except csv.Error as error:
        line, problem = reader.line_num, str(error)
    if separator in ",;":
        raise ValueError(f"{name}, line {line}: {problem}; check its quotes")
    return collect(name, _split(text, separator))  # such files often have quotes as plain text


def _swallowing_line(rows: Rows, separator: str) -> int | None:
    """Where a quoted cell starts whose every line would be a row like the others."""
    number = 1
    for row in rows:
        lines = [line.split(separator) for line in re.split(r"\r\n?|\n", separator.join(row))]
        inner = [cells for cells in lines[1:] if filled(cells)]
        own = [lines[0], *inner]
        if inner and len(row) > 1 and all(len(cells) == len(row) for cells in own):
            others = [other for other in rows[:1000] if other is not row] + own
            if all(any(_alike(line, o) for o in others if o is not line) for line in own):
                return number
            if separator == "\t" and (len(inner) > 1 or is_prose(inner[0], 2)):
                return number
        number += len(lines)
    return None


def _alike(row: list[str], other: list[str]) -> bool:
    pairs = zip(row, other, strict=False)
    return any(a == b != "" or (a.isdigit() and b.isdigit()) for a, b in pairs)


def _refuse_single_quotes(name: str, top: Rows, separator: str) -> None:
    rows = [row for row in top if len(row) > 1]
    quoted = [r for r in rows if any(c[:1] == "'" for c in r) and any(c[-1:] == "'" for c in r)]
    parted = [r for r in quoted if len(r) > len(rows[0]) and separator != "\t"]
    if parted or 4 * len(quoted) > 3 * len(rows) > 3:
        raise ValueError(f"{name} has ' as its quote; {WITH_PANDAS} (use quotechar=\"'\")")


def _reader(text: str, separator: str, strict: bool = False) -> Any:
    lines = lines_of(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _split(text: str, separator: str) -> Iterator[list[str]]:
    return (line.rstrip("\n").split(separator) for line in lines_of(text))
