"""Each notebook with its solutions filled in, and the checks that would clutter its lessons.

nbval compares the notebooks' exact outputs. Here are the ranges of those that it must mask.
"""

import re

import nbformat
import pytest
from conftest import ROOT
from nbclient import NotebookClient

from ppkit import lab

CHECKS = {
    "00": """
assert 0.84 < accuracy < 0.92
assert ppkit.projection_index(known, nonsense, "lda") > 0.5""",
    "01": "assert X.shape[1] > X.shape[0]",
    "02": """
live = shares.drop("dead")
assert np.ptp(live["mean"]) < live["std"].max() < 0.05
assert live["mean"].min() > shares["mean"]["dead"] + 0.2
assert lab.lyapunov(a=0.4) < 0.05 < min(lab.lyapunov(v, a=12.6695) for v in (400.25, 400.5))""",
    "03": 'assert 0.75 < accuracy["distance"] < accuracy["pairwise"] < 0.9',
    "04": """
ranking = race.ranking.set_index("name")["share"]
assert ranking.drop("random").min() > ranking["random"] + 0.2 and 0.8 < share <= 1
hills = make_blobs(600, 3, centers=6, random_state=3)
model = ppkit.ProjectionPursuit(1, search="pso", n_generations=60, n_particles=4)
summits = [model.set_params(random_state=s).fit(*hills).index_value_ for s in range(30)]
assert np.ptp(summits) > 0.002""",
    "05": """
assert here["printed"].between(0.1, 0.35).all() and here["repaired"].between(0.55, 0.92).all()
row = live.query("model == 'MOCPSO_2-a' and variant == 'repaired' and fold == 0")
assert np.isclose(row["macro_f1"].item(), scores["macro_f1"], atol=0.01)
assert abs(np.corrcoef(pursuit.transform(X_new).T)[0, 1]) > 0.8
for table in (here["repaired"], means(full)["repaired"]):
    assert table[["PSO_1", "PSO_2", "PSO_3"]].is_monotonic_increasing
    assert table[["MOPSO_1", "MOPSO_2-a", "MOPSO_2", "MOPSO_3"]].is_monotonic_increasing""",
    "06": """
assert held_out[0] < 0.3 and held_out[1] < 0.42 and 0.55 < held_out[3] < 0.7
assert training[2] > held_out[2] + 0.3 and training[3] < training[2] and held_out[3] > held_out[2]
assert alike > 0.99 and held_out[4] < held_out[5] < held_out[6] < held_out[7] < 0.93""",
    "07": """
means = race.runs.groupby("name")["share"].mean()
assert means["inertia=0.6, c2=1.7"] > means.max() - 0.05 > means["inertia=0.1, c2=0.2"] + 0.3
for inertia in (0.1, 1.1):
    assert playground.set(search_size=8, inertia=inertia).recording.history[-1] > 0.9""",
    "08": """
assert table["R"].idxmax() == "σ = 0.1 alone" and table["T"][:3].idxmin() == "σ = 0.5 alone"
assert model.bound_[0] < table["T"].min() and np.isclose(r2 * w2, model.bound_[0], rtol=2e-3)
assert 0.75 < uniform.score(X_new, y_new) < learnt.score(X_new, y_new) < 0.9""",
    "09": """
paper, equal, rest_f1, linear = (row["macro_f1"] for row in scores.values())
assert 0.75 < paper < rest_f1 - 0.02 < linear
gains = webkb.mean()["gmkl-fields"] - webkb.mean()
assert gains["linear-svm"] > 0.03 and abs(gains["fields-uniform"]) < 0.005""",
    "10": """
assert verdict(f1["chaos"] - f1["dead map"])[2] == "supported"
assert np.abs(verdict(f1["chaos"] - f1["ordinary"])[:2]).max() < 0.05""",
    "11": """
assert result.coverage()["accuracy"].iloc[4] > result.coverage()["accuracy"].iloc[-1] + 0.2
labels = ppkit.classify(corpus, NEW, threshold=0.5)["label"].tolist()
assert labels[0] == "charged_twice" and labels[-1] == ''""",
    "12": """
assert race.ranking["name"].iloc[-1] == "random" and race.runs["evaluations"].nunique() == 1
assert tests["p"].iloc[0] < 0.001 and drawing.startswith(b"%PDF") and control.max() < 1""",
    "13": """
single = views[["terms", "words", "characters"]]
assert why.attrs["label"] == "login" and single.idxmax(axis=1).nunique() > 1
assert (views["learnt"] > single.max(axis=1) - 0.02).all()""",
}


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda p: p.name)
def test_the_solutions_are_right_and_the_prose_is_true(path):
    notebook = nbformat.read(path, 4)
    text = "\n".join(cell.source for cell in notebook.cells)
    assert "**You will be able to**" in text and "**You need**" in text and "assert " not in text
    solutions = re.findall(r"<summary>Solution</summary>\s*```python\n(.*?)```", text, re.S)
    exercises, checks = (
        [cell for cell in notebook.cells if tag in cell.metadata.get("tags", ())]
        for tag in ("exercise", "check")
    )
    assert exercises and all(cell.outputs[-1].text == "Not done yet.\n" for cell in checks)
    for exercise, solution in zip(exercises, solutions, strict=True):
        exercise.source = solution
    notebook.cells.append(nbformat.v4.new_code_cell(CHECKS[path.name[:2]]))
    NotebookClient(notebook, store_widget_state=False).execute(cwd=path.parent)
    assert [cell.outputs[-1].text for cell in checks] == ["Right.\n"] * len(exercises)


@pytest.mark.parametrize(("answer", "expected"), [(1.1, 1), ([1, 1], 1), (["a"], ["b"]), ("a", 1)])
def test_a_wrong_answer_is_told_so(answer, expected, capsys):
    lab.check(answer, expected)
    assert capsys.readouterr().out.startswith("Not right yet")
