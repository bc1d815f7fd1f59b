"""Text with a row or a document on each line. What parses strictly as CSV is read that way."""

import csv
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import PurePath

from ppkit.corpus.cells import Rows, Table, collect, filled
from ppkit.corpus.decoding import lines_of
from ppkit.corpus.header import header_place, known_names, under_header
from ppkit.corpus.limits import LIMITS

STANDARD = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_LINES = "each line was taken as a document (to read a file as one, put it in a folder)"
_ONE_COLUMN = "\0"
# Below its names, Orange has a row of types and a row of roles.
_ORANGE = re.compile(
    r".*\n(.*\t)?([dcst]|discrete|continuous|string|time)(\t.*|\r)?\n"
    r"(class|meta|ignore|weight|[cmiw]\b|\w+=\S*|[ \t\r])*+\n"
)


def read_delimited(name: str, text: str, wanted: Sequence[str], header: bool | None) -> Table:
    text = re.sub(r"\Asep=.\r?\n", "", text)  # Excel's hint
    standard = STANDARD.get(PurePath(name).suffix.lower(), "," if header else "")
    previous = csv.field_size_limit(LIMITS["bytes"])  # `collect` names the true limit
    try:
        if not (separator := _separator(text[:1_000_000], wanted, standard)):
            lines = ([line.strip("\n")] if line.strip() else [] for line in lines_of(text.rstrip()))
            return Table(name, ["text"], collect(name, lines), notes=[_LINES])
        rows = _rows(name, text, separator)
    finally:
        csv.field_size_limit(previous)
    if name.lower().endswith(".tab") and _ORANGE.match(text):
        del rows[1:3]
    table = under_header(name, rows, wanted, header)
    if table.headless and separator == "\t" and _is_label_then_text(table, wanted):
        pairs = [[row[0], "\t".join(row[1:])] if row[1:] else ["", *row] for row in rows]
        table = table._replace(header=["label", "text"], rows=pairs)
    if spanning := sum("\n" in cell or "\r" in cell for row in rows for cell in row):
        return table._replace(notes=[*table.notes, f"cells that span lines: {spanning:,}"])
    return table


def _separator(top: str, wanted: Sequence[str], standard: str) -> str:
    """The one that parts the rows as it parts their header. Empty if this is plain text."""

    def fit(separator: str) -> tuple[bool, float, bool, int]:
        """Does it part known names, what share of rows are alike, and is no title left above?"""
        reader = csv.reader(lines_of(top, newline=""), delimiter=separator, skipinitialspace=True)
        rows = list(islice(filter(filled, reader), 200)) or [["text"]]
        place = header_place(rows, wanted)
        alike = [1 < len(row) == len(rows[place]) for row in rows[place:]]
        names = known_names(rows[place], wanted)
        return names > 1, sum(alike) / len(alike), place == 0, names

    best, first = max("\t,;|", key=fit), next(lines_of(top.lstrip()), "")
    named, share, untitled, names = fit(best)
    if not named and known_names([first.strip('"\n')], wanted):
        return _ONE_COLUMN  # whatever separators its lines hold belong to the text
    if named or ((standard or names or best == "\t") and share >= (0.5 if untitled else 0.9)):
        return best
    return standard if standard in first else _ONE_COLUMN


def _rows(name: str, text: str, separator: str) -> Rows:
    lines = lines_of(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return collect(name, reader)
    except csv.Error as error:
        if separator in ",;":
            raise ValueError(f"{name}, line {reader.line_num}: {error}; check its quotes") from None
    # TSV has a second standard, in which a quote is plain text.
    return collect(name, (line.rstrip("\n").split(separator) for line in lines_of(text)))


def _is_label_then_text(table: Table, wanted: Sequence[str]) -> bool:
    pairs = [row for row in table.rows[:1000] if len(row) > 1]
    fewer = len({row[0] for row in pairs}) < len({row[1] for row in pairs})
    return fewer and min(map(len, pairs)) == 2 and set(wanted) <= {"label", "text"}
