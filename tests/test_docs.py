import doctest
import importlib
import re
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from conftest import ROOT

import ppkit
from ppkit import lab

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("tests/released/*.md")]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_the_examples_run(page, monkeypatch, tmp_path):
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples(page)), names := {})
    assert "ppkit" in names


@pytest.mark.parametrize("page", PAGES + NOTEBOOKS, ids=lambda p: p.name)
def test_links_lead_somewhere_and_files_are_small(page):
    links = re.findall(r"\]\(((?!http)[\w./-]+\.\w+)[)#]", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert page.stat().st_size < 1_000_000


def test_nbval_passes_a_masked_score_and_fails_a_changed_result(tmp_path):
    def cell(printed, stored):
        output = nbformat.v4.new_output("stream", text=f"{stored}\n")
        return nbformat.v4.new_code_cell(f"print('{printed}')", outputs=[output], execution_count=1)

    cells = [cell("F1 ≈0.871", "F1 ≈0.874"), cell("F1 0.871", "F1 0.874")]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "changed.ipynb")
    command = [sys.executable, "-m", "pytest", "-c", "pyproject.toml", "-q", tmp_path]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert "1 failed, 1 passed" in result.stdout


@pytest.mark.parametrize(
    "name",
    ["TextVectorizer", "ProjectionPursuit", "PursuitTree", "GMKLClassifier", "TextClassifier"],
)
def test_the_estimators_docstring_examples(name):
    failed, tried = doctest.testmod(importlib.import_module(getattr(ppkit, name).__module__))
    assert tried and not failed


def test_the_notebooks_use_only_documented_names():
    sources = "\n".join(c.source for n in NOTEBOOKS for c in nbformat.read(n, 4).cells)
    manual = (ROOT / "docs/notebooks.md").read_text(encoding="utf-8")
    assert not re.findall(r"(?:from|import) ppkit\.\w+", sources)
    used = set(re.findall(r"\blab\.(\w+)", sources))
    assert [name for name in used if not (hasattr(lab, name) and f"`{name}" in manual)] == []


def test_the_readmes_scores_are_the_stored_ones():
    def stored(path, *keys):
        scores = pd.read_csv(ROOT / "data/results" / path).groupby(list(keys))["macro_f1"]
        return scores.mean().map("{:.3f}".format)

    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    table = stored("table1/table1.csv", "model", "variant")
    for title, model in {
        "PSO, 1-D": "PSO_1",
        "MOPSO, 2-a": "MOPSO_2-a",
        "MOCPSO, 2-a": "MOCPSO_2-a",
    }.items():
        control = table["no search, 2-a" if "2-a" in model else "no search", "repaired"]
        cells = [table[model, variant] for variant in ("published", "printed", "repaired")]
        assert f"| {title} | {' | '.join(cells)} | {control} |" in readme
    webkb, news = (
        stored("kernels-webkb-1405/scores.csv", "method"),
        stored("evaluate-newsgroups/scores.csv", "method"),
    )
    manual = (ROOT / "docs/performance.md").read_text(encoding="utf-8")

    def measured(section, row):
        line = re.search(rf"<!-- {section} -->\n(?:.+\n)*?\| {row} (.*)", manual)[1]
        return [f"{float(score):.3f}" for score in re.findall(r"0\.\d+", line)]

    rows = {
        "The text classifier:": measured("classifier", "mean of the seven"),
        "The text classifier with a pretrained": measured("encoder", "banking77-full")[2:0:-1],
        "The text classifier with several": measured("several", "goemotions")[1:4:2],
        "One 2-D map": [table["pursuit", "ppkit"], table["linear-svm", "ppkit"]],
        "A tree of maps": news[["pursuit-tree", "pursuit", "linear-svm"]],
        "Kernels over fields": webkb[
            ["gmkl-fields", "fields-uniform", "fields-linear-svm", "linear-svm"]
        ],
    }
    for title, scores in rows.items():
        (line,) = (line for line in readme.splitlines() if line.startswith(f"| {title}"))
        assert re.findall(r"0\.\d{3}\b", line) == list(scores)


@pytest.mark.parametrize("name", ["chaos", "indices", "swarms", "gmkl"])
def test_the_kits_examples(name):
    failed, tried = doctest.testmod(importlib.import_module(f"ppkit.{name}"))
    assert tried and not failed
