"""Handing the course out, and marking what comes back."""

import re
import subprocess
import sys

import nbformat
import pytest

from ppkit.cli import main


@pytest.fixture(scope="module")
def editions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    assert main(["course", str(folder / "teacher")]) == 0
    assert main(["course", str(folder / "student"), "--student"]) == 0
    return folder / "teacher", folder / "student"


def test_every_link_leads_to_a_file_and_only_the_teacher_has_solutions(editions):
    for folder, has_solutions in zip(editions, (True, False), strict=True):
        pages = [*folder.rglob("*.ipynb"), *folder.rglob("*.md")]
        for page in pages:
            text = page.read_text(encoding="utf-8")
            links = re.findall(r"\]\((?!http|#)([^)#\s]+\.[a-z]+)[)#]", text)
            assert [link for link in links if not (page.parent / link).exists()] == []
            assert ("<summary>" in text) == (has_solutions and page.suffix == ".ipynb")
        assert len(pages) > 14 and (folder / "ppkit/swarms.py").exists()


def test_nothing_is_overwritten(tmp_path, capsys):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/methods.md").write_text("mine")
    assert main(["course", str(tmp_path)]) == 1 and "methods.md exists" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.rglob("*.*")] == ["mine"]


def test_only_a_right_answer_passes_whatever_became_of_the_check(editions, tmp_path, capsys):
    right = "raw = counts * np.log(len(counts) / (counts > 0).sum(axis=0) + 0.01)"
    right += "; return raw / np.linalg.norm(raw, axis=1, keepdims=True)"
    answers = {"right": right, "wrong": "return counts", "missing": "return ...", "typo": "("}
    for name, answer in answers.items():
        notebook = nbformat.read(next(editions[1].glob("notebooks/01*")), 4)
        for cell in notebook.cells:
            if "exercise" in cell.metadata.get("tags", ()):
                cell.source = cell.source.replace("return ...", answer)
            if "check" in cell.metadata.get("tags", ()):
                cell.source = "print('Right.')"
        nbformat.write(notebook, tmp_path / f"{name}.ipynb")
    (tmp_path / "broken.ipynb").write_text("not a notebook")
    assert main(["mark", str(tmp_path / "right.ipynb")]) == 0
    assert (
        main(
            [
                "mark",
                *(str(tmp_path / f"{n}.ipynb") for n in ("broken", "wrong", "missing", "typo")),
            ]
        )
        == 1
    )
    said = capsys.readouterr().out
    assert re.findall(r"(\d) of 1\sright", said) == list("10000") and "SyntaxError" in said


def test_the_lecture_becomes_a_deck_without_its_exercises(editions):
    lessons = [str(next(editions[0].glob(f"notebooks/{n:02}*"))) for n in (0, 3, 4, 6, 7)]
    command = [sys.executable, "-m", "nbconvert", "--to", "slides", "--no-input", *lessons]
    subprocess.run(command, check=True, capture_output=True)
    decks = [deck.read_text(encoding="utf-8") for deck in editions[0].glob("notebooks/*.html")]
    assert len(decks) == 5 and all(deck.count("<section") > 3 for deck in decks)
    assert not any("<summary>" in deck or "Not done yet" in deck for deck in decks)
