import re
import subprocess
import sys

import nbformat
import pytest
from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_the_examples_run(page, monkeypatch):
    monkeypatch.chdir(ROOT)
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
