"""Running a study's tasks: here or on a cluster, with a progress bar, resuming where it stopped."""

import hashlib
import json
import pickle
import platform
import threading
import warnings
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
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
        for i, file in files.items():
            with suppress(OSError, ValueError):  # not finished, or cut short by a crash
                results[i] = json.loads(file.read_bytes())
        waiting = {i: task for i, task in enumerate(tasks) if i not in results}
        run = self._on_cluster if self.scheduler else self._here
        with (
            closing(run(function, data, waiting)) as finished,
            tqdm(
                total=len(tasks), initial=len(results), unit="task", disable=not self.progress
            ) as bar,
        ):
            for i, result in finished:
                results[i] = result
                if files:
                    write_files(files[i].parent, {files[i].name: json.dumps(result).encode()})
                bar.update()
        return [results[i] for i in range(len(tasks))]

    def _here(self, function: Callable[..., Any], data: Any, tasks: dict[int, tuple]) -> Generator:
        jobs = min(joblib.cpu_count(), 4) if self.jobs is None else self.jobs
        parallel = joblib.Parallel(
            jobs, batch_size=1, max_nbytes=None, return_as="generator_unordered"
        )
        yield from parallel(joblib.delayed(_run)(data, function, *task) for task in tasks.items())

    def _on_cluster(
        self, function: Callable[..., Any], data: Any, tasks: dict[int, tuple]
    ) -> Generator:
        try:
            from distributed import Client, as_completed
        except ImportError:
            raise ValueError(
                "a scheduler needs ppkit's cluster extra: uv sync --extra cluster"
            ) from None
        with (
            Client(self.scheduler, timeout=10, set_as_default=False) as client,
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", "Sending large graph")
            # The scheduler keeps the corpus as a task, so it can send it to any later worker.
            shared = client.submit(pickle.loads, pickle.dumps(data))
            calls = (partial(_run, function=function, number=i, task=t) for i, t in tasks.items())
            futures = [client.submit(call, shared, pure=False) for call in calls]
            for future in as_completed(futures, loop=client.loop):
                yield future.result()


def _run(data: Any, function: Callable[..., Any], number: int, task: tuple) -> tuple[int, Any]:
    with _TURN, one_thread():
        return number, function(data, *task)
