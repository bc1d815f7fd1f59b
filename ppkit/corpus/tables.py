"""A table in any of its formats → a header and rows of text."""

import bz2
import gzip
import io
import json
import lzma
import re
from collections.abc import Sequence
from itertools import starmap
from pathlib import PurePath
from typing import Any

import pandas as pd

from ppkit.corpus.archives import DAMAGE
from ppkit.corpus.cells import WITH_PANDAS, Table, collect, column_key
from ppkit.corpus.decoding import decode, lines_of
from ppkit.corpus.delimited import read_delimited
from ppkit.corpus.folders import NOT_TEXT
from ppkit.corpus.limits import LIMITS, check_limit
from ppkit.corpus.sheets import read_sheet

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_HALF_EMOJI = re.compile(r"\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f]", re.I)
_FENCED = re.compile(r"\s*```\w*\r?\n(.*\n)```\s*", re.S)  # as it was copied from Markdown
_FAST_TEXT = re.compile(r"\s*((?:__label__\S+\s*)*)(.*)", re.S)
_OTHER_FORMATS = {
    "ARFF": re.compile(r"(\s*%.*\n)*+\s*@relation\s", re.I),
    "svmlight, numbers and no text": re.compile(r"(#.*\n)*\S+( \w+:[-\d.e]+)+ ?[\r\n#]"),
}


def read_table(name: str, data: bytes, encoding: str | None, wanted: Sequence[str]) -> Table:
    """`wanted` are the columns that the user named; they help to find the header."""
    suffix = PurePath(name).suffix.lower()
    if suffix in _OPENERS:
        return read_table(PurePath(name).stem, _unpacked(name, data, suffix), encoding, wanted)
    if suffix in (".xlsx", ".xlsm"):
        return read_sheet(name, data, wanted)
    if suffix == ".parquet":
        return table_from_frame(_parquet(name, data), name)._replace(ids=())
    if suffix in NOT_TEXT:
        raise ValueError(
            f"{name} is a {suffix} file, not text or a table that ppkit reads; "
            "export its text as CSV or xlsx"
        )
    text = decode(name, data, encoding)
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'[\s\[]*{\s*"[^"\n]*"\s*:', text):
        return _json_records(name, text)
    if re.match(r"\s*__label__[^\s,]+\s", text):
        return _fast_text(name, text)
    for kind, start in _OTHER_FORMATS.items():
        if start.match(text, 0, 100_000):
            raise ValueError(f"{name} is {kind}; {WITH_PANDAS}")
    return read_delimited(name, text, wanted, is_csv=suffix == ".csv")


def table_from_frame(frame: pd.DataFrame, name: str = "the DataFrame") -> Table:
    check_limit(name, len(frame), "documents")
    rows = collect(name, frame.astype(object).where(frame.notna(), None).to_numpy())
    return Table(name, list(map(str, frame.columns)), rows, list(map(str, frame.index)))


def _unpacked(name: str, data: bytes, suffix: str) -> bytes:
    try:
        data = _OPENERS[suffix](io.BytesIO(data)).read(LIMITS["bytes"] + 1)
    except (*DAMAGE, OSError) as error:
        raise ValueError(f"{name} is damaged, cut short, or not a {suffix} file") from error
    check_limit(f"{name}, unpacked,", len(data), "bytes")
    return data


def _parquet(name: str, data: bytes) -> pd.DataFrame:
    try:
        return pd.read_parquet(io.BytesIO(data))
    except ImportError:
        raise ValueError(f"to read {name}, install pyarrow") from None
    except (ValueError, OSError) as error:
        raise ValueError(f"{name} is damaged, or not Parquet") from error


def _json_records(name: str, text: str) -> Table:
    """An array of records, or a record on each line."""
    whole = re.match(r"\s*(\[|{\s*\n)", text)
    records: list[Any] = []
    try:
        for part in [text] if whole else lines_of(text.rstrip()):
            value = json.loads(part, parse_constant=lambda _: None) if part.strip() else {}
            if _HALF_EMOJI.search(part):  # from a text that was cut short
                value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
            records += value if whole and isinstance(value, list) else [value]
    except json.JSONDecodeError as error:
        line = error.lineno if whole else len(records) + 1
        raise ValueError(f"{name}, line {line}: this is not JSON ({error.msg})") from None
    if not all(isinstance(record, dict) for record in records):
        raise ValueError(f"{name} is JSON, but not a list of records; {WITH_PANDAS}")
    keys = dict.fromkeys(key for record in records for key in record)
    header = {column_key(key): key for key in keys}
    check_limit(name, len(header), "columns")
    folded = {key: column_key(key) for key in keys}
    values = ({folded[key]: value for key, value in record.items()} for record in records)
    rows = collect(name, ([row.get(key) for key in header] if row else [] for row in values))
    return Table(name, list(header.values()), rows)


def _fast_text(name: str, text: str) -> Table:
    def row(number: int, line: str) -> list[str]:
        labels, rest = _FAST_TEXT.findall(line)[0]
        if line.count("__label__") > 1:
            raise ValueError(f"{name}, line {number} has several labels; ppkit takes one for each")
        return [labels.removeprefix("__label__").strip(), rest.strip()]

    rows = collect(name, starmap(row, enumerate(lines_of(text.rstrip()), 1)))
    return Table(name, ["label", "text"], rows)
