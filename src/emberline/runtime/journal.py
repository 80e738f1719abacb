"""Finished work kept on disk, so that a killed run goes on where it stopped."""

import copy
import glob
import hashlib
import shutil
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emberline import __version__
from emberline.runtime.parallel import map_in_order
from emberline.runtime.scratch import cannot_write
from emberline.runtime.workers import Task, Workers

Arrays = dict[str, NDArray[Any]]

FORMAT_VERSION = 1
_DIGITS = 16
_TOTALS, _DONE = "totals", "parts_done"
# Parts are merged into the totals on disk once they take this many times the room.
_PARTS_PER_TOTALS = 4


def _digest(identity: bytes) -> str:
    return hashlib.sha256(identity).hexdigest()[:_DIGITS]


class Journal:
    """A folder of arrays beside the output `out`. With no `out`, nothing is kept.

    Its name follows the settings, the inputs and the version, so that no other run can use it.
    """

    def __init__(self, out: Path | None = None, settings: str = "", inputs: Iterable[Path] = ()):
        files = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in inputs]
        digest = _digest(repr((FORMAT_VERSION, __version__, settings, files)).encode())
        self.folder = Path(f"{out.resolve()}.unfinished-{digest}") if out else None

    def within(self, *decided: bytes) -> "Journal":
        """A journal inside this one, for work that rests on what the run has `decided` so far."""
        inner = copy.copy(self)
        inner.folder = self.folder and self.folder / _digest(b"|".join(decided))
        return inner

    def load(self, name: object) -> Arrays | None:
        """None if it was never saved, or is cut short and must be worked out again."""
        if self.folder is None:
            return None
        try:
            with (self.folder / str(name)).open("rb") as file:
                return {str(key): np.load(file) for key in np.load(file)}
        except (OSError, ValueError, EOFError):
            return None

    def save(self, name: object, arrays: Mapping[str, Any]) -> None:
        """The names and then each array, as .npy one after another. A .npz takes twice as long."""
        if self.folder is None:
            return
        scratch = self.folder / f"{name}.part"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with scratch.open("wb") as file:
                for values in (list(arrays), *arrays.values()):
                    np.save(file, values, allow_pickle=False)
            scratch.replace(self.folder / str(name))
        except OSError as error:
            raise cannot_write(self.folder, error) from error

    def drop(self, names: Iterable[object]) -> None:
        for name in names if self.folder else ():
            Path(f"{self.folder}/{name}").unlink(missing_ok=True)

    def map(
        self, job: Callable[[Task], Arrays], tasks: Iterable[Task], workers: Workers, first: int = 0
    ) -> Generator[Arrays, None, None]:
        """The results in order. Each is kept as soon as it is there, and never made again.

        The tasks are numbered from `first`, and must come in the same order on every run.
        """
        with workers.running(job) as (run, at_once):
            yield from self.kept(run, tasks, at_once, first)

    def kept(
        self, run: Callable[[Task], Arrays], tasks: Iterable[Task], at_once: int, first: int = 0
    ) -> Iterator[Arrays]:
        """As `map`, for a job that is running already."""

        def result_of(numbered: tuple[int, Task]) -> Arrays:
            result = self.load(numbered[0])
            if result is None:
                result = run(numbered[1])
                self.save(numbered[0], result)
            return result

        return map_in_order(result_of, enumerate(tasks, first), at_once)

    def close(self) -> None:
        """Once the output is written, remove what any run towards it has left."""
        if self.folder:
            pattern = glob.escape(self.folder.name[:-_DIGITS]) + "[0-9a-f]" * _DIGITS
            for folder in self.folder.parent.glob(pattern):
                shutil.rmtree(folder, ignore_errors=True)


NOT_KEPT = Journal()


def add_up(
    job: Callable[[int], Arrays],
    parts: int,
    totals: Arrays,
    add: Callable[[Arrays, Arrays], None],
    workers: Workers,
    journal: Journal,
    on_part: Callable[[int], None],
) -> Arrays:
    """`add` each part's result to the `totals` in order. Only parts not in the journal are run."""
    totals = journal.load(_TOTALS) or totals
    merged = int(totals.pop(_DONE, 0))
    room, used = _PARTS_PER_TOTALS * _size(totals), 0
    on_part(merged)
    with closing(journal.map(job, range(merged, parts), workers, merged)) as results:
        for done, result in enumerate(results, merged + 1):
            add(totals, result)
            used += _size(result)
            if used > room:
                journal.save(_TOTALS, {**totals, _DONE: done})
                journal.drop(range(merged, done))
                merged, used = done, 0
            on_part(done)
    return totals


def _size(arrays: Arrays) -> int:
    return sum(array.nbytes for array in arrays.values())
