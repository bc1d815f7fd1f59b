import io
import json
import os
import threading
import time
from types import SimpleNamespace

import joblib
import matplotlib as mpl
import nbclient
import nbformat
import numpy as np
import pandas as pd
import psutil
import pytest
from conftest import ROOT, SUPPORT
from matplotlib.font_manager import findfont
from PIL import Image
from sklearn.datasets import make_blobs, make_moons

import ppkit
from ppkit import lab
from ppkit.app.explorer import report
from ppkit.app.file_box import FileBox
from ppkit.app.form import Form, labelling_method
from ppkit.app.job import Job
from ppkit.experiments.kernels import describe_svms
from ppkit.lab import figures, plots, style, widgets
from ppkit.lab.panel import Ladder, Sketch, slider
from ppkit.lab.player import Film, Layer, Player, Plot
from ppkit.lab.playground import Playground
from ppkit.lab.recording import SCENES
from ppkit.lab.style import png
from ppkit.outputs import csv_bytes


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
    assert [(t.get_position()[0], "high" in t.get_text()) for t in ax.texts[:2]] == [
        (0, False),
        (1, True),
    ]
    assert png(ax.figure)  # as mathematics, the first name would not parse


def test_without_a_font_the_classes_are_numbered_and_the_key_given(monkeypatch):
    monkeypatch.setattr(style, "_installed", lambda: {"DejaVu Sans": findfont("DejaVu Sans")})
    with mpl.rc_context({"font.family": ["DejaVu Sans"]}), pytest.warns(match="1 = 体育, 2 = 游戏"):
        ax = plots.plot_map(np.eye(2), ["体育", "游戏"], [(["球"], ["ball"])])
    assert legend(ax) == ["class 1", "class 2"] and "球" not in ax.texts[0].get_text()


@pytest.mark.filterwarnings("error")  # such as that of a missing glyph
def test_any_installed_font_draws_chinese():
    with mpl.rc_context({"font.family": ["DejaVu Sans"]}):
        if not (style.can_draw("体") or os.environ.get("CI")):
            pytest.skip("no CJK font is installed")
        ax = plots.plot_map(np.eye(2), ["体育", "游戏"], [(["球"], ["ball"])])
        assert legend(ax) == ["体育", "游戏"] and png(ax.figure) and style.pdf(ax.figure)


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
    svms = describe_svms(model, y.astype(str))
    assert np.array_equal(
        lab.plot_weights(svms, of="weights").images[0].get_array().T, model.weights_
    )
    assert np.array_equal(lab.plot_weights(svms).images[0].get_array().T, model.shares_)
    assert np.array_equal(lab.plot_descent(svms).lines[1].get_ydata(), model.history_[1])
    texts = sorted(text.get_text() for text in lab.plot_tree(svms).texts)
    assert texts == ["0", "1", "2", "SVM 1\nn = 60", "SVM 2\nn = 40"]
    ax = plots.plot_confusion(pd.DataFrame([[3, 1], [0, 2]], ["a", "b"], ["a", "b"]))
    assert ax.images[0].get_array().tolist() == [[0.75, 0.25], [0, 1]]


def test_a_slow_run_shows_progress_and_gives_way_to_the_next_change():
    drawn, shown = [], threading.Event()

    class Slow(Sketch):
        def work(self, n):
            while n == 1 and not threading.Event().wait(0.01):
                yield 0.5

        def draw(self, n):
            drawn.append(n)
            return "done"

    panel = Slow({"n": slider("n", 0, 0, 2)}, (4, 3), 1)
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
    "settings", [{}, {"search": "sa", "index": "pairwise", "shown": 30}, SCENES["As printed"][0]]
)
def test_the_copied_call_repeats_the_generation_shown(settings, playground):
    exec(playground.set(**settings).call(), {"print": (printed := []).append})
    shown = playground.recording.macro_f1(playground.screen.shown)
    assert printed[0]["macro_f1"] == pytest.approx(shown, abs=0.006)


@pytest.mark.parametrize("search", ["pso", "cpso"])
def test_the_swarm_earns_its_score_and_each_fault_costs_it(search, playground):
    def shares(**settings):
        playground.buttons["Reset"].click()
        runs = (playground.set(search=search, random_state=s, **settings) for s in range(5))
        return np.mean([run.recording.history[[0, -1]] for run in runs], axis=0)

    first, last = shares()
    assert first < 0.4 and last > 0.85
    faults = [{"inertia": 0.1}, {"inertia": 1.1}, {"c2": 0.2}, {"n_particles": 4}]
    for fault in faults + ([{"chaos_a": 0}] if search == "cpso" else []):
        assert shares(**fault)[1] < last - 0.2, fault


def test_each_scene_shows_what_it_says(playground):
    usual, runs = playground.recording, {}
    for name, (_, watch) in SCENES.items():
        playground.buttons[name].click()
        assert watch in playground.set().film.note
        runs[name] = playground.recording
    assert not usual.hints
    assert (
        runs["Too little inertia"].spreads[60] < 1
        and "collapses" in runs["Too little inertia"].hints[0]
    )
    assert min(runs["Too much"].spreads) > 25 and "scattered" in runs["Too much"].hints[0]
    assert runs["No memory"].spreads[60] < usual.spreads[60] / 2
    assert np.ptp(runs["No leader"].shadows, axis=0).max() < 1e-6
    assert runs["No leader"].hints == [
        "No particle ever moves.",
        "No generation betters the first.",
    ]
    assert runs["Chaos off"].history[-1] == pytest.approx(usual.history[-1], abs=0.06)
    assert "chaos" not in runs["Chaos off"].settings
    dead = runs["Dead numbers"]
    assert dead.history[-1] < 0.7 and "stand still" in dead.hints[-1]
    printed = runs["As printed"]
    assert (
        np.diff(np.array(printed.shadows)[:, :, 0], axis=0).min() > -1e-4
        and printed.macro_f1(500) < 0.3
    )
    playground.buttons["Reset"].click()
    assert "No particle" not in playground.set(search="mcpso", c2=0).film.note


def test_a_pin_keeps_its_whole_run_and_shares_only_a_like_axis(playground):
    first = playground.set(shown=7).recording
    playground.buttons["Pin"].click()
    assert f"Pinned (this run): {first.macro_f1(200):.3f}" in playground.set().status.value
    assert playground.screen.shown == 7
    changed = playground.set(inertia=0.3, random_state=1, n_particles=20)
    assert "Pinned (particles: 21, inertia: 0.6, seed: 0)" in changed.status.value
    assert [value for _, value in playground.film.plots[2].layers[0].xy] == list(first.history)
    assert "not drawn" in playground.set(index="lda").status.value
    assert [layer.kind for layer in playground.film.plots[2].layers] == ["curve", "dashes"]
    playground.buttons["Pin"].click()


def test_a_pin_waits_for_the_run_and_a_new_run_is_shown_at_its_end(playground):
    playground.set(shown=7).assign(n_generations=300)
    playground.buttons["Pin"].click()
    playground.later(lambda: None).result()
    assert len(playground.pinned.generations) == playground.screen.shown == 300
    playground.buttons["Pin"].click()


def test_each_frame_shows_its_own_generations_map(playground):
    maps = playground.film.plots[1].layers[0].xy
    for shown in (1, 30, 200):
        assert np.allclose(abs(maps[shown - 1]), abs(playground.recording.points(shown)[1]))
    assert np.einsum("fpa,pa->fa", maps, maps[-1]).min() > 0  # no axis is mirrored on the way


def test_the_saved_page_holds_every_scene_and_no_document(support, tmp_path):
    playground = Playground(support)
    playground.set(inertia=0.5).save(tmp_path / "swarm.html")
    page = (tmp_path / "swarm.html").read_text("utf-8")
    assert all(f'["{name}", ' in page for name in SCENES)
    assert playground.controls["inertia"].value == 0.5
    state = json.dumps(playground.screen.get_state(), ensure_ascii=False)
    assert not [text for text in support.texts if text in page or text in state]
    figure = playground.film.figure(200)
    figure.draw_without_rendering()
    (key,) = figure.legends
    assert [text.get_text() for text in key.get_texts()] == sorted(set(support.labels))
    assert 0 < key.get_window_extent().x0 < key.get_window_extent().x1 < figure.bbox.width


class Steps(Player):
    def make_film(self):
        moving = np.array([[(1, 0), (0, 1)], [(2, 0), (0, 2)], [(3, 0), (0, 3)]])
        layers = [
            Layer("points", moving, labels=["b", r"$\bad{$"]),
            Layer("curve", [(1, 1), (2, 4), (3, 9)]),
            Layer("arrows", moving, labels=["east", "north"]),
        ]
        return Film([Plot("Steps", layers)], ["one", "two", r"$\bad{$"], seconds=1)


def test_a_film_gives_its_frames_as_a_still_and_as_a_gif(tmp_path):
    player = Steps().set(shown=2)
    figure = player.film.figure(player.screen.shown)
    first, second, _, curve = (line.get_xydata().tolist() for line in figure.axes[0].lines[:4])
    assert (first, second, curve) == ([[0, 2]], [[2, 0]], [[1, 1], [2, 4]])
    names = {text.get_text(): text.get_position() for text in figure.axes[0].texts}
    assert (names["east"], names["north"]) == ((2, 0), (0, 2))
    assert figure.get_suptitle() == "two" and player.still() == png(figure, 96)
    player.save(tmp_path / "steps.gif")
    with Image.open(tmp_path / "steps.gif") as gif:
        assert gif.n_frames == 3
    with pytest.raises(ValueError, match="must end in .html, .gif or .png"):
        player.save(tmp_path / "steps.mp4")


def test_a_ladder_takes_a_typed_value_between_its_rungs():
    ladder = Ladder("a", 2.0, [0, 1, 5])
    steps, box = ladder.children
    box.value = 0.8
    assert (ladder.value, steps.value) == (0.8, 1)
    steps.value = 3
    assert ladder.value == box.value == 5


def test_idle_controls_are_off_and_a_failure_offers_no_call(playground):
    def off():
        return {name for name, control in playground.controls.items() if control.disabled}

    playground.buttons["As printed"].click()
    assert len(playground.set().film.plots) == 4 and off() == {"search_size"}
    assert (
        not playground.set(search="ga", n_generations=10).error and len(playground.film.plots) == 3
    )
    assert {"inertia", "chaos_a", "from_archive"} < off()
    status = playground.set(search="exact").status.value
    assert "cannot run" in status and "Python call" not in status
    with pytest.raises(RuntimeError, match="cannot run"):
        playground._ipython_display_()  # so that a notebook's test fails too


@pytest.mark.parametrize(
    ("v", "a", "verdict"),
    [(400, 12.6695, ": chaotic"), (400, 0.1, "stand still"), (400.35, 0.08, "keep changing")],
)
def test_the_attractors_caption_is_true(v, a, verdict):
    assert verdict in widgets.Attractor().set(v=v, a=a).status.value
    distinct = len(set(ppkit.zaslavskii(5000, v=v, a=a)[0][-1000:].round(9)))
    assert (distinct == 1) == (verdict == "stand still") and (distinct == 1 or distinct > 900)


def test_the_attractors_caption_calls_just_a_positive_exponent_chaotic():
    captions = [
        widgets.describe_chaos(400, a, r) for a in np.arange(0, 3, 0.05) for r in (1, 2, 3, 4, 5)
    ]
    transients = [caption for caption in captions if "exponent" not in caption]
    assert transients and all("not chaotic in the end" in caption for caption in transients)
    for caption in set(captions) - set(transients):
        exponent, verdict = caption.removeprefix("Lyapunov exponent ").split(": ")
        assert (float(exponent) > 0) == (verdict == "chaotic.")


def test_the_small_widgets_draw_what_their_controls_say():
    X, y = make_blobs(100, 3, centers=5, random_state=0)
    value = ppkit.projection_index(X[:, 1], y)
    direction = widgets.Direction(X[:, :2], y).set(angle=90)
    assert f"D = {value:.3f}" in direction.status.value and legend(direction.axes[2])[0] == "D"
    assert len(widgets.Landscape(X, y).set(n_particles=9).axes[0].lines[0].get_xdata()) == 9
    ball = widgets.KernelWeights(*make_moons(60, noise=0.15, random_state=0)).set(w0=0.9).axes[1]
    circle, points = ball.patches[0], np.vstack([line.get_xydata() for line in ball.lines])
    assert np.linalg.norm(points - circle.center, axis=1).max() <= circle.radius
    assert np.abs(points[:, 0]).min() == pytest.approx(ball.patches[1].get_width() / 2, rel=1e-2)


def test_a_large_corpus_is_sampled_and_keeps_its_mistakes(support, monkeypatch):
    monkeypatch.setattr("ppkit.app.atlas.MOST_DOCUMENTS", 170)
    result = ppkit.evaluate(support, "gmkl-views", folds=3)
    assert len(result.atlas.shown) == 170 and set(result.mistakes()["row"]) < set(
        result.atlas.shown
    )
    assert "A sample is here: 170 of the 240" in report(result)


def upload(box, content, name="a.csv"):
    box.receive({"name": name, "size": len(content), "offset": 0}, content)


def test_the_form_offers_only_a_model_that_gives_its_labels(tmp_path):
    form, path = Form(), tmp_path / "model.ppkit"
    form.method.value = "gmkl-views"
    upload(form.labelled, SUPPORT.read_bytes())
    assert "420 documents" in form.labelled.message  # at once
    form.stop()
    upload(form.new, "甲,乙\n我忘记密码了啊,请帮我取消订单吧\n".encode("gbk"))
    assert "with the encoding box" in form.new.message
    form.new.choose(encoding="gbk", text=["乙"])
    assert "<td>cancel</td>" in form.wait().labels.markup and "as private as" in form.labels.markup
    path.write_bytes(form.labels.downloads["model.ppkit"])
    assert form.labels.downloads["labels.csv"] == csv_bytes(ppkit.classify(path, form.new.corpus))

    form.method.value = "linear-svm"
    mail = b"From ann Mon Jan  5 10:00:00 2026\nFrom: ann\nSubject: Help\n\n"
    upload(form.new, mail + b"Please cancel my order\n", "new.mbox")
    assert list(form.wait().labels.downloads) == ["labels.csv"]
    labels = pd.read_csv(io.BytesIO(form.labels.downloads["labels.csv"]))
    assert labels[["label", "method", "text"]].values.tolist() == [
        ["cancel", "linear-svm", "Help\nPlease cancel my order"]
    ]

    form.labelled.receive({"name": "big.csv", "size": 10**10, "offset": 0}, b"x")
    assert "too large" in form.labelled.message and not form.wait().labels.downloads


def test_the_model_is_trained_on_the_fields_that_the_new_documents_have():
    frame = pd.read_csv(SUPPORT).assign(title="Hello")
    form = Form()
    upload(form.labelled, frame.to_csv(index=False).encode())
    form.labelled.choose(text=["title", "text"])
    form.stop()
    upload(form.new, b"question\nPlease cancel my order\nI forgot my password\n")
    assert list(form.wait().labels.downloads) == ["model.ppkit", "labels.csv"]
    labels = pd.read_csv(io.BytesIO(form.labels.downloads["labels.csv"]))
    assert labels["label"].tolist() == ["cancel", "login"]


@pytest.mark.parametrize(("low", "method"), [(0.01, "gmkl"), (-0.01, "gmkl-views")])
def test_only_a_clear_lead_takes_the_place_of_probabilities(low, method):
    ranking = pd.DataFrame({"method": ["gmkl", "gmkl-views"]})
    result = SimpleNamespace(best="gmkl", ranking=ranking, lead=lambda: {"low": low})
    assert labelling_method(result) == method


def test_stop_ends_the_process_and_its_workers():
    started = threading.Event()
    job = Job(started.set, lambda: None)
    job.start(two_endless_workers)
    assert started.wait(60)
    family = [parent := psutil.Process(job.process.pid), *parent.children(recursive=True)]
    assert len(family) >= 3 and job.progress.value == 0.5  # it does not run backward
    began = time.monotonic()
    job.end("Stopped.")
    while any(map(is_at_work, family)) and time.monotonic() < began + 2:
        time.sleep(0.01)
    assert time.monotonic() < began + 2 and job.again.layout.display is None


def is_at_work(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def two_endless_workers(tell):
    tell(("progress", 0.5, ""))
    tell(("progress", 0.2, ""))
    sleeps = [joblib.delayed(time.sleep)(seconds) for seconds in (0, 600, 600)]
    for _ in joblib.Parallel(2, batch_size=1, return_as="generator")(sleeps):
        tell(("result",))


def test_a_file_box_offers_columns_after_a_refusal_and_says_where_it_looked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    box = FileBox("Labelled documents", True, lambda: None)
    upload(box, b"text,label\nWhere is my parcel?,late\nIt has not come,late\n")
    assert "one class" in box.message and box.columns == ["text", "label"]
    upload(box, b"Not here yet,late\nNot here yet,late\nI was billed twice,money\n")
    assert "the header box" in box.message and box.columns == ["Not here yet", "late"]
    box.choose(header="no")
    assert box.columns == ["column 1", "column 2"]
    box.choose(text=["column 1"], label="column 2")
    assert box.corpus.labels.tolist() == ["late", "late", "money"]
    box.choose(path=f' "{SUPPORT}" ')
    assert len(box.corpus) == 420
    box.choose(path="mine.csv")
    assert box.failed and f"Looked for {tmp_path.resolve() / 'mine.csv'}" in box.message


def test_a_mistake_is_explained_against_its_true_class(support):
    answers = ppkit.evaluate(support, "gmkl-views", folds=3).atlas.answers
    wrong = answers["label"] != support.labels
    assert (answers["rival"] == np.where(wrong, support.labels, answers["runner_up"])).all()
    assert (answers["rival"] != answers["runner_up"]).any()


def test_an_executed_notebook_keeps_no_text_in_its_metadata():
    code = f"""
import ppkit
from ppkit import lab
corpus = ppkit.load_corpus({str(SUPPORT)!r})
display(lab.Explorer(ppkit.evaluate(corpus, "gmkl-views", folds=2)), form := lab.Uploads())
form.labelled.choose(path={str(SUPPORT)!r})
form.stop()
form.new.choose(path={str(SUPPORT)!r})
assert form.wait().labels.downloads
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    saved = json.dumps(nbclient.execute(notebook).metadata["widgets"], ensure_ascii=False)
    assert len(saved) < 100_000 and '"buffers"' not in saved
    assert not [text for text in pd.read_csv(SUPPORT)["text"] if text in saved]


def test_a_panel_leaves_the_users_style():
    with mpl.rc_context({"font.size": 14, "axes.spines.top": True}):
        before = dict(mpl.rcParams)
        lab.Attractor().set()
        assert dict(mpl.rcParams) == before
