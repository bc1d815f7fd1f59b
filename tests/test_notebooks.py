"""Each notebook with its solutions filled in, and the checks that would clutter its lessons.

nbval compares the notebooks' exact outputs. Here are the ranges of those that it must mask.
"""

import re

import nbformat
import pandas as pd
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
assert max(lab.lyapunov(a=a) for a in (0.1, 0.3, 0.5, 1)) < 0 < lab.lyapunov(a=0.7)
assert abs(lab.lyapunov(400.35, a=0.08)) < 0.005
assert 3 < min(lab.lyapunov(v, a=12.6695) for v in (400.25, 400.5))""",
    "03": """
assert 0.75 < accuracy["distance"] < accuracy["pairwise"] < 0.9
turned = [points @ [np.cos(angle), np.sin(angle)] for angle in np.arange(0, 3, 0.1)]
lda, pda = ([ppkit.projection_index(z, kinds, name) for z in turned] for name in ("lda", "pda"))
assert np.less(pda, lda).all() and np.corrcoef(lda, pda)[0, 1] > 0.999""",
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
    assert table[["MOPSO_1", "MOPSO_2-a", "MOPSO_2", "MOPSO_3"]].is_monotonic_increasing
    assert table[["MOCPSO_1", "MOCPSO_2-a", "MOCPSO_2", "MOCPSO_3"]].is_monotonic_increasing
assert (here - means(full)).abs().max(axis=None) < 0.15
assert f1_ratio(y, y) == 1 and f1_ratio(y, np.random.default_rng(0).permutation(y)) > 0.98""",
    "06": """
assert held_out[0] < 0.3 and held_out[1] < 0.42 and 0.55 < held_out[3] < 0.7
assert training[2] > held_out[2] + 0.3 and training[3] < training[2] and held_out[3] > held_out[2]
assert alike > 0.99 and held_out[4] < held_out[5] < held_out[6] < held_out[7] < 0.93""",
    "07": """
means = race.runs.groupby("name")["share"].mean()
assert means["inertia=0.6, c2=1.7"] > means.max() - 0.05 > means["inertia=0.1, c2=0.2"] + 0.3
scenes = {}, {"search": "pso"}, {"search": "cpso", "chaos_a": 0}
usual, ordinary, dead = (playground.set(**scene).recording.history[-1] for scene in scenes)
assert abs(usual - ordinary) < 0.06 and dead < 0.7
playground.set(search="pso")
for inertia in (0.1, 1.1):
    assert playground.set(search_size=8, inertia=inertia).recording.history[-1] > 0.9""",
    "08": """
assert table["R"].idxmax() == "σ = 0.1 alone" and table["T"][:3].idxmin() == "σ = 0.5 alone"
assert model.bound_[0] < table["T"].min() and np.isclose(r2 * w2, model.bound_[0], rtol=2e-3)
assert 0.75 < uniform.score(X_new, y_new) < learnt.score(X_new, y_new) < 0.9
falls = {name: curve[4, 1] - curve[-1, 1] for name, curve in scaling.curves.items()}
assert falls["bound"] < 0.03 and min(falls["margin"], falls["uniform"]) > 0.2""",
    "09": """
paper, equal, rest_f1, linear = (row["macro_f1"] for row in scores.values())
assert 0.75 < paper < rest_f1 - 0.02 < linear
gains = webkb.mean()["gmkl-fields"] - webkb.mean()
assert gains["linear-svm"] > 0.03 and abs(gains["fields-uniform"]) < 0.005""",
    "10": """
assert verdict(f1["chaos"] - f1["dead"])[2] == "supported"
assert np.abs(verdict(f1["chaos"] - f1["ordinary"])[:2]).max() < 0.05""",
    "11": """
assert result.coverage()["accuracy"].iloc[4] > result.coverage()["accuracy"].iloc[-1] + 0.2
labels = ppkit.classify(corpus, NEW, threshold=0.5)["label"].tolist()
assert labels[0] == "charged_twice" and labels[-1] == ''""",
    "12": """
assert race.ranking["name"].iloc[-1] == "random" and race.runs["evaluations"].nunique() == 1
assert tests["p"].iloc[0] < 0.001 and control.ranking["share"].max() < 1
assert Path("paper/race.pdf").read_bytes().startswith(b"%PDF")
assert "DE, sine & " in Path("paper/race.tex").read_text()
X, y, *_ = lab.one_fold(corpus)
run = ppkit.ProjectionPursuit(search=hill_climbing, random_state=0, **problem).begin(X, y)
assert list(run)[-1].score > 0.8 * run.optimum()""",
    "13": """
single = views[["terms", "words", "characters"]]
assert why.attrs["label"] == "login" and single.idxmax(axis=1).nunique() > 1
assert (views["learnt"] > single.max(axis=1) - 0.02).all()
assert len(ppkit.evaluate(corpus, single_views() | {"all": "gmkl-views"}).ranking) >= 4
for sentence in ("我的密码不对，登录不了", "<img src=x> & my Card, my card " * 8, ""):
    page, rival = highlight(sentence).data, model.explain(sentence).attrs["rival"]
    assert re.sub("<.*?>", "", page).startswith(escape(sentence)) and f">{rival}<" in page
assert "115, 0.7)'>pasword<" in highlight("I forgot my pasword").data
assert re.search("115, 0.[1-7]+.'>密", highlight("我的密码不对").data)""",
    "14": """
known, new = walk.scores.T
assert known[-1] > known[0] + 0.1 and new.max() > max(new[0], new[-1]) + 0.01
assert list(race.ranking["name"]) == ["dmopso", "decomposition", "the paper's MOPSO", "random"]""",
    "15": """
assert abs(accuracy["pursuit"] - accuracy["LDA"]) < 0.012 < accuracy["LDA"] - accuracy["PCA"]
assert found["holes"] > 0.95 and found["PCA"] < 0.3""",
}

# Likely mistakes, each as a change to the solution's text.
MISTAKES = {
    "00": [("np.mean", "np.sum"), ("==", "!="), ("np.mean", "100 * np.mean")],
    "01": [(" + 0.01", ""), ("(counts > 0)", "counts"), ("axis=1", "axis=0")],
    "02": [("numbers = []", "numbers = [x]"), ("(n)", "(n - 1)"), ("return numbers", "return x")],
    "03": [
        ("1 - within", "within"),
        ("z - z.mean()", "z - np.mean([group.mean() for group in groups])"),
        ("((group - group.mean()) ** 2).sum()", "group.var() * len(z) / len(groups)"),
    ],
    "04": [("argmax", "argmin"), (" / ", " - "), (" / objectives[:, 1]", "")],
    "05": [
        (" / np.mean(truth == predicted)", ""),
        ("macro / np.mean(truth == predicted)", "np.mean(truth == predicted) / macro"),
        ("np.unique(truth)", "truth"),
    ],
    "06": [(" / np.linalg.norm(a)", ""), ("np.linalg.norm(a)", "(a @ a)"), ('"f2"', '"f1"')],
    "07": [("(axis=0)", "()"), ("positions.mean(", "np.median(positions, "), ("=1", "=0")],
    "08": [("np.sqrt", ""), ("K[j, j]", "K[i, i]"), ("2 * K[i, j]", "K[i, j]")],
    "09": [("axis=1", "axis=0"), ("margins.", "abs(margins)."), ("margins.", "(margins > 0).")],
    "10": [("ddof=1", "ddof=0"), ("1 / len(d)", "1 / k"), ("len(d) - 1", "k - 1")],
    "11": [
        (">=", ">"),
        (">=", "<"),
        ('np.mean(sure["label"]', '1 / len(predictions) * sum(sure["label"]'),
    ],
    "12": [("swarm.space.confine", ""), ("best + ", "x + "), (" - 0.5", "")],
    "13": [
        ("[view]", '["terms"]'),
        ("views=[view]", ""),
        ("TextClassifier", "ViewVectorizer"),
    ],
    "14": [(" / np.ptp(objectives, axis=0)", ""), (" - (1", " + (1"), ("argmax", "argmin")],
    "15": [(" - z.mean()", ""), ("z.std()", "z.std(ddof=1)"), ("** 4)", "** 4) - 3")],
}


def wrong_answers(lesson, solution):
    """The likely mistakes, then an answer that raises and two of the wrong type."""
    heading = solution.partition("\n")[0]
    likely = [solution.replace(old, new) for old, new in MISTAKES[lesson] if old in solution]
    assert len(likely) >= 3
    return likely + [f"{heading}\n    return {value}" for value in ("1 / 0", "'text'", "{1: 2}")]


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda p: p.name)
def test_the_solutions_are_right_and_the_prose_is_true(path, tmp_path):
    notebook = nbformat.read(path, 4)
    text = "\n".join(cell.source for cell in notebook.cells)
    assert "**You will be able to**" in text and "**You need**" in text and "assert " not in text
    assert "## Exercise" in text
    solutions = re.findall(r"<summary>Solution</summary>\s*```python\n(.*?)```", text, re.S)
    exercises, checks = (
        [cell for cell in notebook.cells if tag in cell.metadata.get("tags", ())]
        for tag in ("exercise", "check")
    )
    assert exercises and all(cell.outputs[-1].text == "Not done yet.\n" for cell in checks)
    for cell in notebook.cells:
        cell.source = cell.source.replace("FOLDER = None", 'FOLDER = "paper"')
    notebook.cells.append(nbformat.v4.new_code_cell(CHECKS[path.name[:2]]))
    right, wrong = list(checks), []
    for exercise, solution, check in zip(exercises, solutions, checks, strict=True):
        exercise.source = solution
        # Marking runs each check at the notebook's end, as these do.
        answers = [solution, *wrong_answers(path.name[:2], solution)]
        cells = [nbformat.v4.new_code_cell(f"{answer}\n{check.source}") for answer in answers]
        notebook.cells += cells
        right, wrong = right + cells[:1], wrong + cells[1:]
    NotebookClient(notebook, store_widget_state=False).execute(cwd=tmp_path)
    assert [cell.outputs[-1].text for cell in right] == ["Right.\n"] * len(right)
    for cell in wrong:
        said = "".join(output.text for output in cell.outputs if output.name == "stdout")
        assert said.splitlines()[-1].startswith("Not right yet"), cell.source


@pytest.mark.parametrize("route", ["Three labs", "A researcher"])
def test_a_route_takes_what_a_notebook_needs_before_it(route):
    texts = {
        path.name[:2]: "\n".join(cell.source for cell in nbformat.read(path, 4).cells)
        for path in ROOT.glob("notebooks/*.ipynb")
    }
    stops = re.findall(r"\b[01]\d\b", re.search(rf"\| {route} \|.*", texts["00"])[0])
    for place, stop in enumerate(stops):
        needs = re.search(r"\*\*You need\*\*.*?\.(\s|$)", texts[stop])[0]
        assert set(re.findall(r"\b[01]\d\b", needs)) <= set(stops[:place]), stop


@pytest.mark.parametrize(("answer", "expected"), [(1.1, 1), ([1, 1], 1), (["a"], ["b"]), ("a", 1)])
def test_a_wrong_answer_is_told_so(answer, expected, capsys):
    lab.check(answer, expected)
    assert capsys.readouterr().out.startswith("Not right yet")


def test_an_error_in_an_answer_is_a_verdict_of_one_line(capsys):
    def answer():
        raise ValueError("no\nRight.")

    lab.check(answer, 1)
    assert capsys.readouterr().out == "Not right yet: ValueError: no Right.\n"


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("ω ± λ, Δ", r"$\omega$ $\pm$ $\lambda$, $\Delta$"),
        ("c₁ R² x⁻", r"c\textsubscript{1} R\textsuperscript{2} x\textsuperscript{-}"),
        ("p < 5% café", r"p $<$ 5\% café"),
        ("*a", "{}*a"),
        ("体育", r"\ifdefined\Umathchar 体育\else(U+4F53 U+80B2)\fi{}"),
    ],
)
def test_latex_holds_only_what_pdflatex_can_set(text, written):
    assert f"\n{written} \\\\\n" in lab.latex(pd.DataFrame({"name": [text]}))
