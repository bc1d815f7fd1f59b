"""Slow work in a process of its own, so that Stop can end it, with its bar and its buttons."""

import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

import ipywidgets as widgets
from joblib.externals.loky.backend import get_context
from joblib.externals.loky.backend.utils import kill_process_tree

from ppkit.app.private import Private
from ppkit.lab.panel import button, paragraph, row
from ppkit.lab.style import RED

Tell = Callable[[tuple], None]  # takes ("progress", share, message) or ("result", *values)


class Job:
    """Runs `work(tell, *arguments)`, and calls `deliver` with each result that it tells."""

    def __init__(self, deliver: Callable[..., None], stop: Callable[[], None]):
        self._deliver, self._lock = deliver, threading.RLock()
        self._task: tuple = ()
        self._reader: threading.Thread | None = None
        self.process: BaseProcess | None = None
        self.progress = widgets.FloatProgress(max=1, layout={"width": "120px"})
        self.status, self.stop = Private(), button("Stop", stop)
        self.again = button("Start again", lambda: self.start(*self._task))
        self.view = row(self.stop, self.again, self.progress, self.status)
        self.end()

    def start(self, work: Callable[..., None], *arguments: object) -> None:
        with self._lock:
            self.end()
            context, self._task = get_context("loky"), (work, *arguments)
            ours, theirs = context.Pipe()
            self.process = context.Process(target=_serve, args=(theirs,))
            self.process.start()
            theirs.close()
            self.progress.value = 0
            self._show("Starting…")
            self._reader = threading.Thread(target=self._follow, args=(self.process, ours))
            self._reader.start()

    def end(self, why: str = "") -> None:
        """Kill the process and its workers. With a reason, offer to start again."""
        with self._lock:
            if self.process:
                kill_process_tree(self.process)
            self.process = None
            self._show(why)

    def wait(self) -> None:
        if self._reader:
            self._reader.join()

    def _follow(self, process: BaseProcess, pipe: Connection) -> None:
        why = "The work ended early, perhaps for lack of memory."
        with pipe, suppress(EOFError, OSError):
            pipe.send(self._task)
            while True:
                kind, *values = pipe.recv()
                with self._lock:
                    if process is not self.process:
                        return
                    if kind == "progress":
                        self.progress.value = max(self.progress.value, values[0])
                        self._show(values[1])
                    elif kind == "result":
                        self._deliver(*values)
                    else:
                        why = values[0]
                        break
        with self._lock:
            if process is self.process:
                self.end(why)

    def _show(self, message: str) -> None:
        running = self.process is not None
        self.status.show(paragraph(message, "inherit" if running else RED))  # it may quote a text
        self.stop.layout.display = self.progress.layout.display = None if running else "none"
        self.again.layout.display = None if message and not running else "none"


def _serve(pipe: Connection) -> None:
    work, *arguments = pipe.recv()
    try:
        work(pipe.send, *arguments)
        pipe.send(("end", ""))
    except Exception as error:
        pipe.send(("end", str(error) or type(error).__name__))
