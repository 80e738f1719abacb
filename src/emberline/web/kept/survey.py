"""Looking things up once, since a thousand runs may share one landscape."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from pathlib import Path
from typing import Any

from emberline.web.workspace import MOST_FOLDERS_LISTED, Workspace, changed_ns
from emberline.workflows.spread_record import Placing, RunRecord, find_inputs


class Survey(Workspace):
    """The workspace as one request finds it. Make another once anything has changed."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.root)
        self._known: dict[Hashable, Any] = {}

    def once(self, key: Hashable, look_up: Callable[[], Any]) -> Any:
        if key not in self._known:
            self._known[key] = look_up()
        return self._known[key]

    def inputs(self, record: RunRecord) -> tuple[Placing, list[Path]]:
        """Where a run's inputs are now, and all of those. None are listed if any is missing."""

        def look_up() -> tuple[Placing, list[Path]]:
            place = find_inputs(record, Path(), [self.root], self.find)
            return place or Path, [place(file).resolve() for file in record.inputs] if place else []

        key = record.directory, *record.inputs.items(), *record.kept
        found: tuple[Placing, list[Path]] = self.once(key, look_up)
        return found


def read_once(read: Callable[[Path], Any], file: Path) -> Any:
    """What `read` gives, which is not asked again while the file stays as it is."""
    return _read(read, file, changed_ns(file))


@lru_cache(maxsize=2 * MOST_FOLDERS_LISTED)
def _read(read: Callable[[Path], Any], file: Path, stamp: int) -> Any:
    return read(file)
