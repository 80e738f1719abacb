"""The one folder that the server reads and writes."""

import os
import re
import secrets
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from emberline.runtime.errors import InputError

MOST_FOLDERS_LISTED = 2000
_DEEPEST_LISTED = 4
_PAIRED = (".wtr", ".wnd")
# Control characters, and what stands for bytes that are not UTF-8.
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_STAMP = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")
# As a path, an address has lost one of its slashes. It may hold a password, so it is not quoted.
_ADDRESS = re.compile(r"\w\w:/|:.*@")
_NO_ADDRESSES = (
    "The workspace has no such file, and the server opens no address. For a live camera, run "
    "`emberline detect watch` with its output in the workspace."
)


class NotFoundError(InputError):
    """Said alike of what is absent and of what is out of bounds, so that neither is given away."""


class Workspace:
    """Requests know files by their `name`: a path from the root, with forward slashes."""

    def __init__(self, root: Path) -> None:
        if Path(root).exists() and not Path(root).is_dir():
            raise InputError(f"{root} is a file. Give a folder as the workspace.")
        Path(root).mkdir(parents=True, exist_ok=True)
        self.root = Path(root).resolve()

    def path(self, name: str | Path) -> Path:
        """An existing file or folder within the workspace, whose companions are within it too."""
        path = self.root / name
        if self.find(path) is None:
            if _ADDRESS.search(str(name)):
                raise NotFoundError(_NO_ADDRESSES)
            raise NotFoundError(f"The workspace has no {str(name)[:200]!r}. Upload it first.")
        for link in filter(Path.is_symlink, companions(path)):
            if not self._holds(link) or link.is_dir():
                raise InputError(
                    f"{link} is a link to a folder, or out of the workspace. Put a copy there."
                )
        return path

    def allowed(self, path: Path) -> Path:
        """As `path`, for one that a table names: it may be absent, or a pattern of files."""
        if not self._holds(path):
            raise NotFoundError(f"{path.name} is outside the workspace. Put a copy in it.")
        if self.find(path):
            self.path(path)
        elif self.find(path.parent) and not {*path.name}.isdisjoint("*?["):
            self.path(path.parent)
        return path

    def name(self, path: Path) -> str:
        """The inverse of `path`."""
        if not self._holds(path):
            raise NotFoundError(f"{path.name} is outside the workspace.")
        return path.resolve().relative_to(self.root).as_posix()

    def find(self, path: Path) -> str | None:
        """The name of a path that exists within the workspace."""
        exists = self._holds(path) and os.path.exists(path)  # noqa: PTH110 (it never raises)
        return self.name(path) if exists else None

    def new_path(self, folder: str) -> Path:
        """A free place in one of the server's own folders. Later ones sort later."""
        return self.place(folder, f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}")

    def place(self, *parts: str) -> Path:
        """Where the server may write."""
        path = self.root.joinpath(*parts)
        if not self._holds(path):
            raise InputError(f"{parts[0]} leads out of the workspace. Make it a plain folder.")
        return path

    def walk(self) -> Iterator[tuple[Path, list[str]]]:
        """Folders and the names of their files: the shallow and the new first, and no links."""
        return islice(self._folders(), MOST_FOLDERS_LISTED)

    def files_ending(self, suffix: str) -> list[Path]:
        return [top / name for top, names in self.walk() for name in names if name.endswith(suffix)]

    def without_root(self, text: str) -> str:
        """A message in the names that requests use, and fit to be sent as UTF-8."""
        text = text.encode(errors="replace").decode()
        return text.replace(f"{self.root}{os.sep}", "").replace(str(self.root), "the workspace")

    def _folders(self) -> Iterator[tuple[Path, list[str]]]:
        waiting = deque([(self.root, 0)])
        while waiting:
            folder, depth = waiting.popleft()
            try:
                with os.scandir(folder) as listing:
                    entries = [e for e in listing if is_plain(e.name) and not e.is_symlink()]
            except OSError:
                continue
            entries.sort(key=lambda entry: entry.name, reverse=True)
            if depth < _DEEPEST_LISTED:
                waiting += [(Path(entry), depth + 1) for entry in entries if entry.is_dir()]
            yield folder, [entry.name for entry in reversed(entries) if entry.is_file()]

    def _holds(self, path: Path) -> bool:
        """Hidden files do not count: they are other programs' settings, or unfinished work."""
        try:
            parts = path.resolve().relative_to(self.root).parts
        except (OSError, ValueError, RuntimeError):
            return False
        return not any(part.startswith(".") for part in parts)


def is_plain(name: str) -> bool:
    """Whether a file's name is text, and not hidden."""
    return bool(name) and not name.startswith(".") and not _NOT_TEXT.search(name)


def is_stamped(path: Path) -> bool:
    """Whether `Workspace.new_path` named it."""
    return bool(_STAMP.fullmatch(path.stem))


def changed_ns(file: Path) -> int:
    """A file that is replaced can keep an old time of modification, but not of change."""
    status = file.stat()
    return max(status.st_mtime_ns, status.st_ctime_ns)


def companions(path: Path) -> Iterator[Path]:
    """What a reader may open besides `path`: a folder's files, or a file's sidecars."""
    if path.is_dir():
        for entry in path.iterdir():
            if not entry.name.startswith("."):
                is_plain_folder = entry.is_dir() and not entry.is_symlink()
                yield from companions(entry) if is_plain_folder else [entry]
        return
    stem = path.name.lower().partition(".")[0]
    for file in path.parent.iterdir():
        if file.name.lower().startswith(stem) or file.suffix.lower() in _PAIRED:
            yield file
