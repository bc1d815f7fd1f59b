"""What earlier releases wrote. Their examples run in test_docs, their models in test_classifier."""

import shutil

import pandas as pd
import pytest
from conftest import ROOT, SUPPORT

from ppkit import lab
from ppkit.cli import main

RELEASED = ROOT / "tests/released"


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_old_scores_still_give_their_table_and_figures(version):
    scores, table = (
        pd.read_csv(RELEASED / f"results-{version}/{name}.csv") for name in ("scores", "table1")
    )
    keys = ["model", "variant"]
    both = lab.table1(scores).merge(table, on=keys)
    assert len(both) > 20
    assert both["macro_f1_x"].tolist() == pytest.approx(both["macro_f1_y"].tolist(), abs=1e-5)
    assert lab.dimension_figure(scores, "MOCPSO").axes[0].has_data()


@pytest.mark.parametrize(("version", "is_replaced"), [("0.1.0", False), ("0.2.0", True)])
def test_an_old_folder_is_replaced_only_if_it_is_known_to_be_unedited(
    version, is_replaced, tmp_path
):
    out = shutil.copytree(RELEASED / f"results-{version}", tmp_path / "results")
    before = (out / "table1.csv").read_bytes()
    quickly = ["--folds", "2", "--generations", "3", "--jobs", "1"]
    failed = main(["reproduce", "--corpus", str(SUPPORT), *quickly, "--out", str(out)])
    assert (not failed) == ((out / "table1.csv").read_bytes() != before) == is_replaced
