"""A table in any of its formats → a header and rows of text."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import pandas as pd

from ppkit.corpus.archives import OPENERS, unpacked
from ppkit.corpus.cells import WITH_PANDAS, Table, collect, column_key
from ppkit.corpus.decoding import decode, lines_of
from ppkit.corpus.delimited import STANDARD, read_delimited
from ppkit.corpus.foreign import refuse_by_start, refuse_by_suffix
from ppkit.corpus.header import known_names
from ppkit.corpus.limits import check_limit
from ppkit.corpus.sheets import read_sheet

_HALF_EMOJI = re.compile(r"\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f]", re.I)
_FENCED = re.compile(r"\s*```\w*\r?\n(.*\n)```\s*", re.S)  # as it was copied from Markdown


def read_table(
    name: str, data: bytes, encoding: str | None, wanted: Sequence[str], header: bool | None
) -> Table:
    """`wanted` are the columns that the user named; they help to find the header."""
    suffix = PurePath(name).suffix.lower()
    if suffix in OPENERS:
        return read_table(PurePath(name).stem, unpacked(name, data), encoding, wanted, header)
    if suffix in (".xlsx", ".xlsm"):
        return read_sheet(name, data, wanted, header)
    if suffix == ".parquet":
        return _parquet(name, data, encoding)
    refuse_by_suffix(name)
    text = decode(name, data, encoding)
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'[\s\[]*{\s*"[^"\n]*"\s*:', text):
        return _json(name, text, wanted)
    if re.match(r"\s*__label__[^\s,]+\s", text):
        return Table(name, ["label", "text"], collect(name, _fast_text(text)))
    if suffix not in STANDARD:
        refuse_by_start(name, text)
    return read_delimited(name, text, wanted, header)


def table_from_frame(name: str, frame: pd.DataFrame, encoding: str | None = None) -> Table:
    check_limit(name, len(frame), "documents")
    rows = collect(name, frame.astype(object).where(frame.notna(), None).to_numpy(), encoding)
    return Table(name, list(map(str, frame.columns)), rows, list(map(str, frame.index)))


def _parquet(name: str, data: bytes, encoding: str | None) -> Table:
    try:
        frame = pd.read_parquet(io.BytesIO(data), dtype_backend="numpy_nullable")
    except ImportError:
        raise ValueError(f"to read {name}, install pyarrow") from None
    except (ValueError, OSError) as error:
        raise ValueError(f"{name} is damaged, or not Parquet") from error
    named = [level for level in frame.index.names if level and level not in frame]
    table = table_from_frame(name, frame.reset_index(named), encoding)
    are_ids = frame.index.name and frame.index.is_unique
    return table._replace(ids=list(map(str, frame.index)) if are_ids else ())


def _json(name: str, text: str, wanted: Sequence[str]) -> Table:
    """An array of records, a record on each line, or the one object that pandas writes."""
    match values := list(_json_values(name, text)):
        case [{"columns": list(columns), "data": list(rows)}]:
            return Table(name, list(map(str, columns)), collect(name, rows))
        case [list(records)] | [{"schema": _, "data": list(records)}]:
            values = records
        case [dict(parts)] if parts and all(isinstance(part, dict) for part in parts.values()):
            frame = pd.DataFrame(parts, dtype=object)
            by_row = known_names(list(frame.index), wanted) > known_names(list(parts), wanted)
            return table_from_frame(name, frame.T if by_row else frame)._replace(ids=())
    records = [value for value in values if isinstance(value, dict)]
    if len(records) < len(values):
        raise ValueError(f"{name} is JSON, but not a list of records; {WITH_PANDAS}")
    folded = {key: column_key(key) for key in dict.fromkeys(k for r in records for k in r)}
    header = {fold: key for key, fold in folded.items()}
    check_limit(name, len(header), "columns")
    cells = ({folded[key]: value for key, value in record.items()} for record in records)
    rows = collect(name, (map(row.get, header) if row else [] for row in cells))
    return Table(name, list(header.values()), rows)


def _json_values(name: str, text: str) -> Iterator[object]:
    whole = re.match(r"\s*(\[|{\s*\n)", text)
    if not whole:  # parsed records take many times the room of their text
        check_limit(name, sum(not line.isspace() for line in lines_of(text)), "documents")
    for number, part in enumerate([text] if whole else lines_of(text.rstrip())):
        check_limit(name, number, "rows")
        try:
            value = json.loads(part.rstrip() or "{}", parse_constant=lambda _: None)
        except json.JSONDecodeError as error:
            line = number + error.lineno
            raise ValueError(f"{name}, line {line}: this is not JSON ({error.msg})") from None
        if _HALF_EMOJI.search(part):  # from a text that was cut short
            value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        yield value


def _fast_text(text: str) -> Iterator[list]:
    for line in lines_of(text.rstrip()):
        labels = re.findall(r"__label__(\S*)", line)
        yield [labels or "", re.sub(r"__label__\S*\s*", "", line).strip()]
