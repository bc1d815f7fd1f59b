import threading
from datetime import UTC, datetime

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from conftest import PAGES, ROOT
from sklearn.datasets import make_blobs

import ppkit
from ppkit.display import figures, plots, widgets
from ppkit.display.explorer import DocumentMap, Uploads
from ppkit.display.panel import Panel, slider
from ppkit.display.playground import Playground
from ppkit.display.style import png
from ppkit.studies.kernels import describe_svms


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_a_map_draws_each_class_and_its_names_literally(rng):
    points, labels = rng.normal(size=(6, 2)), np.array([r"$\bad{$", "_hidden"] * 3)
    ax = plots.plot_map(points, labels, [(["low"], ["high"]), ([], [])])
    assert [line.get_xydata().tolist() for line in ax.lines] == [
        points[::2].tolist(),
        points[1::2].tolist(),
    ]
    assert legend(ax) == [r"\$\bad{\$", "_hidden"]
    assert ax.get_xlabel().index("low") < ax.get_xlabel().index("high")
    assert png(ax.figure)  # as mathematics, the first name would not parse


def test_without_a_font_the_classes_are_numbered_and_the_key_given():
    with mpl.rc_context({"font.family": ["DejaVu Sans"]}), pytest.warns(match="1 = 体育, 2 = 游戏"):
        ax = plots.plot_map(np.eye(2), ["体育", "游戏"], [(["球"], ["ball"])])
    assert legend(ax) == ["class 1", "class 2"] and "球" not in ax.get_xlabel()


def test_figure_3_draws_the_means_and_spreads_of_the_folds():
    scores = pd.read_csv(ROOT / "data/results/table1/scores.csv")
    ratio, f1 = figures.dimension_figure(scores, "MOCPSO").axes
    folds = scores.query("model == 'MOCPSO_2-a' and variant == 'repaired'")
    points, _, (bars,) = next(c for c in f1.containers if c.get_label() == "repaired, macro")
    assert f1.get_xticklabels()[3].get_text() == "2-a"
    assert points.get_ydata()[3] == pytest.approx(folds["macro_f1"].mean())
    assert np.ptp(bars.get_segments()[3][:, 1]) == pytest.approx(2 * folds["macro_f1"].std())
    assert ratio.containers[1][0].get_ydata()[3] == pytest.approx(
        np.mean(folds["macro_f1"] / folds["micro_f1"])
    )


def test_kernel_and_confusion_plots_draw_their_data():
    X, y = make_blobs(60, centers=3, random_state=0)
    model = ppkit.GMKLClassifier(multiclass="tree").fit(X, y.astype(str))
    svms = pd.DataFrame(describe_svms(model, y.astype(str)))
    assert np.array_equal(figures.plot_weights(svms).images[0].get_array(), model.weights_)
    assert np.array_equal(figures.plot_descent(svms).lines[1].get_ydata(), model.history_[1])
    texts = sorted(text.get_text() for text in figures.plot_tree(svms).texts)
    assert texts == ["0", "1", "2", "SVM 1\nn = 60", "SVM 2\nn = 40"]
    ax = plots.plot_confusion(pd.DataFrame([[3, 1], [0, 2]], ["a", "b"], ["a", "b"]))
    assert ax.images[0].get_array().tolist() == [[0.75, 0.25], [0, 1]]


def test_a_slow_run_shows_progress_and_gives_way_to_the_next_change():
    drawn, shown = [], threading.Event()

    class Slow(Panel):
        def work(self, n):
            while n == 1 and not threading.Event().wait(0.01):
                yield 0.5

        def draw(self, n):
            drawn.append(n)
            return "done"

    panel = Slow({"n": slider("n", 0, 0, 2)})
    panel.progress.observe(lambda _: shown.set(), "value")
    panel.controls["n"].value = 1
    assert shown.wait(20)
    panel.set(n=2)
    assert set(drawn) == {2} and panel.progress.layout.visibility == "hidden"


@pytest.fixture(scope="module")
def built():
    return Playground()


@pytest.fixture
def playground(built):
    built.buttons["Reset"].click()
    return built.set()


@pytest.mark.parametrize(
    "settings", [{}, {"search": "sa", "index": "pairwise"}, {"space": "box", "from_archive": True}]
)
def test_the_copied_call_repeats_the_run(settings, playground, capsys):
    exec(playground.set(**settings).call(), {})
    assert f"'macro_f1': {playground.recording.macro_f1}," in capsys.readouterr().out


def test_scrubbing_pinning_and_the_papers_settings(playground):
    first, lines = playground.recording, len(playground.axes[0].lines)
    assert playground.set(shown=7).recording is first
    assert list(playground.axes[1].lines[0].get_ydata()) == first.history[:7]
    playground.buttons["Pin"].click()
    assert "Pinned (inertia=0.6)" in playground.set(inertia=0.3).status.value
    assert list(playground.axes[1].lines[0].get_ydata()) == first.history
    playground.buttons["Pin"].click()
    playground.buttons["Paper's settings"].click()
    paper = {"space": "box", "from_archive": True, "inertia": 0.6, "n_generations": 500}
    assert paper.items() <= playground.set().recording.settings.items()
    assert len(playground.axes[0].lines) == lines


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"chaos_a": 0.1}, "not chaotic"),
        ({"inertia": 1.1}, "scatters"),
        ({"c2": 0}, "no leader"),
        ({"search": "pso", "from_archive": True}, "cannot run: from_archive needs"),
    ],
)
def test_settings_that_break_are_explained(settings, message, playground):
    assert message not in playground.status.value
    assert message in playground.set(**settings).status.value


def test_the_small_widgets_draw_what_their_controls_say():
    assert "not chaotic" in widgets.Attractor().set(a=0.1).status.value
    X, y = make_blobs(100, 3, centers=5, random_state=0)
    value = ppkit.projection_index(X[:, 1], y)
    assert f"distance = {value:.3f}" in widgets.Direction(X[:, :2], y).set(angle=90).status.value
    assert len(widgets.Landscape(X, y).set(n_particles=9).axes[0].lines[0].get_xdata()) == 9
    ball = widgets.KernelWeights().set(w0=0.9).axes[1]
    circle, points = ball.patches[0], np.vstack([line.get_xydata() for line in ball.lines])
    assert np.linalg.norm(points - circle.center, axis=1).max() <= circle.radius
    assert np.abs(points[:, 0]).min() == pytest.approx(ball.patches[1].get_width() / 2, rel=1e-2)


def test_documents_stay_text_in_the_map_and_the_upload_form():
    pages, markup = ppkit.load_corpus(PAGES), '<img src=x onerror="alert(1)">'
    frame = pd.DataFrame(
        {"id": markup, "text": [markup + t for t in pages.texts], "label": pages.labels}
    )
    corpus = ppkit.load_corpus(frame.replace("sport", markup))
    form = Uploads()

    def upload(control, content):
        file = {"name": "a.csv", "type": "", "size": 0, "last_modified": datetime.now(UTC)}
        control.value = [file | {"content": memoryview(content)}]

    upload(form.labelled, b"\xff")
    assert "a.csv is not UTF-8" in form.report.value
    upload(form.labelled, frame.replace("sport", markup).to_csv().encode())
    upload(form.new, b"text\nthe coach and players of the cup match\n")
    picture = DocumentMap(corpus, ppkit.evaluate(corpus, "linear-svm")).html
    assert picture.count('type="radio"') == 6
    for page in (picture, form.report.value, form.labels.value):
        assert "<img src=x" not in page and "&lt;img src=x" in page
