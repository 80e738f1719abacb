"""A job on a Dask cluster. The workers need no files: all that a task reads travels to them."""

import pickle
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any, TypeVar

import distributed

from emberline import __version__
from emberline.runtime.errors import InputError, SetupError

Task = TypeVar("Task")
Result = TypeVar("Result")

CONNECT_S = 10.0
PATIENCE_S = 60.0
"""How long a cluster may have no worker."""

_POLL_S = 1.0
_LEAST_AT_ONCE, _MOST_AT_ONCE = 8, 256
_AGAIN = "Then run the same command again."
_unpacking = threading.Lock()


@contextmanager
def on_cluster(
    address: str, job: Callable[[Task], Result]
) -> Iterator[tuple[Callable[[Task], Result], int]]:
    """As `Workers.running`."""
    connect: Callable[..., Any] = distributed.Client
    try:
        client = connect(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at '{address}' ({error}). Give the address that "
            "`dask scheduler` prints, such as tcp://HOST:8786."
        ) from error
    with client:
        # Sent as a task and not scattered, so that the scheduler can replace a lost copy.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            packed = client.submit(bytes, pickle.dumps(job), key=f"job-{uuid.uuid4().hex}")
        _wait(client, packed)
        at_once = min(max(2 * sum(client.nthreads().values()), _LEAST_AT_ONCE), _MOST_AT_ONCE)
        yield partial(_run, client, packed), at_once


def _run(client: Any, packed: Any, task: object) -> Any:
    # Dask would take a task's tuples and lists apart, looking for tasks of its own.
    sent = pickle.dumps(task)
    future = client.submit(_on_worker, __version__, packed, sent, pure=False)
    try:
        _wait(client, future)
        return future.result()
    except distributed.KilledWorker as error:
        raise SetupError(
            f"One task ended several workers, so give them more memory. {_AGAIN}"
        ) from error
    except ModuleNotFoundError as error:
        raise SetupError(f"A worker lacks {error.name}. Install it there as it is here.") from error


def _wait(client: Any, future: Any) -> None:
    """Until the future is done, unless the cluster loses its scheduler or all its workers."""
    staffed, finished = time.monotonic(), threading.Event()
    future.add_done_callback(lambda _: finished.set())
    while not finished.wait(_POLL_S) and client.status == "running":
        if client.nthreads():
            staffed = time.monotonic()
        elif time.monotonic() - staffed > PATIENCE_S:
            raise SetupError(
                f"The cluster has had no worker for {PATIENCE_S:.0f} s. Start one with "
                f"`dask worker ADDRESS`. {_AGAIN}"
            )
    if future.cancelled() or client.status != "running":
        raise SetupError(
            f"The connection to the scheduler was lost. Check that it is running. {_AGAIN}"
        )


def _on_worker(version: str, packed: bytes, task: bytes) -> Any:
    if version != __version__:
        raise SetupError(f"A worker has Emberline {__version__}. Install {version} on every one.")
    with _unpacking:
        job = _unpacked(packed)
    return job(pickle.loads(task))


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> Any:
    """A worker's threads share one job, and with it whatever the job sets up on first use."""
    return pickle.loads(packed)
