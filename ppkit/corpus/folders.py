"""Files with one subfolder for each class → Corpus."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from ppkit.corpus.archives import OPENERS, TAR, File
from ppkit.corpus.corpus import Corpus, build_corpus, listing
from ppkit.corpus.decoding import decode
from ppkit.corpus.foreign import NOT_TEXT
from ppkit.corpus.limits import check_limit
from ppkit.corpus.mail import is_post, mbox_messages, read_post
from ppkit.corpus.pages import BOM, is_page, read_page

_PAGES = (".html", ".htm", ".xhtml", ".shtml")
_NEVER_TABLES = (".zip", *TAR, *_PAGES, ".eml", ".mbox")
TABLES = (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".parquet")
_NOT_DOCUMENTS = (*NOT_TEXT, *TABLES, *TAR, *OPENERS, ".zip", ".ppkit")
_ABOUT_THE_CORPUS = re.compile(r"(readme|licen[cs]e|copying)(\.(txt|md|rst))?|icon", re.I)
_SPLIT = re.compile(
    r"(.*[\W_])?(train|test|dev|val|valid|validation)(ing)?([\W_]?(set|data))?", re.I
)

Document = dict[str, str]


def is_model_file(path: str | os.PathLike) -> bool:
    if not os.path.isfile(path := os.path.expanduser(path)):
        return False
    with open(path, "rb") as file:
        return _is_model(file.read(100))


def _is_model(data: bytes) -> bool:
    """By the name of the zip's first member, so that a file cut short is still known for one."""
    return data.startswith(b"PK") and data.startswith(b"ppkit-model.json", 30)


def holds_files(path: Path) -> bool:
    """Is this a folder, an archive, a page or mail, and so no table?"""
    if path.is_dir() or path.name.lower().endswith(_NEVER_TABLES):
        return True
    if not path.is_file():  # a pipe can be read only once
        return False
    with path.open("rb") as file:
        return bool(mbox_messages(file.read(1000)))


def is_document(file: File) -> bool:
    foreign = file.name.lower().endswith(_NOT_DOCUMENTS)
    return bool(file.read) and not foreign and not _ABOUT_THE_CORPUS.fullmatch(file.path[-1])


def lone_table(files: Sequence[File]) -> File | None:
    """The table in an archive that holds no other data."""
    data = [file for file in files if is_document(file) or file.name.lower().endswith(TABLES)]
    if len(data) == 1 and (not is_document(data[0]) or _may_be_lines(data[0])):
        return data[0]
    if len(data) > 1 and not any(map(is_document, data)):
        raise ValueError(f"there are several tables ({listing(f.name for f in data)}); give one")
    return None


def _may_be_lines(file: File) -> bool:
    return len(file.path) == 1 and not file.name.lower().endswith(_NEVER_TABLES)


def read_documents(name: str, data: bytes, encoding: str | None, headers: bool) -> list[Document]:
    """The fields of each document in a file, whether it is a page, mail or plain text."""
    if _is_model(data):
        return []
    start = data.removeprefix(BOM)
    if messages := mbox_messages(start):
        return [read_post(message, encoding, headers) for message in messages]
    check_limit(name, len(data), "bytes in one document")
    if name.lower().endswith(".eml") or is_post(start):
        return [read_post(start.lstrip(), encoding, headers)]
    if name.lower().endswith(_PAGES) or is_page(start):
        return [read_page(data, encoding)]
    return [{"text": decode(name, data, encoding)}]


def corpus_from_files(
    name: str, files: list[File], read: Callable[[str, bytes], list[Document]], with_labels: bool
) -> Corpus:
    """Read in stored order, which is fast in a compressed archive; then sort by path."""
    skipped = [file.name for file in files if not is_document(file)]
    files = [file for file in files if is_document(file)]
    wrappers = _wrapping_depth([file.path for file in files])
    paths = [file.path[wrappers:] or file.path[-1:] for file in files]
    splits = {path[0] for path in paths if len(path) > 1 and _SPLIT.fullmatch(path[0])}
    if with_labels and len(splits) > 1 and any(p[0] in splits and len(p) > 2 for p in paths):
        raise ValueError(
            f"{name} is divided into {listing(sorted(splits))}, which are not classes; "
            "give one of those folders"
        )
    contents = [read(file.name, file.read()) for file in files if file.read]
    skipped += [file.name for file, found in zip(files, contents, strict=True) if not found]
    documents, labels, ids = [], [], []
    for path, found in sorted(zip(paths, contents, strict=True), key=lambda entry: entry[0]):
        for number, document in enumerate(found, 1):
            documents.append(document)
            labels.append(path[0] if with_labels and len(path) > 1 else "")
            ids.append("/".join(path) + (f"#{number}" if len(found) > 1 else ""))
    skipped.sort()
    notes = [f"skipped, as links or not documents: {listing(skipped, 6)}"] if skipped else []
    return build_corpus(name, documents, labels, ids, notes)


def _wrapping_depth(paths: list[tuple[str, ...]]) -> int:
    """How many levels hold just one folder, with no documents of that folder's rank beside it."""
    depth = 0
    while len({path[depth] for path in paths if len(path) > depth + 1}) == 1:
        loose = any(len(path) == depth + 1 for path in paths)
        if loose and not any(len(path) > depth + 2 for path in paths):
            break
        depth += 1
    return depth
