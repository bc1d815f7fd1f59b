"""Folders and archives with one subfolder per class. Archives are never unpacked to disk."""

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ppkit.corpus.documents import MAIL_SUFFIXES, PAGE_SUFFIXES, read_document
from ppkit.corpus.limits import check_limit
from ppkit.corpus.model import Corpus, build_corpus, clean_text, listing

_TAR = (".tar", ".tgz", ".tbz2", ".txz", "tar.gz", "tar.bz2", "tar.xz")
_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}
_NOT_DOCUMENTS = (
    *(".png", ".jpg", ".jpeg", ".gif", ".svg", ".ico", ".webp", ".bmp", ".mp3", ".mp4"),
    *(".css", ".js", ".woff", ".woff2", ".pdf", ".doc", ".docx", ".rtf", ".odt", ".ppt", ".pptx"),
    *(".csv", ".tsv", ".jsonl", ".xls", ".xlsx", ".zip", ".gz", ".tar", ".tgz"),
)


class File(NamedTuple):
    path: tuple[str, ...]
    size: int
    read: Callable[[], bytes]


def holds_files(path: Path) -> bool:
    """Is this a folder, an archive or a single page or post, and so no table?"""
    suffixes = (".zip", *_TAR, *PAGE_SUFFIXES, *MAIL_SUFFIXES)
    return path.is_dir() or path.name.lower().endswith(suffixes)


def read_files(source: Path, encoding: str | None, headers: bool) -> Corpus:
    with open_files(source, encoding) as files:
        skipped = {file.path for file in files if file.path[-1].lower().endswith(_NOT_DOCUMENTS)}
        names = listing(sorted("/".join(path) for path in skipped), 3)
        return corpus_from_files(
            source.resolve().name,
            [file for file in files if file.path not in skipped],
            partial(read_document, encoding=encoding, headers=headers),
            [f"skipped, as not text, HTML or mail: {names}"] if skipped else [],
        )


def corpus_from_files(
    name: str, files: list[File], read: Callable[[str, bytes], dict[str, str]], notes: list[str]
) -> Corpus:
    """Read in stored order, which is fast in a compressed archive; then sort by path."""
    for file in files:
        check_limit("/".join(file.path), file.size, "bytes in one document")
    wrappers = _wrapping_depth([file.path for file in files])
    entries = []
    for file in files:
        path = file.path[wrappers:] or file.path[-1:]
        entries.append((path, read("/".join(path), file.read())))
    entries.sort(key=lambda entry: entry[0])
    labels = [path[0] if len(path) > 1 else "" for path, _ in entries]
    ids = ["/".join(path) for path, _ in entries]
    return build_corpus(name, [document for _, document in entries], labels, ids, notes)


def _wrapping_depth(paths: list[tuple[str, ...]]) -> int:
    """How many levels hold just one folder, with no documents of that folder's rank beside it."""
    depth = 0
    while len({path[depth] for path in paths if len(path) > depth + 1}) == 1:
        loose = any(len(path) == depth + 1 for path in paths)
        if loose and not any(len(path) > depth + 2 for path in paths):
            break
        depth += 1
    return depth


@contextmanager
def open_files(source: Path, encoding: str | None = None) -> Iterator[list[File]]:
    """List the visible files, and check the limits before any is read."""
    try:
        with _listed(source, encoding) as entries:
            files, total = [], 0
            for count, (name, size, read) in enumerate(entries, 1):
                total += size
                check_limit(source.name, count, "files")
                check_limit(f"{source.name}, unpacked,", total, "bytes")
                if not name:
                    continue
                name.encode()  # a name in another encoding fails here, and not in some output
                parts = PurePosixPath(name.replace("\\", "/").lstrip("/")).parts
                if not any(map(_is_hidden, parts)):
                    files.append(File(tuple(map(clean_text, parts)), size, read))
            yield files
    except UnicodeError:
        raise ValueError(
            f"{source.name} holds file names that are not {encoding or 'UTF-8'}; "
            "give the encoding option, or rename them"
        ) from None
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError) as error:
        raise ValueError(f"{source.name} is damaged, or not the archive its name says") from error


def _is_hidden(name: str) -> bool:
    return (name.startswith((".", "~$")) and name != "..") or name.lower() in _LITTER


_Entry = tuple[str, int, Callable[[], bytes]]  # the name is empty for what is not a file


@contextmanager
def _listed(source: Path, encoding: str | None) -> Iterator[Iterator[_Entry]]:
    if source.is_dir():
        yield _walk(source)
    elif source.name.lower().endswith(_TAR):
        with tarfile.open(source, encoding=encoding or "utf-8") as tar:
            yield (
                (m.name if m.isfile() or m.islnk() else "", m.size, partial(_extract, tar, m))
                for m in tar
            )
    elif source.suffix.lower() == ".zip":
        with zipfile.ZipFile(source, metadata_encoding=encoding or "utf-8") as archive:
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise ValueError(f"{source.name} needs a password; unpack it first")
            yield (
                ("" if m.is_dir() else m.filename, m.file_size, partial(archive.read, m))
                for m in archive.infolist()
            )
    else:
        yield iter([(source.name, source.stat().st_size, source.read_bytes)])


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    stream = tar.extractfile(member)
    return stream.read() if stream else b""


def _walk(folder: Path, prefix: str = "", above: tuple[Path, ...] = ()) -> Iterator[_Entry]:
    if (real := folder.resolve()) in above:  # a link back up
        return
    for entry in list(os.scandir(folder)):
        if entry.is_file():
            yield prefix + entry.name, entry.stat().st_size, Path(entry).read_bytes
        elif entry.is_dir() and not _is_hidden(entry.name):
            yield from _walk(Path(entry), f"{prefix}{entry.name}/", (*above, real))
