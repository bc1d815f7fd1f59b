"""Files as people publish them: each gives its documents, or a message with the true cause."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile

import openpyxl
import pandas as pd
import pytest
from test_files import FORMS, POST, pack
from test_tables import CLEAN, ROWS, as_csv, content, load  # noqa: F401

from ppkit import classify, load_corpus, load_documents, read_page

# ruff: noqa: F811
RECORDS = [{"label": label, "text": text} for label, text in ROWS]
SIX = [f"this is message number {word} of six" for word in "abcdef"]
SPAM = ["spam", "ham"] * 3


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(files, encoding="utf-8"):
    buffer = io.BytesIO()
    with tarfile.open(
        fileobj=buffer, mode="w", encoding=encoding, format=tarfile.GNU_FORMAT
    ) as tar:
        for name, data in files.items():
            (member := tarfile.TarInfo(name)).size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "data"),
    {
        "t.json": json.dumps(RECORDS, indent=1),
        "meta.json": json.dumps([r | {"meta": {"by": "some long name here"}} for r in RECORDS]),
        "t.csv.gz": gzip.compress(as_csv().encode()),
        "t.tsv.bz2": bz2.compress(as_csv(delimiter="\t").encode()),
        "t.jsonl.xz": lzma.compress("\n".join(map(json.dumps, RECORDS)).encode()),
        "t.zip": zipped({"data/t.csv": as_csv(), "README.md": "about"}),
        "t.parquet": pd.DataFrame(RECORDS).to_parquet(),
        "orange.tab": as_csv([("d", "string"), ("class", ""), *ROWS], ("Category", "Text"), "\t"),
        "titled.tsv": as_csv(header=("Exported in May", ""), delimiter="\t"),
        "utf16.csv": as_csv().encode("utf-16"),
        "leak.csv": as_csv([(r[0].upper(), *r) for r in ROWS], ("subject", "label", "text")),
    }.items(),
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_ordinary_files_are_read(name, data, load):
    assert content(load(data, name)) == CLEAN


def test_fast_text_lines_and_lists_of_strings(load):
    corpus = load("__label__food warm soup\n__label__sport late, late goal\n", "t.txt")
    assert content(corpus) == (["food", "sport"], ["warm soup", "late, late goal"])
    assert load_documents(["one", None, "three", ""]).texts == ["one", "", "three", ""]


def test_half_an_emoji_in_json_stops_nothing(load):
    assert load(json.dumps([{"text": "cut \ud83d"}, {"text": "😍"}]), "t.json").texts == [
        "cut ?",
        "😍",
    ]


def test_a_line_that_is_a_column_name_is_still_a_document(load):
    lines = [*SIX[:4], "Review", SIX[5]]
    corpus = load("\n".join(lines), "t.txt", load_documents)
    assert corpus.texts == lines and "each line was taken as a document" in corpus.summary()
    with pytest.raises(ValueError, match="row 5 .Review. may be a header"):
        load("\n".join(lines), "t.csv", load_documents)


@pytest.mark.parametrize("options", [{}, {"label": "spam"}])
def test_a_header_may_share_a_word_with_the_labels(options, load):
    rows = list(zip(SIX, SPAM, strict=True))
    assert content(load(as_csv(rows, ("tweet", "spam")), **options)) == (SPAM, SIX)
    unknown = as_csv(rows, ("wording", "spam"))
    with pytest.raises(ValueError, match="is a header"):
        load(unknown)
    assert len(load(unknown, text="wording")) == 6 and len(load(unknown, text="column 1")) == 7


def test_a_stray_quote_swallows_no_rows(load):
    table = 'label\ttext\npos\t"A great film\nneg\tbad one\npos\tgood one"\nneg\tugly'
    assert load(table, "t.tsv").texts == ['"A great film', "bad one", 'good one"', "ugly"]
    with pytest.raises(ValueError, match="line 2: a quote opens"):
        load(table.replace("\t", ","))
    honest = [("Well, I paid\nand waited", "late"), ("Nothing came at all", "late")]
    assert load(as_csv(honest, ("text", "label"))).texts == [text for text, _ in honest]


def test_the_sms_file_and_a_headerless_table_of_fields(load):
    rows = [(label, f"£ {text}", "", "", "") for label, text in zip(SPAM, SIX, strict=True)]
    rows[0] = (*rows[0][:2], "and a few words more", "", "")
    corpus = load(as_csv(rows, ("v1", "v2", "", "", "")).encode("cp1252"), encoding="cp1252")
    assert content(corpus) == (SPAM, [row[1] for row in rows]) and "not read: 1" in corpus.summary()
    news = load(as_csv([(i % 2, f"A title of {t[-12:]}", t) for i, t in enumerate(SIX)], ()))
    assert list(news.labels) == list("010101") and list(news.fields.values())[1] == SIX


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        (
            "t.arff",
            "% about\n@relation x\n@attribute text string\n@data\n'a b',pos\n",
            "ARFF.*pandas",
        ),
        ("t.txt", "+1 1:0.5 7:1\n-1 2:1\n", "svmlight"),
        ("t.csv", "label,text\npos,'good, very good'\nneg,'bad'\n", "' as its quote.*pandas"),
        ("t.json", json.dumps({"data": RECORDS}), "nested.*pandas"),
        ("t.jsonl", json.dumps({"text": "a b", "labels": ["x", "y"]}), "nested.*pandas"),
        ("t.txt", "__label__a __label__b warm soup\n", "line 1 has several labels"),
        ("t.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", ".png file, not text"),
        ("t.csv.gz", gzip.compress(as_csv().encode())[:40], "cut short"),
        ("t.zip", zipped({"train.csv": as_csv(), "test.csv": as_csv()}), "several tables"),
        ("t.tar", tarred({"a/1": b"one", "b/2": b"two", "b/3": b"three"})[:2148], "cut short"),
        ("t.txt", "DESC:def What is a ship ?\nNUM:date When was it ?\n", "a tab, not a space"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_what_cannot_be_read_is_refused_with_its_true_cause(name, data, cause, load):
    with pytest.raises(ValueError, match=cause):
        load(data, name).require_labels()


def test_a_huge_cell_is_told_its_size(load):
    with pytest.raises(ValueError, match="bytes in one document"):
        load("label,text\na," + "x" * 50_000_001)


def test_a_workbooks_merged_cells_escapes_errors_and_formulas(tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    for row in [("label", "text"), ("a", "one_x000D_two"), ("", "three"), ("#N/A", "four")]:
        sheet.append(row)
    sheet.append(("b", '=UPPER("five")'))
    sheet.merge_cells("A2:A3")
    book.save(tmp_path / "t.xlsx")
    corpus = load_corpus(tmp_path / "t.xlsx")
    assert content(corpus) == (["a", "a", "b"], ["one\ntwo", "three", ""])
    assert corpus.unlabelled.texts == ["four"] and "no stored value, read as empty: 1" in repr(
        corpus
    )


@pytest.mark.parametrize(
    "text", ["Server: rude and slow\nFood: cold\n", "From: London\nTo: Paris\nComplaint: late\n"]
)
def test_text_with_colons_is_not_headers(text, tmp_path):
    assert load_corpus(pack(tmp_path, {"a/1.txt": text.encode()})).texts == [text.strip()]


@pytest.mark.parametrize("form", FORMS)
def test_a_split_is_not_a_class_and_notices_are_not_documents(form, tmp_path):
    files = {f"{part}/{label}/1.txt": b"text" for part in ("train", "test") for label in "ab"}
    with pytest.raises(ValueError, match="test, train, which are not classes"):
        load_corpus(pack(tmp_path / "split", files, form))
    files = dict.fromkeys(["a/1.txt", "b/2.txt", "a/LICENSE.txt", "b/README", "b/Icon\r"], b"text")
    corpus = load_corpus(pack(tmp_path, files, form))
    assert len(corpus) == 2 and "a/LICENSE.txt, b/Icon, b/README" in corpus.summary()


def test_links_are_skipped_and_listed(tmp_path):
    root = pack(tmp_path, {"a/1.txt": b"one", "b/2.txt": b"two"})
    (root / "b/link.txt").symlink_to(root / "a/1.txt")
    for source in (root, pack(tmp_path, {}, "gztar")):
        assert len(corpus := load_corpus(source)) == 2 and "b/link.txt" in corpus.summary()


@pytest.mark.parametrize(("names", "texts"), [("utf-8", "gbk"), ("gbk", "utf-8"), ("gbk", "gbk")])
def test_names_and_texts_have_separate_encodings(names, texts, load):
    files = {"体育/1.txt": "足球".encode(texts), "女装/2.txt": "裙子".encode(texts)}
    archives = {"t.tar": tarred(files, names), "t.zip": zipped(files)}
    if names == "gbk":  # zipfile writes only UTF-8
        archives["t.zip"] = zipped(
            {"XXXX/1.txt": files["体育/1.txt"], "YYYY/2.txt": files["女装/2.txt"]}
        )
        for mark, name in {b"XXXX": "体育", b"YYYY": "女装"}.items():
            archives["t.zip"] = archives["t.zip"].replace(mark, name.encode("gbk"))
    for name, data in archives.items():
        assert content(load(data, name, encoding="gb18030")) == (["体育", "女装"], ["足球", "裙子"])


@pytest.mark.parametrize(
    ("text", "written"), [("足球", "utf-8"), ("café", "utf-8"), ("é", "utf-8-sig"), ("女装", "gbk")]
)
def test_unicode_is_not_read_in_the_encoding_given_for_another_file(text, written, load):
    assert load(text.encode(written), "t.txt", encoding="gbk").texts == [text]


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<b>P</b>rojection pur<wbr>su<!-- -->it 北<span>京</span>", "Projection pursuit 北京"),
        ("<p>un<a>linked</a><br>next</p><li>item", "unlinked next item"),
        ('<html><head><script src="a.js"/><title/></head><body>kept', "kept"),
        ("<p><![CDATA[a < b]]></p><script>//<![CDATA[\nx()//]]></script>", "a < b"),
    ],
)
def test_markup_neither_parts_words_nor_hides_them(page, text):
    assert read_page(page)["text"] == text


def test_a_pages_encoding_option_is_obeyed_or_refused():
    assert read_page("<p>Größe".encode("cp850"), "cp850")["text"] == "Größe"
    with pytest.raises(ValueError, match="no known encoding"):
        read_page(b"<p>text", "utf-9")


@pytest.mark.parametrize(
    ("charset", "codec", "text"),
    [
        ("hz-gb-2312", "hz", "体育"),
        ("iso-2022-kr", "iso2022_kr", "한국"),
        ("gb2312", "gb18030", "𠮷"),
    ],
)
def test_mail_in_rare_charsets_and_with_a_broken_subject(charset, codec, text, load):
    head = f"Subject: =?utf-8?B?5L2T6?=\nContent-Type: text/plain; charset={charset}\n\n"
    corpus = load(head.encode() + text.encode(codec), "m.eml")
    assert corpus.fields == {"subject": ["=?utf-8?B?5L2T6?="], "body": [text]}


def test_an_mbox_holds_a_document_for_each_message(load):
    box = (b"From x@example.org Sat Jan  2 10:00:00 2027\n" + POST + b">From here\n\n") * 2
    corpus = load(box, "inbox", encoding="latin-1")
    assert corpus.ids == ["inbox#1", "inbox#2"]
    assert corpus.texts == ["Mouse trouble\nIt café fails.\nFrom here"] * 2


def test_labels_line_up_with_the_rows_and_carry_their_columns(load):
    new = "ticket_no,Label,text\n\n007,old,soup and salt\n,,\n9,,\n10,,the cup match\n\n,,\n"
    labels = classify(load(as_csv()), load(new, "new.csv", load_documents))
    assert list(labels)[:5] == ["id", "label", "score", "method", "note"]
    assert labels[["id", "label", "note", "ticket_no", "new_Label", "text"]].values.tolist() == [
        ["1", "", "blank row", "", "", ""],
        ["2", "food", "", "007", "old", "soup and salt"],
        ["3", "", "blank row", "", "", ""],
        ["4", "", "empty document", "9", "", ""],
        ["5", "sport", "", "10", "", "the cup match"],
    ]
