"""Time and peak memory, each measured in a process of its own. Needs `fork`."""

import multiprocessing
import statistics
import subprocess
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    result: object = None

    def __str__(self):
        return f"{self.seconds:.3g} s, {self.megabytes:,.0f} MB"


def _peak(pid, running):
    """The largest resident size of a process and its children together."""
    process, peak = psutil.Process(pid), 0
    while running():
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.05)
    return peak / 1e6


def call(work, score=lambda result: None, repeats=1, warm_up=lambda: None):
    """The median time of `work`; `score` turns its result into something small, off the clock."""

    def child():
        warm_up()
        times = []
        for _ in range(repeats):
            start = time.perf_counter()
            result = work()
            times.append(time.perf_counter() - start)
        with open("/proc/self/status") as status:
            peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
        sender.send(Cost(statistics.median(times), peak / 1e3, score(result)))

    receiver, sender = multiprocessing.Pipe(duplex=False)
    (process := multiprocessing.get_context("fork").Process(target=child)).start()
    sender.close()
    cost = receiver.recv()
    process.join()
    return cost


def elsewhere(make):
    """Prepare an input in another process, so that its litter does not count as memory."""
    return call(make, lambda result: result).result


def command(*arguments, **options):
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, arguments)), **quiet, **options)
    peak = _peak(process.pid, lambda: process.poll() is None)
    if process.returncode:
        raise RuntimeError(f"{arguments} failed")
    return Cost(time.perf_counter() - start, peak)
