"""Writing results: whole or not at all, never over a user's file, and never as a formula."""

import hashlib
import json
import os
import re
import shutil
import tempfile
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import pandas as pd

_RECORD = "run.json"
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_IN_TEX = r"\n\t -~À-ÏÑ-Ýß-ïñ-ýÿ-ăĆ-ďĒ-ėĚ-ĥĨ-ĭİ-ķĹ-ľŁ-ňŌ-ťŨ-űŴ-ž–—‘’“”…°·µ§"
_NOT_TEX = re.compile(f"[一-鿿]+|[<>|]|[^{_IN_TEX}]")
_SYMBOLS = {"±": "pm", "≈": "approx", "≤": "leq", "≥": "geq", "≠": "neq", "→": "to"}
_SYMBOLS |= {"∞": "infty", "√": "surd", "‖": "|", "λ": "lambda", "Λ": "Lambda", "ς": "varsigma"}
_AS_LATIN = str.maketrans("ΑΒΕΖΗΙΚΜΝΟΡΤΧο−\xa0\x7f", "ABEZHIKMNOPTXo-~ ")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """CSV in which an apostrophe precedes any text that a spreadsheet would run."""

    def inert(cell: object) -> object:
        risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
        return f"'{cell}" if risky else cell

    cells = table.round(6).map(inert).rename(columns=inert)
    text = cells.to_csv(index=False, lineterminator="\n")
    if "\r" in text:  # only the characters that end a row are sure to be quoted
        text = cells.to_csv(index=False, lineterminator="\r\n")
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "replace")  # Excel needs a BOM


def latex(table: pd.DataFrame) -> str:
    """A table for the booktabs package, with all its text escaped."""
    table = table.rename_axis(columns=None)
    text = table.to_latex(index=False, escape=True, float_format=_figure, na_rep="")
    return re.sub(r"\n(?=[\[*])", "\n{}", _tex(text))  # or the \\ before takes it as an option


def _figure(value: float) -> str:
    """A small p-value must not pass for zero."""
    return f"{value:.0e}" if 0 < abs(value) < 0.0005 else f"{value:.3f}"


def _tex(text: str) -> str:
    return _NOT_TEX.sub(lambda match: _tex_letters(match[0]), text.translate(_AS_LATIN))


def _tex_letters(part: str) -> str:
    """What pdflatex has no glyph for shows as code points there, and as itself in XeLaTeX."""
    if part in "<>|":
        return f"${part}$"
    if part in _SYMBOLS or re.fullmatch("[α-ωΑ-ΡΣ-Ω]", part):
        name = unicodedata.name(part).split()[-1].lower()
        return rf"$\{_SYMBOLS.get(part, name.title() if part.isupper() else name)}$"
    if place := re.match("<(sub|super)>", unicodedata.decomposition(part[0])):
        return rf"\text{place[1]}script{{{_tex(unicodedata.normalize('NFKC', part))}}}"
    codes = " ".join(f"U+{ord(letter):04X}" for letter in part)
    return rf"\ifdefined\Umathchar {part}\else({codes})\fi{{}}"


def prepare_folder(folder: Path, names: Collection[str], sources: Iterable[str]) -> None:
    """Refuse, before any work, a folder where these files could do harm or not be written."""
    targets = [folder / name for name in (*names, _RECORD)]
    for source in filter(Path.exists, (Path(source).expanduser() for source in sources)):
        if folder.resolve().is_relative_to(source.resolve()):
            raise ValueError(f"the output folder {folder} is inside {source}; give another --out")
        if any(target.exists() and target.samefile(source) for target in targets):
            raise ValueError(f"the results would replace the input {source}; give another --out")
    nearest = next(filter(Path.exists, (folder.absolute(), *folder.absolute().parents)))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ValueError(f"cannot write the results in {folder}; give another --out")
    _own_files(folder, names)


def write_results(
    folder: Path,
    names: Collection[str],
    files: Mapping[str, bytes],
    record: dict,
    outdated: Collection[str] = (),
) -> None:
    """Write a run's files and its record.

    An earlier run's picture would pass for this one's. So the rest of `names` go, and so do those
    of `outdated` that are ours and unedited.
    """
    known = _own_files(folder, names)
    stale = {*names, *(n for n in outdated if _holds(folder / n, known.get(n)))} - set(files)
    digests = {name: digest for name, digest in known.items() if name not in stale}
    digests |= {name: _digest(content) for name, content in files.items()}
    sealed = _sealed(record | {"files": list(files), "sha256": digests})
    write_files(folder, {**files, _RECORD: sealed}, stale)


def _own_files(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """The digests of what earlier runs wrote. Any other file under these names is refused."""
    digests: dict[str, str] = {}
    with suppress(OSError, ValueError, TypeError, KeyError):
        record = json.loads(content := (folder / _RECORD).read_bytes())
        if _sealed(record) == content:
            digests = record["sha256"] | {_RECORD: _digest(content)}
    foreign = [
        str(path)
        for path in (folder / name for name in (*names, _RECORD))
        if path.is_symlink() or (path.exists() and not _holds(path, digests.get(path.name)))
    ]
    if foreign:
        raise ValueError(
            f"this run would replace {', '.join(foreign)}, which ppkit did not write or which "
            "was edited since; move that away, or give another --out"
        )
    return {name: digest for name, digest in digests.items() if name != _RECORD}


def _sealed(record: dict) -> bytes:
    """The record with a digest of itself, so that an edit to it shows too."""
    seal = _digest(json.dumps(record | {"seal": ""}).encode())
    return (json.dumps(record | {"seal": seal}, indent=2) + "\n").encode()


def _holds(path: Path, digest: str | None) -> bool:
    return bool(digest) and path.is_file() and _digest(path.read_bytes()) == digest


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_files(folder: Path, files: Mapping[str, bytes], stale: Collection[str] = ()) -> None:
    """Write `files` and remove `stale`: all of it, or none. A replaced file keeps its mode."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch, ExitStack() as undo:
        new, old = Path(scratch), Path(tempfile.mkdtemp(dir=scratch))
        for name, content in files.items():
            (new / name).write_bytes(content)
            with suppress(FileNotFoundError):
                shutil.copymode(folder / name, new / name)
        for name in (*stale, *files):
            path = folder / name
            try:
                # A lone file needs no way back, and so is replaced in one step.
                if path.is_file() and (stale or len(files) > 1):
                    undo.callback(path.replace(old / name).replace, path)
                if name in files:
                    undo.callback((new / name).replace(path).unlink)
            except OSError as error:
                raise OSError(
                    f"cannot replace {path} ({error.strerror}), so no file was changed; "
                    "close it if another program has it open"
                ) from error
        undo.pop_all()
