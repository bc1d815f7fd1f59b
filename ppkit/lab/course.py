"""The course as it is handed out, and the marking of notebooks that are handed in."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError

from ppkit.lab.lessons import MATERIAL
from ppkit.outputs import write_files

_PATIENCE = 300  # seconds for one cell
_LINK = re.compile(r"\]\((?!\w+:)([\w./-]+\.\w+)[)#]")


def write_course(folder: Path, student: bool = False) -> list[str]:
    """Write the notebooks, and all that their links lead to. It returns the files' names."""
    files = dict(_linked_files(student))
    if taken := [
        name for name in files if (folder / name).exists() or (folder / name).is_symlink()
    ]:
        raise ValueError(f"{folder / taken[0]} exists, so nothing was written; give a new folder")
    for name, content in files.items():
        write_files((folder / name).parent, {Path(name).name: content})
    return list(files)


def _linked_files(student: bool) -> Iterator[tuple[str, bytes]]:
    names = sorted(f"notebooks/{path.name}" for path in MATERIAL.glob("notebooks/*.ipynb"))
    for name in names:  # it grows as links are found
        home = Path(__file__).parents[2] if name.startswith("ppkit/") else MATERIAL
        content = (home / name).read_bytes()
        if student and name.endswith(".ipynb"):
            notebook = nbformat.reads(content.decode(), 4)
            notebook.cells = [cell for cell in notebook.cells if not _tagged(cell, "solution")]
            content = nbformat.writes(notebook).encode()
        yield name, content
        for link in _LINK.findall(content.decode()) if name.endswith((".md", ".ipynb")) else ():
            target = ((MATERIAL / name).parent / link).resolve().relative_to(MATERIAL).as_posix()
            if target not in names:
                names.append(target)


def verdicts(path: Path) -> list[str]:
    """Run a handed-in notebook, and then the course's own checks of that lesson."""
    try:
        notebook = nbformat.read(path, 4)
        checks = [cell for cell in _lesson_of(notebook).cells if _tagged(cell, "check")]
        notebook.cells = [cell for cell in notebook.cells if not _tagged(cell, "check")] + checks
        client = NotebookClient(notebook, kernel_name="python3", timeout=_PATIENCE)
        client.allow_errors = True
        with tempfile.TemporaryDirectory() as folder:
            client.execute(cwd=folder, stderr=subprocess.DEVNULL)
    except (ValueError, TimeoutError, DeadKernelError) as error:  # the others are still marked
        return [f"It could not be run: {str(error).splitlines()[0]}"]
    printed = (
        "".join(out.text for out in c.outputs if out.get("name") == "stdout") for c in checks
    )
    said = [text.splitlines()[-1] if text else "The check could not be run." for text in printed]
    errors = (out for cell in notebook.cells for out in cell.get("outputs", ()) if "ename" in out)
    cause = next(
        (f" The notebook's first error was {out.ename}: {out.evalue}" for out in errors), ""
    )
    return [verdict if verdict == "Right." else verdict + cause for verdict in said]


def _lesson_of(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """By its heading, since students rename their files."""
    numbers = re.findall(r"^# (\d\d)\. ", "\n".join(cell.source for cell in notebook.cells), re.M)
    for lesson in MATERIAL.glob(f"notebooks/{numbers[0]}_*.ipynb") if numbers else ():
        return nbformat.read(lesson, 4)
    raise ValueError('it has no heading of a lesson, such as "# 03. Indices"')


def _tagged(cell: nbformat.NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", ())
