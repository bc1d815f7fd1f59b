import hashlib
import io
import shutil
import tarfile
import tempfile
import threading
import zipfile
from collections import Counter
from email.message import EmailMessage
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppkit import load_corpus, load_documents, read_page
from ppkit.corpus import named
from ppkit.corpus.folders import read_documents

FILES = {"a/1.txt": b"one", "a/deep/2": b"two", "b/3.TXT": "drei ü".encode()}
POST = (
    b"From: x@example.org\nNewsgroups: comp.leak\nSubject: Mouse\n trouble\n\nIt caf\xe9 fails.\n"
)
FORMS = ["folder", "zip", "gztar"]


def pack(folder, files, form="folder"):
    root = Path(folder, "corpus")
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root if form == "folder" else Path(shutil.make_archive(root, form, root))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "files",
    [
        FILES,
        {f"top/inner/{name}": data for name, data in FILES.items()},
        FILES | {".DS_Store": b"\0\xff", "__MACOSX/a/._1.txt": b"\0", "b/Thumbs.db": b"\xff"},
        {name: b"\xef\xbb\xbf" + data + b"\r\n" for name, data in FILES.items()},
    ],
    ids=["clean", "wrapped", "litter", "bom and crlf"],
)
def test_folders_and_archives_give_the_clean_corpus(form, files, tmp_path):
    corpus = load_corpus(pack(tmp_path, files, form))
    assert (corpus.ids, corpus.texts) == (list(FILES), ["one", "two", "drei ü"])
    assert list(corpus.labels) == ["a", "a", "b"]


@pytest.mark.parametrize("form", FORMS)
@given(texts=st.lists(st.text("abé中 \n,", max_size=20).map(str.strip), min_size=2, max_size=6))
def test_a_written_folder_reads_back(form, texts):
    labels = ["007", "体育"] * 3
    files = {f"{labels[i]}/{i}.txt": text.encode() for i, text in enumerate(texts)}
    with tempfile.TemporaryDirectory() as folder:
        corpus = load_corpus(pack(folder, files, form))
    assert sorted(zip(corpus.labels, corpus.texts, strict=True)) == sorted(
        zip(labels, texts, strict=False)
    )


def test_loose_and_foreign_files_are_counted(tmp_path):
    root = pack(tmp_path, FILES | {"loose": b"about", "a/logo.PNG": b"\x89PNG"})
    (root / "a/loop").symlink_to(root)
    corpus = load_corpus(root)
    assert len(corpus) == 3 and corpus.unlabelled.ids == ["loose"]
    assert "a/logo.PNG" in corpus.summary() and len(load_documents(root)) == 4
    assert load_corpus(root / "b").labels is None


def test_an_empty_file_is_an_empty_document(tmp_path, caplog):
    files = {"a/1.txt": b"", "b/2.txt": "".encode("utf-8-sig"), "b/3.txt": "".encode("utf-16")}
    assert load_corpus(pack(tmp_path, files)).texts == [""] * 3 and not caplog.text


def test_text_in_another_encoding_is_refused_by_name(tmp_path):
    root = pack(tmp_path, {"a/1.txt": "中文".encode("gbk"), "b/2.txt": b"two"})
    with pytest.raises(ValueError, match="a/1.txt is not UTF-8.*encoding option"):
        load_corpus(root)
    assert load_corpus(root, encoding="gbk").texts == ["中文", "two"]


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ('<meta charset="gbk"><script charset="utf-8"></script>', "gbk"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=GB2312">', "gbk"),
        ("<meta charset=big5>", "big5"),
        ("HTTP/1.0 200 OK\r\nContent-Type: text/html; charset=big5\r\n\r\n", "big5"),
        ("<html>", "utf-8"),
        ('<meta charset="gbk">', "utf-8-sig"),
    ],
)
def test_pages_are_read_in_their_declared_encoding(head, encoding):
    assert (
        read_documents("page", f"{head}<p>體育".encode(encoding), None, False)[0]["text"] == "體育"
    )


@pytest.mark.parametrize(
    ("encoding", "word"), [("big5", "體育"), ("latin-1", "café"), ("koi8-r", "мир")]
)
def test_the_encoding_option_serves_pages_that_declare_none(encoding, word):
    assert read_page(f"<p>{word}".encode(encoding), encoding)["text"] == word
    assert read_page(f"<meta charset=utf-8><p>{word}".encode(), encoding)["text"] == word


def test_a_page_gives_only_what_a_reader_sees():
    page = """MIME-Version: 1.0\nServer: CERN/3.0\nContent-Type: text/html\n
    <title>Home</title><style>p {color: red}</style><script>var x</script><!-- note -->
    <h1>Big</h1><h3>small</h3><table><td>one</td><td>two</td></table><a>go</a><a>R&amp;D</a>"""
    expected = {"title": "Home", "headings": "Big small", "links": "go R&D"}
    assert read_page(page) == {"text": "Home Big small one two go R&D", **expected}


def test_a_post_gives_its_headers_only_on_request(tmp_path):
    root = pack(tmp_path, {"a/1": POST, "b/2": b"Note: plain\nAlso: plain\n"})
    corpus = load_corpus(root, encoding="latin-1")
    assert corpus.texts == ["Mouse trouble\nIt café fails.", "Note: plain\nAlso: plain"]
    assert corpus.fields["subject"] == ["Mouse trouble", ""]
    assert "comp.leak" in load_corpus(root, headers=True).texts[0]


def test_mime_mail_is_decoded_once_and_without_attachments():
    mail = EmailMessage()
    mail["Subject"] = "Grüße 体育"
    mail.set_content("正文", charset="gb2312", cte="base64")
    mail.add_alternative("<p>正文</p>", subtype="html")
    mail.add_attachment("secret", filename="a.txt")
    post = read_documents("m.eml", mail.as_bytes(), None, False)[0]
    assert (post["subject"], post["body"].strip()) == ("Grüße 体育", "正文")


def test_archives_past_the_limits_or_damaged_are_refused(tmp_path):
    huge = tarfile.TarInfo("a/huge.txt")
    huge.size = 2 * 10**9
    (tmp_path / "huge.tar").write_bytes(huge.tobuf())
    with pytest.raises(ValueError, match="unpacked, is over the limit"):
        load_corpus(tmp_path / "huge.tar")
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/1.txt", b" " * 50_000_001)
    with pytest.raises(ValueError, match="bytes in one document"):
        load_corpus(tmp_path / "big.zip")
    for form in FORMS[1:]:
        path = pack(tmp_path, FILES, form)
        path.write_bytes(path.read_bytes()[:150])
        with pytest.raises(ValueError, match="damaged"):
            load_corpus(path)


def test_the_built_in_corpus(comp):
    assert sorted(Counter(comp.labels).values()) == [963, 966, 973, 982, 985]
    assert "the" in comp.texts[0].split()  # counted before stop words go
    with pytest.raises(FileNotFoundError, match="comp-full"):
        load_corpus("comp-fool")


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A local server with a two-post stand-in for 20 Newsgroups, and an empty cache."""
    files = {f"20_newsgroups/{group}/1": POST for group in ("comp.a", "comp.b", "sci.c")}
    with zipfile.ZipFile(body := io.BytesIO(), "w") as archive:
        archive.write(pack(tmp_path, files, "gztar"), "20_newsgroups.tar.gz")
    (tmp_path / "news.zip").write_bytes(body.getvalue())
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/news.zip"
    download = named.Download(url, hashlib.sha256(body.getvalue()).hexdigest(), zipped=True)
    monkeypatch.setitem(named.DOWNLOADS, "20_newsgroups.tar.gz", download)
    monkeypatch.setitem(named.SIZES, "comp-full", (2,))
    monkeypatch.setenv("PPKIT_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield tmp_path / "news.zip"
    server.shutdown()
    server.server_close()


def test_a_corpus_is_downloaded_once_and_its_size_checked(served):
    assert list(load_corpus("comp-full").labels) == ["comp.a", "comp.b"]
    served.unlink()
    assert load_corpus("comp-full").texts == ["Mouse trouble\nIt café fails."] * 2
    with pytest.raises(ValueError, match="3 documents, not 19,997"):
        load_corpus("newsgroups")


@pytest.mark.parametrize(
    "spoil", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:99])]
)
def test_a_failed_download_leaves_nothing_and_says_what_to_do(spoil, served):
    spoil(served)
    with pytest.raises(OSError, match="Get 20_newsgroups.tar.gz .* put it in .*cache"):
        load_corpus("comp-full")
    assert not list((served.parent / "cache").iterdir())
