"""This checkout beside the last release, in one run, so that the machine earns no credit."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import command

ROOT, RELEASE = Path(__file__).parents[1], "571f330"
_TREE = """
import sys, time, ppkit
posts = ppkit.load_corpus("newsgroups").sample(int(sys.argv[1]))
began = time.perf_counter()
X = ppkit.ViewVectorizer(lean=True).fit_transform(posts)
ppkit.PursuitTree(random_state=0, class_weight="balanced").fit(X, posts.labels)
print(time.perf_counter() - began)
"""


def release():
    yield "Work", "0.2.0", "This version", "Its share of the time"
    with tempfile.TemporaryDirectory() as old:
        archive = subprocess.check_output(["git", "archive", RELEASE, "ppkit"], cwd=ROOT)
        subprocess.run(["tar", "x", "-C", old], input=archive, check=True)
        for line, warm_up in [
            ("evaluate comp-full", f"evaluate {ROOT}/data/samples/support.csv"),
            ("reproduce", "reproduce --folds 2 --generations 3"),
        ]:
            before, now = ([_ppkit(root, warm_up), _ppkit(root, line)][1] for root in (old, ROOT))
            yield f"`ppkit {line}`", before, now, f"{now.seconds / before.seconds:.2f}"
        before, now = ([_tree(root, 4000), _tree(root, 15_000)][1] for root in (old, ROOT))
        work = "`pursuit-tree` on 15,000 posts, from their text"
        yield work, f"{before:.3g} s", f"{now:.3g} s", f"{now / before:.2f}"


def _ppkit(root, line):
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"PYTHONPATH": str(root)}
        return command(sys.executable, "-m", "ppkit", *line.split(), cwd=folder, env=env)


def _tree(root, posts):
    return float(subprocess.check_output([sys.executable, "-c", _TREE, str(posts)], cwd=root))
