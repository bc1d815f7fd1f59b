"""Each part imports only from those before it, and the kit stays small."""

import ast
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

PACKAGE = ROOT / "ppkit"
KIT = ["chaos", "indices", "swarms", "gmkl"]
ORDER = [
    *("on_demand", "fast", *KIT, "base", "trees", "outputs", "pursuit", "mkl", "text", "corpus"),
    *("experiments", "lab", "commands", "app", "cli", "__main__"),
]


def imports(source):
    """Every module that is imported anywhere, also inside a function."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imported_by(part):
    files = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    return {name for file in files for name in imports(file.read_text(encoding="utf-8"))}


def python(code, **options):
    return subprocess.check_output([sys.executable, "-c", code], text=True, **options).strip()


def test_an_indented_import_is_seen():
    assert list(imports("def f():\n    from ppkit import lab")) == ["ppkit.lab"]


def test_every_part_has_its_place():
    assert {path.stem for path in PACKAGE.iterdir()} - {"__init__", "__pycache__"} == set(ORDER)


@pytest.mark.parametrize("part", ORDER)
def test_imports_run_one_way(part):
    ours = {name.split(".")[1] for name in imported_by(part) if name.startswith("ppkit.")}
    assert ours <= {"__version__", *ORDER[: ORDER.index(part) + 1]}


def test_the_kit_is_short_and_needs_only_numpy_and_scipy():
    lines = [(PACKAGE / f"{part}.py").read_text(encoding="utf-8").count("\n") for part in KIT]
    libraries = {name.split(".")[0] for part in KIT for name in imported_by(part)}
    assert sum(lines) <= 700
    assert libraries - sys.stdlib_module_names == {"numpy", "scipy", "ppkit"}
    code = "import sys, ppkit.swarms, ppkit.gmkl; print({'sklearn', 'pandas'} & set(sys.modules))"
    assert python(code) == "set()"


def test_lab_loads_its_names_on_demand():
    code = "import sys, ppkit; ppkit.lab.check; print(*sys.modules)"
    assert not {"numba", "bokeh", "ipywidgets", "ppkit.app"} & set(python(code).split())


def test_the_papers_need_no_application(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "ppkit", ignore=shutil.ignore_patterns("app"))
    code = """
import ppkit, ppkit.cli
for package in (ppkit, ppkit.lab):
    for name in package.__all__:
        try:
            getattr(package, name)
        except ModuleNotFoundError:
            print(name)
assert not ppkit.cli.main("reproduce --study kernels --folds 1 --train-size 99 --jobs 1".split())
"""
    lost = python(code, cwd=tmp_path).partition("comp:")[0].split()
    of_lab = ["Explorer", "Uploads"]
    assert lost == [
        "ViewVectorizer",
        "TextClassifier",
        "load_model",
        "evaluate",
        "classify",
        *of_lab,
    ]


def test_the_ridge_space_needs_none_of_numbas_internals():
    code = (
        "import sys; sys.modules['ppkit.fast.projection'] = None; import ppkit;"
        "print(ppkit.ProjectionPursuit(1, search='pso').fit([[0], [1], [5]], [0, 0, 1]).classes_)"
    )
    assert python(code) == "[0 1]"
