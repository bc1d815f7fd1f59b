"""CSV, TSV, JSON Lines, xlsx and DataFrames → a header and rows of text."""

import csv
import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from ppkit.corpus.columns import KNOWN_NAMES, Table, column_key, is_prose
from ppkit.corpus.documents import decode
from ppkit.corpus.limits import LIMITS, check_limit
from ppkit.corpus.model import listing

_TOP = 20  # a header is looked for in this many rows
Rows = list[list[str]]


def read_table(path: Path, encoding: str | None, wanted: Sequence[str]) -> Table:
    """`wanted` are the columns that the user named; they help to find the header."""
    check_limit(path.name, path.stat().st_size, "bytes")
    names = KNOWN_NAMES | {column_key(name) for name in wanted}
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return _under_header(path.name, _sheet(path, names), names)
    if suffix in (".xls", ".ods", ".parquet", ".pdf", ".docx", ".gz", ".7z", ".rar"):
        raise ValueError(f"{path.name}: {suffix} is not read; save it as CSV, xlsx, text or zip")
    text = decode(path.name, path.read_bytes(), encoding)
    if suffix in (".jsonl", ".ndjson", ".json"):
        return _json_lines(path.name, text)
    previous = csv.field_size_limit(LIMITS["bytes in one document"])
    try:
        return _delimited(path.name, text, names, suffix)
    finally:
        csv.field_size_limit(previous)


def table_from_frame(frame: pd.DataFrame) -> Table:
    name = "the DataFrame"
    check_limit(name, len(frame), "documents")
    cells = frame.astype(object).where(frame.notna(), None).itertuples(name=None)
    alone = frame.shape[1] == 1  # then a blank is an empty document, and not an empty row
    rows = _collect(name, (row if alone or any(map(_cell, row[1:])) else () for row in cells))
    ids = [row[0] for row in rows]
    return Table(name, [str(column) for column in frame.columns], [row[1:] for row in rows], ids)


def _cell(value: object) -> str:
    return "" if value is None else str(value)


def _collect(name: str, rows: Iterable[Iterable[object]], keep_blank: bool = False) -> Rows:
    """The rows that hold anything, or with `keep_blank` any cell, as text and within the limits."""
    kept, size = [], 0
    for values in rows:
        row = [_cell(value) for value in values]
        if any(map(str.strip, row)) or (keep_blank and row):
            kept.append(row)
            size += sum(map(len, row)) + len(row)
            check_limit(name, len(kept) - 1, "documents")
            check_limit(name, max(map(len, row)), "bytes in one document")
            check_limit(name, size, "bytes")
    return kept


def _lines(text: str) -> Iterator[str]:
    """Lines with their ends, lazily; `str.splitlines` would also break at form feeds."""
    return (line[0] for line in re.finditer(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n", text))


def _json_lines(name: str, text: str) -> Table:
    columns: dict[str, int] = {}
    header: list[str] = []

    def rows() -> Iterator[list[object]]:
        for number, line in enumerate(_lines(text), 1):
            try:
                record = json.loads(line, parse_constant=lambda _: None) if line.strip() else {}
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise ValueError(f"{name}, line {number}: expected one JSON object on each line")
            values = {}
            for key, value in record.items():
                place = columns.setdefault(column_key(key), len(columns))
                if place == len(header):
                    header.append(key)
                values[place] = value
            check_limit(name, len(columns), "columns")
            yield [values.get(place) for place in range(len(columns))] if record else []

    return Table(name, header, _collect(name, rows(), keep_blank=True))


def _sheet(path: Path, names: set[str]) -> Rows:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_limit(f"{path.name}, unpacked,", unpacked, "bytes")
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        sheets = {}
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # the stated size is often wrong
            if sheet.sheet_state == "visible" and (rows := _collect(path.name, sheet.values)):
                sheets[sheet.title] = rows
    except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise ValueError(f"{path.name} is damaged, or not an xlsx workbook") from error
    headed = {title: rows for title, rows in sheets.items() if _named_row(rows, names) is not None}
    tables = headed or sheets
    if len(tables) > 1:
        raise ValueError(f"{path.name} has tables on several sheets ({listing(tables)}); keep one")
    return next(iter(tables.values()), [])


def _delimited(name: str, text: str, names: set[str], suffix: str) -> Table:
    text = re.sub(r"\Asep=.\r?\n", "", text)  # Excel's hint

    def fit(separator: str) -> tuple[int, float]:
        """Column names found, then the share of rows with the usual number of cells."""
        rows = tops[separator] or [[]]
        width, count = Counter(map(len, rows)).most_common(1)[0]
        named = max((_names_in(row, names) for row in rows[:_TOP] if _is_header(row)), default=0)
        return named, count / len(rows) * (width > 1)

    start = text[:1_000_000]
    tops = {s: _collect(name, islice(_reader(start, s), 200)) for s in "\t,;|"}
    separator = max(tops, key=fit)
    head = _named_row(tops[separator], names)
    if head is None and suffix != ".csv":
        lines = _collect(name, _split(text, "\t"))
        if 2 * sum(len(line) > 1 for line in lines) > len(lines):
            quoted = _as_written(name, text)
            return _tabbed_lines(name, quoted or lines, names)
        if fit(separator)[1] < 1 or (suffix != ".tsv" and not _is_header(tops[separator][0])):
            return Table(name, ["text"], [["\t".join(line)] for line in lines])
    if head is not None and len(tops[separator][head]) == 1:
        separator = "\0"  # one column: whatever separators its lines hold belong to the text
    try:
        rows = _collect(name, reader := _reader(text, separator, strict=True), separator == "\0")
    except csv.Error as error:
        if separator in ",;" or "field limit" in str(error):
            raise ValueError(f"{name}, line {reader.line_num}: {error}; check its quotes") from None
        rows = _collect(name, _split(text, separator))  # such files often have quotes as plain text
    return _under_header(name, rows, names)


def _reader(text: str, separator: str, strict: bool = False) -> Any:
    return csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _split(text: str, separator: str) -> Iterator[list[str]]:
    return (line.rstrip("\r\n").split(separator) for line in _lines(text))


def _as_written(name: str, text: str) -> Rows | None:
    """The rows of tab-separated text, if its quotes are just those that a CSV writer would put."""
    if '"' not in text:
        return None
    rows = _collect(name, csv.reader(_lines(text), delimiter="\t"))
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL):
        csv.writer(again := io.StringIO(), delimiter="\t", quoting=quoting).writerows(rows)
        if "".join(again.getvalue().split()) == "".join(text.split()):
            swallowed = any("\t" in cell and "\n" in cell for row in rows for cell in row)
            return None if swallowed else rows
    return None


def _tabbed_lines(name: str, lines: Rows, names: set[str]) -> Table:
    """`label<TAB>text` lines; or a table, if it has a header or its text is not second."""
    tabbed = [line for line in lines if len(line) > 1]
    first, second = ([line[i] for line in tabbed] for i in (0, 1))
    more_columns = all(len(line) > 2 for line in tabbed) and (
        is_prose([line[-1] for line in tabbed]) or is_prose(second)
    )
    if more_columns or is_prose(first) > is_prose(second) or not _is_data(tabbed[0], tabbed[1:]):
        return _under_header(name, lines, names)
    rows = [[line[0], "\t".join(line[1:])] if line[1:] else ["", *line] for line in lines]
    return Table(name, ["label", "text"], rows)


def _names_in(row: list[str], names: set[str]) -> int:
    return len({column_key(cell) for cell in row if len(cell) < 100} & names)


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_header(row: list[str]) -> bool:
    return not any(is_prose([cell], words=5) for cell in row)


def _is_data(row: list[str], below: Rows) -> bool:
    """A row is a document if it holds a sentence or shares a value with the rows below."""
    repeats = any(a == b != "" for other in below for a, b in zip(row, other, strict=False))
    return repeats or not _is_header(row)


def _named_row(rows: Rows, names: set[str]) -> int | None:
    """The first of the top rows that has the most known column names."""
    scores = [
        (count, _filled(row) > 1)
        if (count := _names_in(row, names)) > 1 or not _is_data(row, rows[i + 1 : 200])
        else (0, False)
        for i, row in enumerate(rows[:_TOP])
    ]
    best = max(scores, default=(0, False))
    return scores.index(best) if best[0] else None


def _under_header(name: str, rows: Rows, names: set[str]) -> Table:
    if not rows:
        raise ValueError(f"{name} holds no documents")
    head = _named_row(rows, names)
    if head is None:
        usual = Counter(map(_filled, rows)).most_common(1)[0][0]
        # The first cell may be blank, above a saved index.
        head = next(i for i, row in enumerate(rows) if 1 + _filled(row[1:]) >= usual)
        first, below = rows[head], rows[head + 1 :]
        if _is_data(first, below):
            unclear = len({len(row) for row in rows[head:]}) > 1 or (head and len(first) < 2)
            rows.insert(head, [f"column {i + 1}" for i in range(len(first))])
        else:  # a header only if it is unlike the sentences below it
            unclear = not is_prose([" ".join(row) for row in below]) or is_prose(first, words=2)
        if unclear:
            raise ValueError(
                f"{name}: cannot tell whether its first row ({listing(first)}) is a header, or "
                "where its columns part. Head the columns text and label, or give the text option"
            )
    header, body = rows[head], rows[head + 1 :]
    check_limit(name, len(header), "columns")
    for number, row in enumerate(body, 1):
        if _filled(row[len(header) :]):
            raise ValueError(
                f"{name}: row {number} has {len(row)} cells but the header has {len(header)} "
                f"({listing(header)}); put quotes around text that holds the separator"
            )
    notes = [f"rows above the header, skipped: {head}"] if head else []
    if repeated := sum(row == header for row in body):  # files joined end to end
        notes.append(f"repeats of the header, skipped: {repeated}")
    return Table(name, header, [row for row in body if row != header], notes=notes)
