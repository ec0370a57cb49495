"""A process of its own for cells, so that a detector that crashes or hangs takes nothing else with it.

Jobs and outcomes pass as pickles over its standard input and output, between two processes of this program.
"""

import os
import pickle
import queue
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress

from alarmbench.model.words import duration
from alarmbench.protocols.cells import Job, Outcome, run_job

# One thread each: cells run side by side, and the figures must not depend on the number of cores.
_ENVIRONMENT = {
    **dict.fromkeys(
        ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS", "NPROC"), "1"
    ),
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}
_own = threading.local()


class Worker:
    def __init__(self) -> None:
        self._scratch = tempfile.mkdtemp(prefix="alarmbench-")
        environment = (
            _ENVIRONMENT
            | os.environ
            | {"TMPDIR": self._scratch, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        )
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, job: Job, seconds: float) -> Outcome:
        orders, answers = self._process.stdin, self._process.stdout
        assert orders is not None
        assert answers is not None
        try:
            pickle.dump(job, orders, pickle.HIGHEST_PROTOCOL)
            orders.flush()
            if select.select([answers], [], [], seconds)[0]:
                outcome: Outcome = pickle.load(answers)
                return outcome
            reason = f"it was stopped at the time limit of {duration(seconds)}"
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            reason = f"its process ended with the status {self._process.wait()}"
        self.stop()
        return Outcome("failed", reason)

    def stop(self) -> None:
        """With all that it started."""
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        with suppress(OSError), self._process:
            pass
        shutil.rmtree(self._scratch, ignore_errors=True)


def run_apart(job: Job, seconds: float, started: list[Worker] | None = None) -> Outcome:
    """Each thread keeps its worker, so that imports and compiled code serve many cells."""
    if not hasattr(_own, "worker") or not _own.worker.is_alive:
        _own.worker = Worker()
        if started is not None:
            started.append(_own.worker)
    outcome: Outcome = _own.worker.run(job, seconds)
    return outcome


def _serve() -> None:
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a detector prints must not mix with the outcomes
    jobs: queue.Queue[Job] = queue.Queue()

    def listen() -> None:
        """The pipe closes when the parent ends, however it does."""
        try:
            while True:
                jobs.put(pickle.load(orders))
        finally:
            shutil.rmtree(os.environ["TMPDIR"], ignore_errors=True)
            os.killpg(0, signal.SIGKILL)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        pickle.dump(run_job(jobs.get()), answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()


if __name__ == "__main__":
    _serve()
