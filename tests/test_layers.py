import re
import subprocess
import sys

import pytest
from conftest import ROOT

CORE = {"base", "fast", "trees", "chaos", "pursuit", "mkl"}
MAY_IMPORT = {
    "corpus": set(),
    "fast": set(),
    "chaos": {"fast"},
    "pursuit": CORE - {"mkl"},
    "mkl": {"base", "fast", "trees"},
    "text": {"base", "fast", "corpus"},
    "models": CORE | {"corpus", "text", "outputs"},
    "studies": CORE | {"corpus", "text", "outputs", "models"},
    "display": CORE | {"corpus", "text", "outputs", "models", "studies"},
    "lab": CORE | {"text", "outputs", "studies", "display"},
}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_run_one_way(layer):
    files = [*ROOT.glob(f"ppkit/{layer}.py"), *ROOT.glob(f"ppkit/{layer}/*.py")]
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    source = re.sub(r'""".*?"""', "", source, flags=re.S)
    imported = set(re.findall(r"^(?:from|import) ppkit(?:\.| import )(\w+)", source, re.M))
    assert files and imported <= MAY_IMPORT[layer] | {layer}


def test_the_ridge_space_needs_none_of_numbas_internals():
    code = (
        "import sys; sys.modules['ppkit.fast.projection'] = None; import ppkit;"
        "print(ppkit.ProjectionPursuit(1, search='pso').fit([[0], [1], [5]], [0, 0, 1]).classes_)"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"[0 1]"
