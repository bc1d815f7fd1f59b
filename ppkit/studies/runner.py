"""Running a study's tasks: here or on a cluster, with a progress bar, resuming where it stopped."""

import hashlib
import json
import platform
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
from tqdm.auto import tqdm

from ppkit.compiled import one_thread
from ppkit.outputs import write_files

_PACKAGES = ("ppkit", "numpy", "scipy", "scikit-learn", "numba", "nltk", "rjieba", "stopwordsiso")
# LIBLINEAR's random state and BLAS's thread count belong to the process, so its tasks take turns.
_TURN = threading.Lock()


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}}


def code_digest() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


@dataclass
class Runner:
    jobs: int | None = None  # None: the cores, up to four; negative: as in joblib
    scheduler: str | None = None  # a Dask scheduler's address
    cache: Path | None = None  # where finished tasks are kept
    progress: bool = False

    def map(self, function: Callable[..., Any], data: Any, tasks: Sequence[tuple]) -> list[Any]:
        """`function(data, *task)` for each task, in order. With a cache, results must be JSON."""
        results, files = {}, {}
        if self.cache:
            study = joblib.hash((function.__name__, data, code_digest(), versions()))
            files = {i: self.cache / f"{joblib.hash((study, t))}.json" for i, t in enumerate(tasks)}
            results = {
                i: json.loads(file.read_bytes()) for i, file in files.items() if file.exists()
            }
        calls = [
            joblib.delayed(_run)(i, function, data, *task)
            for i, task in enumerate(tasks)
            if i not in results
        ]
        with (
            self._workers(data) as parallel,
            tqdm(
                total=len(tasks), initial=len(results), unit="task", disable=not self.progress
            ) as bar,
        ):
            for i, result in parallel(calls):
                results[i] = result
                if files:
                    write_files(files[i].parent, {files[i].name: json.dumps(result).encode()})
                bar.update()
        return [results[i] for i in range(len(tasks))]

    @contextmanager
    def _workers(self, data: Any) -> Iterator[joblib.Parallel]:
        options = {"batch_size": 1, "return_as": "generator_unordered"}
        if not self.scheduler:
            jobs = min(joblib.cpu_count(), 4) if self.jobs is None else self.jobs
            yield joblib.Parallel(jobs, max_nbytes=None, **options)
            return
        try:
            from distributed import Client
        except ImportError:
            raise ValueError(
                "a scheduler needs ppkit's cluster extra: uv sync --extra cluster"
            ) from None
        with (
            Client(self.scheduler, timeout=10) as client,
            joblib.parallel_config("dask", client=client, scatter=[data]),  # once for each worker
        ):
            yield joblib.Parallel(-1, pre_dispatch="all", **options)


def _run(number: int, function: Callable[..., Any], *arguments: Any) -> tuple[int, Any]:
    with _TURN, one_thread():
        return number, function(*arguments)
