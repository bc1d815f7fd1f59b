"""Running a study's tasks: here or on a cluster, with a progress bar, resuming where it stopped."""

import hashlib
import json
import pickle
import platform
import sys
import sysconfig
import threading
import warnings
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

import cloudpickle
import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError
from tqdm.auto import tqdm

from ppkit.base import UnsuitableError
from ppkit.fast import one_thread
from ppkit.outputs import write_files

_PACKAGES = ("ppkit", "numpy", "scipy", "scikit-learn", "numba", "nltk", "rjieba")
_NO_MEMORY = "it ran out of memory"
# LIBLINEAR's random state and BLAS's thread count belong to the process, so its tasks take turns.
_TURN = threading.RLock()

Tasks = Sequence[tuple]


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}}


def code_digest() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


class WithOwnCode(dict):
    """A dict whose pickle holds the user's own functions, as they are loaded now.

    An ordinary one only names them, so neither the cache nor a waiting worker would see an edit.
    It also holds a digest of the user's files, for what a task imports only as it runs.
    """

    def __reduce__(self) -> tuple:
        own = [module for name, module in list(sys.modules.items()) if _is_users(name, module)]
        files = joblib.hash(sorted(Path(vars(module)["__file__"]).read_bytes() for module in own))
        with ExitStack() as undo:
            for module in own:
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
            return _unpickled, (cloudpickle.dumps(dict(self)), files)


def _unpickled(pickled: bytes, _files: str) -> object:
    return pickle.loads(pickled)


def _is_users(name: str, module: object) -> bool:
    about = getattr(module, "__dict__", {})
    file = about.get("__file__") or ""
    installed = "-packages" in file or file.startswith(sysconfig.get_path("stdlib"))
    is_ours = name.partition(".")[0] in ("ppkit", "__main__") or name != about.get("__name__")
    return file.endswith(".py") and not (installed or is_ours) and Path(file).exists()


@dataclass
class Runner:
    """Where a study runs: `Runner(jobs=4, cache="finished")`, or `Runner(scheduler=address)`."""

    jobs: int | None = None  # None: the cores, up to four; negative: as in joblib
    scheduler: str | None = None  # a Dask scheduler's address
    cache: Path | str | None = None  # where finished tasks are kept, so that a run can resume
    progress: bool | Callable[[int, int], None] = False  # a bar, or a function of done and total

    def run(self, function: Callable, data: object, tasks: Tasks, tolerant: bool = False) -> list:
        """`function(data, *task)` for each task, in order. With a cache, results must be JSON.

        If `tolerant`, a task that is unsuitable or lacks memory gives its error as its result.
        """
        results, files = {}, self._files(function, data, tasks)
        for i, file in files.items():
            with suppress(OSError, ValueError):  # not finished, or cut short by a crash
                results[i] = json.loads(file.read_bytes())
        waiting = [i for i in range(len(tasks)) if i not in results]
        calls = {i: partial(_run, i, function, tasks[i]) for i in waiting}
        start = self._on_cluster if self.scheduler else self._here
        quiet = self.progress is not True
        bar = tqdm(total=len(tasks), initial=len(results), unit="task", disable=quiet)
        with closing(start(calls, data)) as finished, bar:
            for i, result in finished:
                if isinstance(result, Exception) and not tolerant:
                    raise result
                results[i] = result
                if files:
                    write_files(files[i].parent, {files[i].name: json.dumps(result).encode()})
                bar.update()
                if callable(self.progress):
                    self.progress(len(results), len(tasks))
        return [results[i] for i in range(len(tasks))]

    def _files(self, function: Callable, data: object, tasks: Tasks) -> dict[int, Path]:
        if not self.cache:
            return {}
        study = (function.__name__, getattr(data, "digest", data), code_digest(), versions())
        keys = (joblib.hash((study, cloudpickle.dumps(task))) for task in tasks)
        return {i: Path(self.cache, f"{key}.json") for i, key in enumerate(keys)}

    def _here(self, calls: dict[int, partial], data: object) -> Generator:
        jobs = min(joblib.cpu_count(), 4) if self.jobs is None else self.jobs
        parallel = partial(joblib.Parallel, jobs, batch_size=1, return_as="generator_unordered")
        with suppress(TerminatedWorkerError):
            for i, result in parallel()([joblib.delayed(call)(data) for call in calls.values()]):
                del calls[i]
                yield i, result
        for i, call in calls.items():  # the system killed a worker: go on with one task at a time
            try:
                yield from parallel()([joblib.delayed(call)(data)])
            except TerminatedWorkerError:
                yield i, MemoryError(_NO_MEMORY)

    def _on_cluster(self, calls: dict[int, partial], data: object) -> Generator:
        try:
            from distributed import Client, as_completed
        except ImportError:
            raise ValueError("a scheduler needs an extra: uv sync --extra cluster") from None
        client = Client(self.scheduler, timeout=10, set_as_default=False)
        with client, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # The scheduler keeps the corpus as a task, so it can send it to any later worker.
            shared = client.submit(pickle.loads, cloudpickle.dumps(data))
            futures = [client.submit(call, shared, pure=False) for call in calls.values()]
            for future in as_completed(futures, loop=client.loop):
                yield future.result()


def _run(number: int, function: Callable, task: tuple, data: object) -> tuple[int, object]:
    with _TURN, one_thread():
        try:
            return number, function(data, *task)
        except UnsuitableError as error:
            return number, error
        except MemoryError:
            return number, MemoryError(_NO_MEMORY)
