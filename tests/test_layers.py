import re

import pytest
from conftest import ROOT

BELOW_STUDIES = {"compiled", "chaos", "outputs", "corpus", "text", "pursuit", "mkl"}
MAY_IMPORT = {
    "corpus": set(),
    "text": set(),
    "chaos": {"compiled"},
    "pursuit": {"compiled", "chaos"},
    "mkl": {"compiled"},
    "studies": BELOW_STUDIES,
    "display": BELOW_STUDIES | {"studies"},
}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_run_one_way(layer):
    files = [*ROOT.glob(f"ppkit/{layer}.py"), *ROOT.glob(f"ppkit/{layer}/*.py")]
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    imported = set(re.findall(r"(?:from|import) ppkit(?:\.| import )(\w+)", source))
    assert files and imported <= MAY_IMPORT[layer] | {layer}
