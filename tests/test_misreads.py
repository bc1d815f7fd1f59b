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
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from test_files import FORMS, POST, pack
from test_tables import CLEAN, ROWS, as_csv, content, load  # noqa: F401

from ppkit import classify, load_corpus, load_documents, read_page
from ppkit.corpus.limits import LIMITS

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
        "titled.tsv": as_csv(above=[("Exported in May", "")], delimiter="\t"),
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
    assert load("\n".join(lines), "t.csv", load_documents, header=False).texts == lines


@pytest.mark.parametrize("options", [{}, {"label": "spam"}])
def test_a_header_may_share_a_word_with_the_labels(options, load):
    rows = list(zip(SIX, SPAM, strict=True))
    assert content(load(as_csv(rows, ("tweet", "spam")), **options)) == (SPAM, SIX)
    unknown = as_csv(rows, ("wording", "spam"))
    assert "first row was taken as a document" in load(unknown).summary()
    assert content(load(unknown, header=True)) == (SPAM, SIX)
    assert len(load(unknown, text="wording")) == 6 and len(load(unknown, text="column 1")) == 7


def test_a_file_that_parses_strictly_is_read_that_way(load):
    corpus = load('id,text,label\n1,"Hi, it is late.\nThanks, Ann",late\n2,Where is my order,late')
    assert content(corpus) == (["late"] * 2, ["Hi, it is late.\nThanks, Ann", "Where is my order"])
    assert "cells that span lines: 1" in corpus.summary()
    table = {"text": ["Steps:\n\topen the app", 'It says "no"'], "label": ["bug", "login"]}
    corpus = load(pd.DataFrame(table).to_csv(sep="\t", index=False), "t.tsv")
    assert content(corpus) == (table["label"], table["text"])
    assert load("label,text\na,'one'\nb,'two'\n").texts == ["'one'", "'two'"]


def test_a_quote_that_never_closes_is_text_in_a_tsv_file(load):
    table = 'label\ttext\npos\t"A great film\nneg\tbad one'
    assert load(table, "t.tsv").texts == ['"A great film', "bad one"]
    with pytest.raises(ValueError, match="line 3.*check its quotes"):
        load(table.replace("\t", ","))


def test_parquet_values_are_read_as_stored(load):
    ids, texts = [1234567890123456789, None], ["café".encode(), "体育".encode()]
    table = pa.table({"id": ids, "text": texts, "label": ["a", "b"], "image": [b"\x89\0", None]})
    pq.write_table(table, buffer := io.BytesIO())
    corpus = load(buffer.getvalue(), "t.parquet")
    assert (corpus.ids, corpus.texts) == (["1234567890123456789", "2"], ["café", "体育"])
    frame = pd.DataFrame({"text": [b"\xe9t\xe9", b"b"]}, pd.Index(["T7", "T9"], name="ticket"))
    with pytest.raises(ValueError, match="not UTF-8.*encoding option"):
        load(frame.to_parquet(), "t.parquet")
    corpus = load(frame.to_parquet(), "t.parquet", encoding="cp1252")
    assert (corpus.ids, corpus.texts) == (["T7", "T9"], ["été", "b"])


def test_a_rejected_label_is_not_a_label(load):
    def records(*answers):
        return "\n".join(
            json.dumps({"text": "soup", "label": "FOOD", "answer": a}) for a in answers
        )

    with pytest.raises(ValueError, match="column answer rejects"):
        load(records("accept", "reject"), "t.jsonl")
    chosen = load(records("accept", "reject"), "t.jsonl", label="answer")
    assert list(chosen.labels) == ["accept", "reject"]
    assert list(load(records("accept", "accept"), "t.jsonl").labels) == ["FOOD"] * 2


def test_too_many_json_lines_are_refused_before_any_is_parsed(load, monkeypatch):
    monkeypatch.setitem(LIMITS, "documents", 3)
    with pytest.raises(ValueError, match="limit of 3 documents"):
        load("{broken\n" * 4, "t.jsonl")


@pytest.mark.parametrize("name", ["m.ppkit", "model"])
def test_a_model_file_is_skipped_in_a_folder_and_named_alone(name, load, tmp_path):
    model = zipped({"ppkit-model.json": "{}"})
    corpus = load_corpus(pack(tmp_path, {"a/1.txt": b"one", "b/2.txt": b"two", name: model}))
    assert corpus.texts == ["one", "two"] and f"not documents: {name}" in corpus.summary()
    with pytest.raises(ValueError, match=f"{name} is a ppkit model"):
        load(model, name)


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
        ("t.csv", "label,text\npos,'good, very good'\nneg,'bad'\n", "row 1 has 3 cells"),
        ("refs.txt", "TY  - JOUR\nTI  - Warm soup\nER  - \n", "is RIS.*as CSV"),
        ("t.yml", "nlu:\n- intent: greet\n", "is YAML.*safe_load"),
        ("t.txt", "- text: warm soup\n  label: food\n", "is YAML"),
        ("t.json", json.dumps({"data": RECORDS}), "nested.*pandas"),
        ("t.jsonl", json.dumps({"text": "a b", "labels": [{"x": 1}]}), "nested.*pandas"),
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
    ("text", "written"),
    [("足球", "utf-8"), ("café", "utf-8"), ("é", "utf-8-sig"), ("女装很好", "gbk")],
)
def test_unicode_is_not_read_in_the_encoding_given_for_another_file(text, written, load):
    assert load(text.encode(written), "t.txt", encoding="gbk").texts == [text]


@pytest.mark.parametrize(("text", "encoding"), [("soup", "utf-16-le"), ("日本", "iso-2022-jp")])
def test_a_named_encoding_whose_bytes_pass_for_utf8(text, encoding, load):
    assert load(text.encode(encoding), "t.txt", encoding=encoding).texts == [text]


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


@pytest.mark.parametrize("sender", [b"x@example.org Sat Jan  2 10:00:00 2027", b"", b"-"])
def test_an_mbox_holds_a_document_for_each_message(sender, load):
    box = (b"From " + sender + b"\n" + POST + b">From here\n\n") * 2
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
