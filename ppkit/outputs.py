"""Writing results: whole or not at all, never over an input, and never as a formula."""

import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """CSV in which an apostrophe precedes any text that a spreadsheet would run."""

    def inert(cell: object) -> object:
        risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
        return f"'{cell}" if risky else cell

    text = table.round(6).map(inert).rename(columns=inert).to_csv(index=False, lineterminator="\n")
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "replace")  # Excel needs a BOM


def prepare_folder(folder: Path, names: Iterable[str], sources: Iterable[str]) -> None:
    """Refuse, before any work, a folder where these files could harm a source or not be written."""
    targets = [folder / name for name in names]
    for source in filter(Path.exists, (Path(source).expanduser() for source in sources)):
        if folder.resolve().is_relative_to(source.resolve()):
            raise ValueError(f"the output folder {folder} is inside {source}; give another --out")
        if any(target.exists() and target.samefile(source) for target in targets):
            raise ValueError(f"the results would replace the input {source}; give another --out")
    nearest = next(
        path for path in (folder.absolute(), *folder.absolute().parents) if path.exists()
    )
    if not nearest.is_dir() or not os.access(nearest, os.W_OK) or any(map(Path.is_dir, targets)):
        raise ValueError(f"cannot write the results in {folder}; give another --out")


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """No file takes its place until all are written."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
        for name, content in files.items():
            Path(scratch, name).write_bytes(content)
        for name in files:
            Path(scratch, name).replace(folder / name)
