"""The header is the first row as wide as the table, unless its label comes again below it."""

from collections.abc import Iterable, Sequence
from itertools import islice
from statistics import mode

from ppkit.corpus.cells import Rows, Table, column_key, filled
from ppkit.corpus.corpus import listing
from ppkit.corpus.options import OptionError

IDS = {"id", "doc id", "docid", "document id", "file", "filename", "file name", "编号"}
LABELS = {"label", "labels", "class", "category", "topic", "target", "类别", "标签", "分类"}
TITLES = {"title", "headline", "subject", "标题"}
TEXTS = TITLES | {
    *("text", "texts", "body", "content", "abstract", "summary", "description", "message"),
    *("document", "review", "sentence", "正文", "内容", "文本"),
}
_NAMES = IDS | LABELS | TEXTS | {"tweet", "comment", "post", "sms", "email", "question", "query"}


def known_names(row: Iterable[str], wanted: Sequence[str]) -> int:
    names = _NAMES | set(map(column_key, wanted))
    return sum(column_key(cell[:1000]) in names for cell in row)


def _width(row: list[str]) -> int:
    """Up to the last cell that holds anything, since a spreadsheet pads its titles."""
    return max((place for place, cell in enumerate(row, 1) if cell.strip()), default=0)


def header_place(rows: Rows, wanted: Sequence[str]) -> int:
    """The first row that is as wide as most, or that has two known names."""
    top = list(islice((i for i, row in enumerate(rows) if filled(row)), 200))
    usual = mode(_width(rows[i]) for i in top)
    return next(i for i in top if _width(rows[i]) >= usual or known_names(rows[i], wanted) > 1)


def under_header(name: str, rows: Rows, wanted: Sequence[str], header: bool | None) -> Table:
    if not any(map(filled, rows)):
        raise ValueError(f"{name} holds no documents")
    place = header_place(rows, wanted)
    first, below, titles = rows[place], rows[place + 1 :], sum(map(any, rows[:place]))
    numbered = [f"column {number}" for number in range(1, len(first) + 1)]
    notes, again = [], _cells_that_come_again(first, below[:10_000])
    names = [cell.strip() for cell in first if cell.strip()]
    known = known_names([cell for cell in names if cell in wanted or cell not in again], wanted)
    from_pandas = names == list(map(str, range(len(names))))  # its names for nameless columns
    if header is None and not known and not from_pandas:
        asked = not set(numbered).isdisjoint(map(column_key, wanted))
        header = not asked and again.isdisjoint(names)
        if not asked and ((again or first in below) if header else titles):
            problem = f"{name}: cannot tell whether the row ({listing(first)}) is a header"
            raise OptionError(problem, "header", columns=first)
        taken = "the header" if header else "a document"
        notes.append(f"the first row was taken as {taken} (see the header option)")
    if header is False:
        return Table(name, numbered, rows, notes=notes, headless=True)
    if titles:
        notes.append(f"rows above the header, skipped: {titles}")
    if len(first) > 1 and first in below:  # files joined end to end
        notes.append(f"repeats of the header, taken as blank rows: {below.count(first)}")
        below = [[] if row == first else row for row in below]
    return Table(name, first, below, notes=notes)


def _cells_that_come_again(first: list[str], below: Rows) -> set[str]:
    """In their column and in any letter case, other than in a copy of the whole row."""
    keys = [cell.strip().casefold() for cell in first]
    pairs = (pair for row in below if row != first for pair in zip(keys, row, strict=False))
    return {cell.strip() for key, cell in pairs if key and key == cell[:200].strip().casefold()}
