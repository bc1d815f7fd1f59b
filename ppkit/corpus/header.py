"""Which row of a table is its header."""

import re
from collections import Counter
from collections.abc import Sequence

from ppkit.corpus.cells import Rows, Table, column_key, filled, is_prose
from ppkit.corpus.corpus import listing
from ppkit.corpus.limits import check_limit
from ppkit.corpus.options import OptionError

IDS = {"id", "doc id", "docid", "document id", "file", "filename", "file name", "编号"}
LABELS = {"label", "labels", "class", "category", "topic", "target", "类别", "标签", "分类"}
TITLES = {"title", "headline", "subject", "标题"}
TEXTS = TITLES | {
    *("text", "texts", "body", "content", "abstract", "summary", "description", "message"),
    *("document", "review", "sentence", "正文", "内容", "文本"),
}
_NAMES = IDS | LABELS | TEXTS | {"tweet", "comment", "post", "sms", "email", "question", "query"}
_TOP = 20  # a header is looked for in this many rows
_ORANGE_TYPES = {"d", "discrete", "c", "continuous", "s", "string", "t", "time"}
_ORANGE_ROLES = re.compile(r"\s*((class|meta|ignore|weight|[cmiw]|\w+=\S*)(\s+|$))*")


def could_be_header(row: list[str]) -> bool:
    return not any(is_prose([cell], words=5) for cell in row)


def _repeats(row: list[str], below: Rows) -> bool:
    """Does a cell come again in its column, as a label does?"""
    return any(a == b != "" for other in below[:200] for a, b in zip(row, other, strict=False))


def named_row(rows: Rows, wanted: Sequence[str]) -> tuple[int, int]:
    """How many known column names the best of the top rows has, and that row's place."""
    names, best = _NAMES | set(map(column_key, wanted)), (0, False, 0)
    for i in [i for i, row in enumerate(rows[:200]) if filled(row)][:_TOP]:
        row = rows[i]
        found = [cell if len(cell) < 100 and column_key(cell) in names else "" for cell in row]
        below = [other for other in rows[i + 1 : 200] if other != row]
        lone_name = filled(found) and could_be_header(row) and not _repeats(found, below)
        if filled(found) > 1 or lone_name:
            best = max(best, (filled(found), filled(row) > 1, -i))
        elif filled(row) > 1 and _repeats(row, below):
            break  # the documents have begun
    return best[0], -best[2]


def under_header(name: str, rows: Rows, wanted: Sequence[str]) -> Table:
    while rows and not any(rows[-1]):
        rows.pop()
    if not any(map(filled, rows)):
        raise ValueError(f"{name} holds no documents")
    known, head = named_row(rows, wanted)
    if not known:
        usual = Counter(filled(row) for row in rows if filled(row)).most_common(1)[0][0]
        # The first cell may be blank, above a saved index.
        head = next(i for i, row in enumerate(rows) if filled(row) and 1 + filled(row[1:]) >= usual)
    elif len(rows[head]) == 1 and any(map(filled, rows[:head])) and filled(rows[head - 1]):
        known = column_key(rows[head][0]) in map(column_key, wanted)
        if not known:
            raise ValueError(
                f"{name}: row {head + 1} ({rows[head][0]}) may be a header or a document. Put a "
                "header on the first row, or name that one with the text option"
            )
    header, body, skipped = rows[head], rows[head + 1 :], sum(map(any, rows[:head]))
    if headless := not known and _is_document(name, header, body, wanted):
        header = [f"column {number}" for number in range(1, len(header) + 1)]
        body = rows[head:] if skipped else rows
    elif len(body) > 2 and _is_orange(*body[:2]):
        body = body[2:]
    check_limit(name, len(header), "columns")
    for number, row in enumerate(body, 1):
        if filled(row[len(header) :]):
            raise ValueError(
                f"{name}: row {number} has {len(row)} cells but the header has {len(header)} "
                f'({listing(header)}); put double quotes (") around text that holds the separator'
            )
    notes = [f"rows above the header, skipped: {skipped}"] if skipped else []
    if repeated := body.count(header):  # files joined end to end
        notes.append(f"repeats of the header, taken as blank rows: {repeated}")
    return Table(name, header, [[] if row == header else row for row in body], (), notes, headless)


def _is_document(name: str, first: list[str], below: Rows, wanted: Sequence[str]) -> bool:
    """Is a first row with no known name a document? A header is unlike the sentences below it."""
    below = [row for row in below[:1000] if filled(row)]
    if is_prose([" ".join(row) for row in below], words=5):  # then a copy is a repeated header
        below = [row for row in below if row != first]
    if any(re.fullmatch(r"column \d+", column_key(column)) for column in wanted):
        return True
    if not could_be_header(first):
        if all(len(row) == len(first) for row in below):
            return True
    elif _repeats(first, below):
        alone_in_being_short = all(is_prose([" ".join(row)], 4) for row in below) and len(below) > 3
        if not (alone_in_being_short and all(cell.isidentifier() for cell in first)):
            return True
    elif is_prose([" ".join(row) for row in below]) and not is_prose(first, words=2):
        return False
    raise OptionError(
        f"{name}: cannot tell whether its first row ({listing(first)}) is a header, or where its "
        "columns part. Name a column of that row, or else one like 'column 2'",
        "text",
    )


def _is_orange(types: list[str], roles: list[str]) -> bool:
    """Orange's .tab files have two more rows of header."""
    typed = {cell.strip() for cell in types} & _ORANGE_TYPES
    return bool(typed) and all(map(_ORANGE_ROLES.fullmatch, roles))
