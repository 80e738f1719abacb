"""Work that outlasts a request: queued, followed and cancelled."""

import contextvars
import logging
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel

from emberline.runtime.errors import OUT_OF_MEMORY, InputError, SetupError
from emberline.runtime.parallel import usable_cores
from emberline.runtime.progress import Progress

MOST_UNFINISHED = 100
LONGEST_JOB_S = 3600
_MOST_REMEMBERED = 500
_LONG_JOBS_AT_ONCE = 2
_RIGHT_OF_WAY_S = 5.0

Work = Callable[[Progress], BaseModel]


class BusyError(InputError):
    """The queue is full."""


class _CancelledError(Exception):
    """Raised into a job's work through its `Progress`."""


class JobState(BaseModel):
    """`done` and `total` count the steps of the `stage`. A failed job has an `error`."""

    id: str
    title: str
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    stage: str = ""
    done: int = 0
    total: int = 0
    result: dict[str, Any] | None = None
    error: str | None = None


class Job:
    def __init__(
        self, title: str, work: Work, lane: ThreadPoolExecutor, tidy: Callable[[str], str]
    ):
        self.state = JobState(id=secrets.token_hex(8), title=title)
        self._unwanted, self._tidy, self._deadline = threading.Event(), tidy, 0.0
        self.future: Future[None] = lane.submit(contextvars.copy_context().run, self._run, work)

    def cancel(self) -> None:
        """A running job stops at its next step, and leaves no output."""
        self._unwanted.set()
        if self.future.cancel():
            self._change(state="cancelled")

    def _run(self, work: Work) -> None:
        self._deadline = time.monotonic() + LONGEST_JOB_S
        self._change(state="running")
        try:
            self._change(state="done", result=work(self._progress).model_dump(mode="json"))
        except _CancelledError:
            self._change(state="cancelled")
        except (InputError, SetupError, OSError) as error:
            self._change(state="failed", error=self._tidy(str(error)))
        except MemoryError:
            self._change(state="failed", error=OUT_OF_MEMORY)
        except Exception:
            logging.getLogger(__name__).exception("%s failed", self.state.title)
            self._change(
                state="failed", error="This is a fault in Emberline: see the server's log."
            )

    def _progress(self, stage: str, done: int, total: int) -> None:
        if self._unwanted.is_set():
            raise _CancelledError
        if time.monotonic() > self._deadline:
            raise InputError(
                f"A job may take {LONGEST_JOB_S // 60} minutes. Use the command line for this one."
            )
        self._change(stage=stage, done=done, total=total)

    def _change(self, **changes: object) -> None:
        self.state = self.state.model_copy(update=changes)


class Jobs:
    """Quick jobs have a queue of their own, and long ones pause for a new one's first seconds.

    `tidy` is applied to the message of a failure.
    """

    def __init__(self, tidy: Callable[[str], str] = str) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock, self._tidy = threading.Lock(), tidy
        self._quick = ThreadPoolExecutor(max(usable_cores(), 2))
        self._long = ThreadPoolExecutor(_LONG_JOBS_AT_ONCE)
        self._has_way: tuple[Future[None], float] | None = None

    def start(self, title: str, work: Work, *, quick: bool = False) -> JobState:
        with self._lock:
            ended = [key for key, job in self._jobs.items() if job.future.done()]
            if len(self._jobs) - len(ended) >= MOST_UNFINISHED:
                raise BusyError(f"{MOST_UNFINISHED} jobs are unfinished. Wait, or cancel some.")
            for key in ended[:-_MOST_REMEMBERED]:
                del self._jobs[key]
            if quick:
                job = Job(title, work, self._quick, self._tidy)
                self._has_way = job.future, time.monotonic() + _RIGHT_OF_WAY_S
            else:
                job = Job(title, partial(self._giving_way, work), self._long, self._tidy)
            self._jobs[job.state.id] = job
        return job.state

    def get(self, key: str) -> Job | None:
        return self._jobs.get(key)

    def unfinished(self) -> list[Job]:
        with self._lock:
            return [job for job in self._jobs.values() if not job.future.done()]

    def close(self) -> None:
        for job in self.unfinished():
            job.cancel()
        self._quick.shutdown()
        self._long.shutdown()

    def _giving_way(self, work: Work, progress: Progress) -> BaseModel:
        def step(stage: str, done: int, total: int) -> None:
            progress(stage, done, total)
            if self._has_way:
                quick, until = self._has_way
                wait([quick], max(until - time.monotonic(), 0))

        return work(step)
