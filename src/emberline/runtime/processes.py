"""Independent tasks that hold the GIL, on every local core."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import TypeVar

from emberline.runtime.parallel import usable_cores

Task = TypeVar("Task")
Result = TypeVar("Result")

_MOST_HELPERS = 7
_AHEAD = 3


def map_on_processes(job: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """Results in any order. This process works too, so it loses no time while its helpers start.

    Unlike those of `multiprocessing`, loky's processes do not run the user's script again.
    """
    from loky import ProcessPoolExecutor

    helpers = min(usable_cores() - 1, _MOST_HELPERS)
    if not helpers:
        yield from map(job, tasks)
        return
    waiting, running = deque(tasks), list[Future[Result]]()
    pool = ProcessPoolExecutor(helpers)
    try:
        while waiting:
            while len(running) < _AHEAD * helpers < len(waiting):
                running.append(pool.submit(job, waiting.pop()))
            yield job(waiting.popleft())
            for future in [future for future in running if future.done()]:
                running.remove(future)
                yield future.result()
        yield from (future.result() for future in running)
    finally:
        pool.shutdown(kill_workers=True)
