"""The files of a folder, a zip or a tar. Archives are never unpacked to disk."""

import bz2
import gzip
import io
import lzma
import os
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ppkit.corpus.corpus import clean_text
from ppkit.corpus.limits import LIMITS, check_limit
from ppkit.corpus.options import OptionError

TAR = (".tar", ".tgz", ".tbz2", ".txz", "tar.gz", "tar.bz2", "tar.xz")
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError)
OPENERS: dict[str, Callable] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}
_UTF8_NAME = 0x800  # a zip member's flag


class File(NamedTuple):
    path: tuple[str, ...]
    size: int
    read: Callable[[], bytes] | None  # None for a link

    @property
    def name(self) -> str:
        return "/".join(self.path)


# A name, a size and a reader. Bytes of a name that are not UTF-8 are kept as surrogates.
_Entry = tuple[str, int, Callable[[], bytes] | None]


def is_archive(path: Path) -> bool:
    return not path.is_dir() and path.name.lower().endswith((".zip", *TAR))


def unpacked(name: str, data: bytes) -> bytes:
    """The content of one compressed file."""
    suffix = Path(name).suffix.lower()
    try:
        data = OPENERS[suffix](io.BytesIO(data)).read(LIMITS["bytes"] + 1)
    except (*DAMAGE, OSError) as error:
        raise ValueError(f"{name} is damaged, cut short, or not a {suffix} file") from error
    check_limit(f"{name}, unpacked,", len(data), "bytes")
    return data


@contextmanager
def open_files(source: Path, encoding: str | None = None) -> Iterator[list[File]]:
    """List the visible files, and check the limits before any is read."""
    try:
        with _listed(source) as listed:
            entries, total = [], 0
            for entry in listed:
                entries.append(entry)
                total += entry[1]
                check_limit(source.name, len(entries), "files")
                check_limit(f"{source.name}, unpacked,", total, "bytes")
            names = _decode_names(source, [name for name, _, _ in entries], encoding)
            paths = (PurePosixPath(name.replace("\\", "/").lstrip("/")).parts for name in names)
            yield [
                File(tuple(map(clean_text, path)), size, read)
                for path, (_, size, read) in zip(paths, entries, strict=True)
                if path and not any(map(_is_hidden, path))
            ]
    except DAMAGE as error:
        message = f"{source.name} is damaged, cut short, or not the archive its name says"
        raise ValueError(message) from error


def _decode_names(source: Path, names: list[str], encoding: str | None) -> list[str]:
    """Names need not share the texts' encoding: the option serves them if they are not UTF-8."""
    if not re.search("[\udc80-\udcff]", "".join(names)):
        return names
    try:
        return [name.encode(errors="surrogateescape").decode(encoding or "utf-8") for name in names]
    except UnicodeError:
        problem = f"{source.name} holds file names that are not {encoding or 'UTF-8'}"
        raise OptionError(problem, "encoding") from None


def _is_hidden(name: str) -> bool:
    return (name.startswith((".", "~$")) and name != "..") or name.lower() in _LITTER


@contextmanager
def _listed(source: Path) -> Iterator[Iterator[_Entry]]:
    if source.is_dir():
        yield _folder_entries(source)
    elif source.name.lower().endswith(TAR):
        with tarfile.open(source, encoding="utf-8") as tar:
            yield _tar_entries(tar)
    elif source.suffix.lower() == ".zip":
        with zipfile.ZipFile(source, metadata_encoding="latin-1") as archive:
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise ValueError(f"{source.name} needs a password; unpack it first")
            yield _zip_entries(archive)
    else:
        yield iter([(source.name, source.stat().st_size, source.read_bytes)])


def _folder_entries(folder: Path, prefix: str = "") -> Iterator[_Entry]:
    for entry in list(os.scandir(folder)):
        if entry.is_symlink():
            yield prefix + entry.name, 0, None
        elif entry.is_file():
            yield prefix + entry.name, entry.stat().st_size, Path(entry).read_bytes
        elif entry.is_dir() and not _is_hidden(entry.name):
            yield from _folder_entries(Path(entry), f"{prefix}{entry.name}/")


def _tar_entries(tar: tarfile.TarFile) -> Iterator[_Entry]:
    def read(member: tarfile.TarInfo) -> bytes:
        return tar.extractfile(member).read()  # type: ignore[union-attr]

    for member in tar:
        is_file = member.isfile() or member.islnk()
        name = "" if member.isdir() else member.name
        yield name, member.size, partial(read, member) if is_file else None
    assert tar.fileobj
    tar.fileobj.seek(tar.offset)  # tarfile takes a broken header for the end
    if tar.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise EOFError


def _zip_entries(archive: zipfile.ZipFile) -> Iterator[_Entry]:
    for member in archive.infolist():
        name = "" if member.is_dir() else member.filename
        if not member.flag_bits & _UTF8_NAME and max(name, default="") <= "\xff":
            name = name.encode("latin-1").decode(errors="surrogateescape")
        is_link = stat.S_ISLNK(member.external_attr >> 16)
        yield name, member.file_size, None if is_link else partial(archive.read, member)
