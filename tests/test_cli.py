import csv
import io
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
from conftest import PAGES, SUPPORT

from ppkit.cli import main
from ppkit.outputs import csv_bytes, write_files, write_results


@pytest.fixture(autouse=True)
def table(comp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    posts = comp.sample(300)
    pd.DataFrame({"text": posts.texts, "label": posts.labels}).to_csv("posts.csv", index=False)


def reproduce(*options):
    assert (
        main(["reproduce", "--corpus", "posts.csv", "--folds", "2", "--jobs", "1", *options]) == 0
    )


def test_table_1_and_its_figures(capsys):
    reproduce("--generations", "20", "--format", "pdf")
    drawing = Path("results/figure3.pdf").read_bytes()
    assert (
        b"/FontFile2" in drawing and b"/Type3" not in drawing and b"/Subtype /Image" not in drawing
    )
    assert "MOCPSO\\_2-a & 0.693 & 0.701 &" in Path("results/table1.tex").read_text()
    table = pd.read_csv("results/table1.csv").set_index(["model", "variant"])["macro_f1"]
    assert len(table) == 27 and table["MOCPSO_2-a", "published"] == 0.693
    assert list(table.index[-2:]) == [("pursuit", "ppkit"), ("linear-svm", "ppkit")]
    assert table["PSO_1", "printed"] < table["PSO_1", "repaired"] < table["pursuit", "ppkit"]
    assert all(Path(f"results/figure{i}.png").read_bytes()[1:4] == b"PNG" for i in (1, 2, 3))
    assert json.loads(Path("results/run.json").read_text())["corpus"]["documents"] == 300
    printed = capsys.readouterr().out
    (row,) = (line.split() for line in printed.splitlines() if "PSO_1" in line)
    ours = [f"{table['PSO_1', variant]:.3f}" for variant in ("printed", "repaired")]
    assert [*row[:4], row[9]] == [
        "PSO_1",
        "0.593",
        "0.597",
        *ours,
    ] and "rests on its bias" in printed


def test_the_kernel_study(capsys):
    reproduce("--study", "kernels", "--out", "k")
    table, svms = pd.read_csv("k/kernel_table.csv"), pd.read_csv("k/svms.csv")
    assert len(table) == 5 and table["training"].sum() == 200 and table["f1"].mean() > 0.5
    assert len(svms) == 8 and svms.filter(like="θ").sum(axis=1).round(4).eq(1).all()
    assert "never published" in capsys.readouterr().out


def test_the_kernel_study_puts_controls_beside_the_fields():
    assert main(["reproduce", "--study", "kernels", "--corpus", str(PAGES), "--jobs", "1"]) == 0
    scores = pd.read_csv("results/kernels/scores.csv").groupby("method")["macro_f1"].mean()
    assert scores[["gmkl-fields", "fields-uniform", "fields-linear-svm"]].min() > 0.6


def test_the_sizes_study():
    reproduce("--study", "sizes", "--generations", "30", "--repeats", "1")
    runs = pd.read_csv("results/sizes/sizes.csv").query("model == 'PSO_1'")
    assert runs.groupby("size")["share"].mean().dropna().is_monotonic_decreasing
    assert set(runs["space"]) == {"ridge", "box"} and runs["size"].min() == 4


def test_a_trained_model_labels_as_its_documents_do():
    assert main(["train", str(SUPPORT), "kept/model.ppkit"]) == 0
    for source, out in [("kept/model.ppkit", "a"), (str(SUPPORT), "b")]:
        assert main(["classify", source, "posts.csv", "--threshold", "0.3", "--out", out]) == 0
    labels = pd.read_csv("a/labels.csv")
    assert Path("a/labels.csv").read_bytes() == Path("b/labels.csv").read_bytes()
    assert list(labels)[5:] == ["probability", "runner_up", "unfamiliar", "text", "new_label"]
    kept = (labels["probability"] >= 0.3) & ~labels["unfamiliar"]
    assert labels["label"].notna().equals(kept) and kept.any()


def test_a_bug_shows_its_traceback_on_request(monkeypatch, capsys):
    monkeypatch.setattr("ppkit.app.new_documents.classify", lambda *_, **__: {}["key"])
    for switch in ([], ["--traceback"]):
        assert main(["classify", "posts.csv", "posts.csv", *switch]) == 1
        assert ("in <lambda>" in capsys.readouterr().err) == bool(switch)


def test_the_claims_study(monkeypatch):
    monkeypatch.setattr("ppkit.experiments.claims._RACES", 3)
    reproduce("--study", "claims", "--generations", "20", "--repeats", "1")
    claims = pd.read_csv("results/claims/claims.csv").dropna()
    assert set(claims["claim"]) == {1, 2, 3, 4, 5, 6, 8}
    assert (claims["low"] <= claims["effect"]).all() and (claims["effect"] <= claims["high"]).all()


def test_evaluate_with_a_training_size():
    assert main(["evaluate", str(PAGES), "--folds", "3", "--train-size", "24", "--out", "e"]) == 0
    scores = pd.read_csv("e/scores.csv")
    assert (
        list(scores) == ["method", "fold", "macro_f1", "micro_f1", "seconds"] and len(scores) == 21
    )
    assert len(pd.read_csv("e/predictions.csv")) == 21 * 6
    assert Path("e/map.png").exists() and Path("e/confusion.png").exists()


def test_classify_writes_a_row_for_each_document_and_no_formula():
    Path("train.tsv").write_text("=1+1\tred apple\n=1+1\tred cherry\n-1\tblue sky\n-1\tblue sea\n")
    Path("new.csv").write_text("id,text\n@a,blue\nb,cherry\nc,zebra\n")
    assert main(["classify", "train.tsv", "new.csv"]) == 0
    labels = pd.read_csv("results/classify/labels.csv", dtype=str, keep_default_na=False)
    assert labels[["id", "label"]].values.tolist() == [["'@a", "-1"], ["b", "'=1+1"], ["c", ""]]


def test_formulas_are_inert_in_headers_and_after_spaces():
    assert (
        csv_bytes(pd.DataFrame({"=h": [" +cmd", "a=b"], "n": [-1.5, 2]}))
        == b"'=h,n\n' +cmd,-1.5\na=b,2.0\n"
    )


@pytest.mark.parametrize("text", ["a\r=1+1", "a\n=1+1", "a\r\n=1+1", 'a",=1+1'])
def test_a_text_is_written_as_one_cell(text):
    written = csv_bytes(pd.DataFrame({text: [text], "n": [1]})).decode()
    assert list(csv.reader(io.StringIO(written, newline=""))) == [[text, "n"], [text, "1"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate missing.csv", "missing.csv"),
        ("evaluate posts.csv --methods magic", "linear-svm"),
        ("evaluate posts.csv --folds 1", "folds"),
        ("evaluate posts.csv --train-size 300", "training size"),
        ("evaluate posts.csv --classes comp.graphics", "one class"),
        ("evaluate posts.csv --out posts.csv/x", "--out"),
        ("evaluate .", "inside"),
        ("evaluate posts.csv --groups author", "'author' is no column"),
        ("train posts.csv labels.csv", "not a model file"),
        ("classify posts.csv posts.csv --method gmkl --threshold 0.5", "needs probabilities"),
        ("classify posts.csv labels.csv --out .", "would replace the input"),
    ],
)
def test_a_failure_is_one_line_and_writes_nothing(arguments, message, capsys):
    shutil.copy("posts.csv", "labels.csv")
    assert main(arguments.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert sorted(path.name for path in Path().iterdir()) == ["labels.csv", "posts.csv"]
    assert Path("labels.csv").read_bytes() == Path("posts.csv").read_bytes()


def test_a_failed_write_keeps_the_old_files():
    write_files(out := Path("out"), {"a": b"old"})
    with pytest.raises(OSError):
        write_files(out, {"a": b"new", "no/such/folder": b""})
    assert [path.read_bytes() for path in out.iterdir()] == [b"old"]


@pytest.mark.parametrize("locked", ["first", "last", "stale", "run.json"])
def test_a_locked_file_leaves_one_whole_set(locked, monkeypatch):
    def contents():
        return {path.name: path.read_bytes() for path in out.iterdir()}

    def replace(source, target, real=Path.replace):
        if out / locked in (source, target):  # as Windows treats a file that Excel has open
            raise PermissionError(13, "Permission denied")
        return real(source, target)

    out, names = Path("out"), ["first", "added", "last", "stale"]
    write_results(out, names, dict.fromkeys(["first", "last", "stale"], b"old"), {})
    old, new = contents(), dict.fromkeys(names[:3], b"new")
    with (
        monkeypatch.context() as patch,
        pytest.raises(OSError, match=f"^cannot replace out.{locked}"),
    ):
        patch.setattr(Path, "replace", replace)
        write_results(out, names, new, {})
    assert contents() == old
    write_results(out, names, new, {})
    assert contents() == new | {"run.json": (out / "run.json").read_bytes()}


@pytest.mark.parametrize("names", [["private"], ["private", "other"]])
def test_a_replaced_file_keeps_its_mode(names):
    private = Path("private")
    private.touch(0o600)
    write_files(Path(), dict.fromkeys(names, b"new"))
    write_files(Path(), {"fresh": b""})
    assert private.read_bytes() == b"new" and private.stat().st_mode & 0o777 == 0o600
    assert Path("fresh").stat().st_mode == Path("posts.csv").stat().st_mode


def test_help_and_import_load_no_heavy_library():
    code = "import sys, ppkit.cli; ppkit.cli.build_parser(); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"False"


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("classify posts.csv posts.csv", "labels.csv"),
        ("classify posts.csv posts.csv", "run.json"),
        ("reproduce --study kernels", "field_weights.png"),
    ],
)
def test_a_users_file_is_never_replaced_or_removed(command, name, capsys):
    Path(name).write_text("{}")
    assert main([*command.split(), "--out", "."]) == 1
    printed = capsys.readouterr()
    assert name in printed.err and not printed.out and Path(name).read_text() == "{}"


def test_only_unedited_results_are_replaced(capsys):
    classify = ["classify", "posts.csv", "posts.csv", "--method", "linear-svm", "--out", "out"]
    evaluate = ["evaluate", "posts.csv", "--methods", "linear-svm", "--folds", "2", "--out", "out"]
    assert [main(classify), main(evaluate), main(classify)] == [0, 0, 0]
    corrected = Path("out/labels.csv").read_text().replace("comp.graphics", "mine", 1)
    Path("out/labels.csv").write_text(corrected)
    assert main(classify) == 1 and "labels.csv" in capsys.readouterr().err
    assert Path("out/labels.csv").read_text() == corrected


def test_a_closed_pipe_is_no_failure():
    command = [sys.executable, "-m", "ppkit", "classify", "posts.csv", "posts.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 0 and Path("results/classify/labels.csv").exists()


def test_terminating_a_run_stops_its_workers():
    command = [sys.executable, "-m", "ppkit", "reproduce", "--jobs", "2", "--generations", "99999"]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while sum(child.cpu_times().user > 1 for child in process.children()) < 2:
            assert process.poll() is None
            time.sleep(0.1)
        workers = [child for child in process.children() if child.cpu_times().user > 1]
        process.terminate()
    assert not psutil.wait_procs(workers, timeout=20)[1]
