import csv
import io
import json
import tempfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppkit import load_corpus, load_documents
from ppkit.cli import main
from ppkit.corpus.limits import LIMITS
from ppkit.corpus.options import OptionError

ROWS = [
    ("sport", 'A late goal, they said, won the "cup" match'),
    ("food", "Bake the café bread; then let it cool"),
    ("sport", "The team lost\nthe second match at home"),
    ("food", "Add salt and pepper to the soup"),
]
CLEAN = ([label for label, _ in ROWS], [text for _, text in ROWS])


def as_csv(rows=ROWS, header=("label", "text"), delimiter=",", above=()):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows([*above, header, *rows])
    return out.getvalue()


def save_sheets(path, *sheets):
    book = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def content(corpus):
    return list(corpus.labels), corpus.texts


@pytest.fixture
def load(tmp_path):
    def load(data, name="t.csv", reader=load_corpus, **options):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return reader(tmp_path / name, **options)

    return load


FORMS = {
    "clean": as_csv(),
    "bom": "\ufeff" + as_csv(),
    "fenced": f"```csv\n{as_csv()}```\n",
    "crlf": as_csv().replace("\n", "\r\n"),
    "cr": as_csv().replace("\n", "\r"),
    "semicolons": as_csv(delimiter=";"),
    "tabs": as_csv(delimiter="\t"),
    "excel hint": "sep=;\n" + as_csv(delimiter=";"),
    "empty rows": as_csv([ROWS[0], (), ("", ""), *ROWS[1:], (" ",)], above=[()]),
    "title": as_csv(above=[("My corpus, exported in May",), ()]),
    "padded title": as_csv(delimiter=";", above=[("Text", "")]),
    "title and unknown names": as_csv(header=("genre", "blurb"), above=[("Books", "")]),
    "case and spaces": as_csv(header=(" Label ", "TEXT ")),
    "label case": as_csv([*ROWS[:2], (" Sport", ROWS[2][1]), ROWS[3]]),
    "full width": as_csv()
    .replace("goal", "ｇｏａｌ")
    .replace("food", "ｆｏｏｄ")
    .replace("text", "ｔｅｘｔ"),
    "no-break spaces": as_csv().replace(" ", "\xa0"),
    "decomposed": as_csv().replace("é", "e\u0301"),
    "no header": as_csv(header=()),
    "no header, padded label": as_csv([("sport ", ROWS[0][1]), *ROWS[1:]], header=()),
    "saved index": pd.DataFrame(ROWS, columns=["kind", "words"]).to_csv(),
    "empty columns": as_csv([("", *row, "") for row in ROWS], ("", "label", "text", "")),
    "joined files": as_csv(ROWS[:2]) + as_csv(ROWS[2:]),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_as_people_save_it_is_the_clean_corpus(form, load):
    corpus = load(FORMS[form], "T.CSV")
    ids = {"empty rows": "1456", "no header": "2345", "joined files": "1245"}.get(
        form.split(",")[0], "1234"
    )
    assert content(corpus) == CLEAN and corpus.ids == list(ids)


def test_labels_stay_text_in_every_format(load, tmp_path):
    labels, expected = ["NA", "007", 1, 1.0, "null", 1.5], ["NA", "007", "1", "1", "null", "1.5"]
    rows = [(label, "some words here") for label in labels]
    frame = pd.DataFrame(rows, columns=["label", "text"])
    corpora = [
        load(as_csv(rows)),
        load("\n".join(map(json.dumps, frame.to_dict("records"))), "t.jsonl"),
        load_corpus(
            save_sheets(tmp_path / "t.xlsx", [["Export"], [], list(frame), *rows], [["a note"]])
        ),
        load_corpus(frame),
    ]
    assert [list(corpus.labels) for corpus in corpora] == [expected] * 4


@pytest.mark.parametrize("name", ["t.txt", "t.tsv"])
def test_lines_without_a_header_keep_their_first_row_quotes_and_tabs(name, load):
    corpus = load('a\t"Hi\nb\ttext\na\tone, "two"\tthree\n', name)
    assert content(corpus) == (["a", "b", "a"], ['"Hi', "text", 'one, "two"\tthree'])


@pytest.mark.parametrize(
    "table",
    [
        as_csv(header=(), delimiter="\t"),
        as_csv(header=(), delimiter=";"),
        as_csv([row[::-1] for row in ROWS], header=(), delimiter="\t"),
        pd.DataFrame(ROWS).to_csv(sep="\t", header=False, index=False, quoting=csv.QUOTE_ALL),
    ],
    ids=["quoted", "semicolons", "text first", "all quoted"],
)
def test_a_spreadsheets_export_without_a_header(table, load):
    assert content(load(table, "t.tsv")) == CLEAN


@pytest.mark.parametrize(("name", "header"), [("t.csv", "text\n"), ("t.txt", "")])
def test_one_column_is_never_split(name, header, load):
    texts = ["First, a line; with many more marks", "Second, another; like the one above"]
    corpus = load(header + "\n".join(texts), name)
    assert corpus.texts == texts and corpus.labels is None


def test_nothing_is_dropped_silently(load):
    table = as_csv([*ROWS, ("", "no label here"), ("food", ""), ROWS[0]])
    corpus = load(table)
    assert "empty: 1; duplicates: 1; without a label, set aside: 1" in corpus.summary()
    assert len(corpus) == 6 and corpus.unlabelled.texts == ["no label here"]
    assert load(table, reader=load_documents).ids == list("1234567")


def test_an_empty_document_in_a_single_column_keeps_its_place(load):
    frame = pd.DataFrame({"text": ["one", "", "two"]})
    as_lines = frame.to_json(orient="records", lines=True)
    corpora = [
        load_corpus(frame),
        load(frame.to_csv(index=False) + "\n"),
        load(as_lines, "t.jsonl"),
    ]
    assert [corpus.texts for corpus in corpora] == [["one", "", "two"]] * 3


def test_several_text_columns_become_fields(load):
    table = as_csv(
        [(i, "Head", *row) for i, row in enumerate(ROWS)], ("ID", "Title", "class", "Text")
    )
    corpus = load(table, classes=["food"])
    assert corpus.fields == {"title": ["Head"] * 2, "main text": CLEAN[1][1::2]}
    assert corpus.texts[0] == "Head\n" + ROWS[1][1] and corpus.ids == ["1", "3"]
    assert load(table, text=" title").texts == ["Head"] * 4


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (as_csv([(*r, r[1]) for r in ROWS], ("label", "en", "fr")), {}, "label, en, fr.*--text"),
        (
            as_csv([(*r, "x") for r in ROWS], ("kind", "text", "source")),
            {},
            "kind, text, source.*--label",
        ),
        (as_csv([(*r, "x") for r in ROWS], ("label", "text", "class")), {}, "--label"),
        (as_csv([(*r, "x") for r in ROWS], ("subject", "text", "source")), {}, "--label"),
        (as_csv(), {"label": "genre"}, "no column is named 'genre'"),
        (as_csv(), {"classes": ["art"]}, "no class art.*food, sport"),
        (as_csv(), {"encoding": "klingon"}, "no known encoding"),
        (as_csv().encode("cp1252"), {}, "t.csv is not UTF-8.*encoding option"),
        (as_csv().replace("é", "").encode("utf-16-le"), {}, "encoding option"),
        (as_csv() + "food,salt, and pepper\n", {}, "row 5 has 3 cells"),
        (as_csv() + 'food,"never closed\nsport,goal\n', {}, "quotes"),
        ("a,one\nb,two\na,one\n", {}, "a, one. is a header.*--header"),
        (as_csv(header=("Exported in May", "")), {}, "is a header.*--header"),
        (as_csv(header=("Sport", "Wording")), {}, "is a header.*--header"),
        (as_csv(), {"text": "label", "label": "label"}, "--label"),
        ("label,text\n", {}, "no documents"),
        ("", {}, "no documents"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(table, options, message, load):
    with pytest.raises(ValueError, match=message):
        load(table, **options)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "gb18030"])
def test_the_encoding_option(encoding, load):
    assert content(load(as_csv().encode(encoding), encoding=encoding)) == CLEAN


def test_two_sheets_of_documents_and_broken_files_are_named(load, tmp_path):
    with pytest.raises(ValueError, match="several sheets"):
        load_corpus(save_sheets(tmp_path / "t.xlsx", *[[("label", "text"), *ROWS]] * 2))
    with pytest.raises(ValueError, match="b.xlsx is damaged"):
        load("label,text", "b.xlsx")
    with pytest.raises(ValueError, match="line 2"):
        load('{"text": "a"}\n{broken', "t.jsonl")


def test_a_long_cell_is_read_and_limits_are_kept(load, monkeypatch):
    assert len(load(as_csv([*ROWS, ("food", "ab " * 100_000)])).texts[-1]) == 299_999
    monkeypatch.setitem(LIMITS, "documents", 3)
    with pytest.raises(ValueError, match="limit of 3 documents"):
        load(as_csv())


TEXTS = ["My parcel is two weeks late", "Please send my money back", "Where is my order now"]
KINDS = ["late", "refund", "late"]
CHINESE = ["这家店的菜非常好吃", "等了一个小时还没上菜", "服务员的态度特别好"]


@pytest.mark.parametrize(
    "table",
    [
        {"Ticket ID": [7, 8, 9], "Ticket Description": TEXTS, "Ticket Type": KINDS},
        {"customer_question": TEXTS, "question_type": KINDS},
        {"评论内容": CHINESE, "情感倾向": ["正面", "负面", "正面"]},
        {"What did you think of your visit?": TEXTS, "Theme": KINDS},
        {0: TEXTS, 1: ["1", "0", "1"]},
    ],
    ids=["tickets", "underscores", "chinese", "survey", "numbers"],
)
@pytest.mark.parametrize("separator", ",;\t|")
def test_the_first_row_is_the_header_whatever_its_names(table, separator, load):
    corpus = load(pd.DataFrame(table).to_csv(sep=separator, index=False))
    *_, text, label = table
    assert content(corpus) == (table[label], table[text])
    assert (corpus.text_columns, corpus.label_column) == ([str(text)], str(label))


def test_short_titles_that_sometimes_repeat_are_not_the_label(load):
    titles = ["Late", "Refund", "Help", "Order", "Money", "Help"]
    corpus = load(as_csv(zip(titles, TEXTS * 2, KINDS * 2, strict=True), ("title", "body", "kind")))
    assert list(corpus.labels) == KINDS * 2 and corpus.fields["title"] == titles


def test_empty_cells_below_a_sheets_documents_are_not_documents(tmp_path):
    path = save_sheets(tmp_path / "t.xlsx", [["text"], ["one"], [""], [""]])
    assert load_corpus(path).texts == ["one"]


def test_new_documents_under_one_unknown_name(load):
    texts = ["Hi, where is it?", "Late; again", "Thanks"]
    for table in (
        as_csv(zip(texts), ["Customer question"]),
        "\n".join(["Customer question", *texts]),
    ):
        assert load(table, reader=load_documents).texts == texts


def test_the_header_option_settles_the_first_row(load):
    table = "a,one\nb,two\na,one\n"
    with pytest.raises(OptionError) as refusal:
        load(table)
    assert (refusal.value.options, refusal.value.columns) == (("header",), ["a", "one"])
    corpus = load(table, header=False, text="column 2")
    assert content(corpus) == (["a", "b", "a"], ["one", "two", "one"])
    lines = "\n".join(TEXTS)
    assert load(lines, reader=load_documents, header=False).texts == TEXTS
    assert load(lines, "t.txt", load_documents, header=True).texts == TEXTS[1:]
    assert "first row was taken as the header" in load(lines).summary()


def test_unclear_columns_come_with_their_names(load):
    with pytest.raises(OptionError) as refusal:
        load(as_csv(zip(TEXTS, TEXTS, KINDS, strict=True), ("en", "fr", "kind")))
    assert (refusal.value.options, refusal.value.columns) == (("text",), ["en", "fr", "kind"])


def test_the_commands_take_the_header_option(tmp_path, capsys):
    train, new, model = (tmp_path / name for name in ("train.csv", "new.csv", "m.ppkit"))
    train.write_text(as_csv(ROWS * 3, ("food", "wording")), encoding="utf-8")
    new.write_text("\n".join(TEXTS))
    assert main(["train", str(train), str(model), "--header"]) == 0
    printed = capsys.readouterr().out
    assert "12 documents" in printed and "keep it as private as they are" in printed
    for source, flags in [(model, ["--no-header"]), (train, ["--header", "--no-new-header"])]:
        assert (
            main(["classify", str(source), str(new), "--out", str(tmp_path / "out"), *flags]) == 0
        )
        assert len(pd.read_csv(tmp_path / "out/labels.csv")) == 3


PIECES = [*"ab Zé中,;|\"'\t\n$<", "text", "label", "1", "Thanks, Ann", "\n2,b,NA"]
WORDS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=20).map("".join)
LABELS = st.sampled_from(["NA", "007", "体育", "a b", "x,y", "-1", 'the "rest"'])
AS_TEXT = {"dtype": str, "keep_default_na": False}


def through_pandas(frame, form, index, folder):
    """The file that pandas writes, and what pandas reads from it."""
    if form == "xlsx":
        frame.to_excel(path := folder / "t.xlsx", index=index)
        return path, pd.read_excel(path, **AS_TEXT)
    if form == "parquet":
        frame.to_parquet(path := folder / "t.parquet", index=index)
        return path, pd.read_parquet(path)
    if len(form) == 1:
        frame.to_csv(path := folder / ("t.tsv" if form == "\t" else "t.csv"), sep=form, index=index)
        return path, pd.read_csv(path, sep=form, **AS_TEXT)
    how = {"orient": "records", "lines": True} if form == "lines" else {"orient": form}
    if form in ("split", "table"):
        frame.to_json(path := folder / "t.json", index=index, **how)
    else:
        (frame.reset_index() if index else frame).to_json(path := folder / "t.json", **how)
    return path, pd.read_json(path, dtype=None if form == "table" else False, **how)


@pytest.mark.parametrize(
    "form", [*",;\t|", "xlsx", "parquet", "lines", "records", "columns", "index", "split", "table"]
)
@given(
    rows=st.lists(st.tuples(WORDS.filter(str.strip), LABELS), min_size=1, max_size=8),
    names=st.sampled_from([("text", "label"), ("What went wrong, and why?", "Theme")]),
    order=st.sampled_from([1, -1]),
    index=st.booleans(),
    index_name=st.sampled_from([None, "ticket"]),
)
def test_what_pandas_writes_comes_back_as_pandas_reads_it(
    form, rows, names, order, index, index_name
):
    frame = pd.DataFrame(rows, columns=names).iloc[:, ::order].rename_axis(index_name)
    text, label = names
    options = {} if text == "text" else {"text": text, "label": label}
    with tempfile.TemporaryDirectory() as folder:
        path, expected = through_pandas(frame, form, index, Path(folder))
        corpus = load_corpus(path, **options)
    assert content(corpus) == (list(expected[label]), list(expected[text].str.strip()))
