"""The command line, the notebooks and the widgets, as a user meets them."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import ppkit
from benchmarks.inputs import generated
from benchmarks.measure import call, command
from ppkit.app.explorer import report

ROOT = Path(__file__).parents[1]
PPKIT = Path(sys.executable).with_name("ppkit")
_PAINTED = """async (action) => {
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const painted = () => frame().then(frame);
    let began = performance.now();
    await eval(`(async () => { ${action} })()`);
    await painted();
    return (performance.now() - began) / 1000 }"""
_FIRST_FIT = """
import ppkit
corpus = ppkit.load_corpus("comp")
X = ppkit.TextVectorizer().fit_transform(corpus.texts)
import time; began = time.perf_counter()
ppkit.ProjectionPursuit().fit(X, corpus.labels)
open("seconds", "w").write(f"{time.perf_counter() - began:.3g} s")
"""


def commands():
    yield "Command", "Cost"
    with tempfile.TemporaryDirectory() as folder:
        for n, classes in [(200, 2), (5_000, 20), (50_000, 5)]:
            path = Path(folder, f"{n}x{classes}.csv")
            call(lambda n=n, g=classes, path=path: generated(n, g, n).to_csv(path, index=False))
        for name, (n, classes) in {
            "200000": (200_000, 20),
            "50000": (50_000, 20),
            "20000": (20_000, 20),
            "2500x500": (2_500, 500),
        }.items():
            path = Path(folder, f"short{name}.csv")
            call(
                lambda n=n, g=classes, path=path: generated(n, g, n, short=True).to_csv(
                    path, index=False
                )
            )
        lines = [
            "reproduce",
            "reproduce --jobs 1 --folds 2",
            "reproduce --study kernels",
            "evaluate comp-full",
            *(f"evaluate {size}.csv" for size in ("200x2", "5000x20", "short2500x500")),
            "classify 5000x20.csv 50000x5.csv",
            "classify comp-full newsgroups",
            *(f"train short{size}.csv {size}.ppkit" for size in (20_000, 200_000)),
            *(f"classify {size}.ppkit short50000.csv" for size in (20_000, 200_000)),
        ]
        # The first command finds no compiled code, as in a fresh install.
        env = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/compiled"}
        for number, line in enumerate(lines):
            out = [] if line.startswith("train") else ["--out", number]
            yield f"`ppkit {line}`", command(PPKIT, *line.split(), *out, cwd=folder, env=env)


def start():
    yield "Work", "Time"
    yield (
        "`import ppkit`, with Python's start",
        f"{command(sys.executable, '-c', 'import ppkit').seconds:.2f} s",
    )
    yield "`ppkit --help`", f"{command(PPKIT, '--help').seconds:.2f} s"
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"NUMBA_CACHE_DIR": folder}
        whole = command(sys.executable, "-c", _FIRST_FIT, cwd=folder, env=env)
        yield "first default fit on `comp`, with compilation", Path(folder, "seconds").read_text()
        yield "its whole script, with imports, reading and vectorising", f"{whole.seconds:.3g} s"


def notebooks():
    paths = sorted(ROOT.glob("notebooks/*.ipynb"))
    yield "Notebook", *(path.name[:2] for path in paths)
    costs = [command(sys.executable, "-m", "jupyter", "execute", path) for path in paths]
    yield "Seconds", *(f"{cost.seconds:.0f}" for cost in costs)
    yield "MB", *(f"{cost.megabytes:,.0f}" for cost in costs)


def widgets():
    from tests.lab import open_lab

    yield "Notebook", "Slider", "Median", "Slowest of six"
    sliders = {
        "07_playground": ["seed", "inertia"],
        "02_chaos": ["a"],
        "03_indices": ["angle, °"],
        "04_swarms": ["seed"],
        "08_kernels": ["σ = 0.1"],
    }
    with open_lab(height=4000) as lab:
        for notebook, labels in sliders.items():
            lab.run(notebook)
            for label in labels:
                times = []
                for share in (0.2, 0.7, 0.35, 0.8, 0.05, 0.5):
                    lab.page.wait_for_timeout(1000)  # for the last run to be whole
                    times.append(lab.move(label, share))
                yield (
                    notebook[:2],
                    label,
                    f"{statistics.median(times):.2f} s",
                    f"{max(times):.2f} s",
                )
            if notebook == "07_playground":
                lab.page.get_by_role("button", name="Reset").click()
                lab.page.wait_for_timeout(1000)
                yield notebook[:2], "▶", f"{lab.play(7):.1f} frames a second", ""


def explorer():
    from tests.lab import open_page

    yield "Documents", "File", "Opens in", "Search", "Click", "Step into a group"
    corpora = {
        "20,000 short, generated": generated(20_000, 20, short=True),
        "19,997 posts": "newsgroups",
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, corpus in corpora.items():
            path = Path(folder, "report.html")
            path.write_text(
                report(ppkit.evaluate(corpus, "linear-svm")), encoding="utf-8", errors="replace"
            )
            with open_page() as page:
                began = time.perf_counter()
                page.goto(path.as_uri())
                page.wait_for_selector("body[data-ready]")
                page.evaluate(_PAINTED, "")
                times = [time.perf_counter() - began]
                for action in (
                    "search.value = 'ba'; search.oninput()",
                    "search.value = ''; search.oninput(); await painted();"
                    "began = performance.now(); tapped(0, 0)",
                    "document.querySelector('#legend button').click()",
                ):
                    times.append(page.evaluate(_PAINTED, action))
            yield (
                name,
                f"{path.stat().st_size / 1e6:.0f} MB",
                *(f"{value:.2f} s" for value in times),
            )
