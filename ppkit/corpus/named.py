"""The built-in corpus, and the public corpora that are downloaded once."""

import os
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pooch

from ppkit.corpus.archives import open_files
from ppkit.corpus.corpus import Corpus, build_corpus
from ppkit.corpus.decoding import decode
from ppkit.corpus.folders import corpus_from_files
from ppkit.corpus.mail import read_post
from ppkit.corpus.pages import read_page


class Download(NamedTuple):
    url: str
    sha256: str | None
    zipped: bool = False  # the address gives a zip that holds the file


_GITHUB = "https://raw.githubusercontent.com"
DOWNLOADS = {
    "20_newsgroups.tar.gz": Download(
        "https://archive.ics.uci.edu/static/public/113/twenty+newsgroups.zip",
        "cfbb360d6c1e55c06d33a4c5da0789a93b78db74833a70be8ff2e133cc4e6a6e",
        zipped=True,
    ),
    "webkb-data.gtar.gz": Download(
        "https://www.cs.cmu.edu/afs/cs.cmu.edu/project/theo-20/www/data/webkb-data.gtar.gz", None
    ),
    "cnews.test.txt": Download(
        f"{_GITHUB}/qianshuang/ml-exp/5d886be07bc7548a5126f5a5d496634bb04395c9"
        "/data/cnews/cnews.test.txt",
        "8fc300be3cdc62bf0d6bede9fff989996b59806843be23151f43b5da67a87d02",
    ),
    "cnews.txt": Download(
        f"{_GITHUB}/SANYANGD/DataMiningLab/841fc4fce24f94bccfcc08a0e42ad5b517897ed1"
        "/TextClassification/cnews.txt",
        "3873119e3f897a7c3dae324f8ebadf42c3d43a0a65c15249879a6d54b3d51f28",
    ),
    "cnews.train.small.txt": Download(
        f"{_GITHUB}/baichuan1997/cnews_multiclass/7e3d1089093d52a20cdca2b98b6718ff2d21aa18"
        "/cnews/cnews.train.small.txt",
        "de61e729c58e8d5c7a3d9ed95f397eba7ac42f7e14dc09bad9bbf7e61ec55628",
    ),
}
# How many documents each may have. Copies of WebKB differ by one page.
SIZES = {
    "comp": (4869,),
    "comp-full": (5000,),
    "newsgroups": (19997,),
    "thucnews": (2999, 3000),
    "webkb": (4198, 4199, 4200),
}
NAMES = tuple(SIZES)
_CLASS_PREFIXES = {
    "comp-full": ("comp.",),
    "newsgroups": ("",),
    "webkb": ("course", "faculty", "project", "student"),
}


def cache_folder() -> Path:
    return Path(os.environ.get("PPKIT_DATA") or pooch.os_cache("ppkit")).expanduser()


def read_named(name: str, headers: bool) -> Corpus:
    if name == "comp":
        if headers:
            raise ValueError("the built-in corpus has no headers; use comp-full")
        return _built_in()
    corpus = _thucnews() if name == "thucnews" else _archived(name, headers)
    if len(corpus) not in SIZES[name]:
        raise ValueError(
            f"{name} in {cache_folder()} has {len(corpus):,} documents, not {SIZES[name][-1]:,}; "
            "delete its files there to download them again"
        )
    return corpus


def _built_in() -> Corpus:
    """Each row of word counts becomes a string of its words, in alphabetical order."""
    with files("ppkit.corpus").joinpath("comp.npz").open("rb") as file:
        stored = dict(np.load(file))
    words = np.array(stored["words"].tobytes().decode().split(), dtype=object)
    ends = np.cumsum(stored["lengths"], dtype=int)[:-1]
    rows = zip(np.split(stored["gaps"], ends), np.split(stored["counts"], ends), strict=True)
    texts = [" ".join(np.repeat(words[np.cumsum(gaps)], counts)) for gaps, counts in rows]
    ids = [str(number) for number in range(1, len(texts) + 1)]
    return Corpus(texts, stored["labels"], ids, name="comp")


def _thucnews() -> Corpus:
    documents, labels, ids = [], [], []
    for name in (name for name in DOWNLOADS if name.startswith("cnews")):
        lines = decode(name, fetch(name).read_bytes(), None).strip().split("\n")
        for number, line in enumerate(lines, 1):
            label, _, text = line.partition("\t")
            documents.append({"text": text})
            labels.append(label)
            ids.append(f"{name}:{number}")
    return build_corpus("thucnews", documents, labels, ids)


def _archived(name: str, headers: bool) -> Corpus:
    def read(_: str, data: bytes) -> list[dict[str, str]]:
        return [read_page(data, "cp1252") if pages else read_post(data, "latin-1", headers)]

    pages = name == "webkb"
    with open_files(fetch("webkb-data.gtar.gz" if pages else "20_newsgroups.tar.gz")) as stored:
        wanted = _CLASS_PREFIXES[name]
        kept = [file for file in stored if len(file.path) > 2 and file.path[1].startswith(wanted)]
        return corpus_from_files(name, kept, read, with_labels=True)


def fetch(name: str) -> Path:
    """The cached file. A download reaches the cache only once it is whole."""
    target = cache_folder() / name
    if target.exists():
        return target
    url, sha256, zipped = DOWNLOADS[name]
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            unzip = pooch.Unzip([name]) if zipped else None
            got = pooch.retrieve(url, sha256, "archive" if zipped else name, scratch, unzip)
            path = Path(got[0] if zipped else got)
            if not sha256:
                with open_files(path):  # with no checksum, it must at least list to its end
                    pass
            path.replace(target)
    except (OSError, ValueError, KeyError) as error:
        reason = "it came damaged" if type(error) is ValueError else type(error).__name__
        raise OSError(
            f"could not download {url} ({reason}). Get {name} "
            f"{'from inside that zip' if zipped else 'from there'} and put it in {target.parent}, "
            "or set PPKIT_DATA to a folder that holds it"
        ) from error
    return target
