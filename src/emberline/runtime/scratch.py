"""What a write needs from the file system: a locked scratch folder, and a swap in one step."""

import ctypes
import errno
import hashlib
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from emberline.runtime.errors import InputError

if sys.platform != "win32":
    import fcntl

PREFIX = ".emberline-"
# Long enough for another writer of a small file, such as an entry of the cache, to finish.
PATIENCE_S = 2.0
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NEARLY_FULL_BYTES = 65536
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@contextmanager
def scratch_in(parent: Path, output: Path) -> Iterator[Path]:
    """An empty hidden folder for the one writer of `output`. Clears what a killed one left."""
    name = hashlib.sha256(os.fsencode(output.resolve().name)).hexdigest()[:12]
    with _held(parent / f"{PREFIX}{name}", output) as holder:
        scratch = Path(tempfile.mkdtemp(dir=holder))
        try:
            yield scratch
        except Exception as error:
            # Libraries report a full disk by errors of their own, so the disk is asked as well.
            full = getattr(error, "errno", None) in _NO_ROOM or _is_full(parent)
            if full and not isinstance(error, InputError):
                raise _no_room(output) from error
            raise
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def cannot_write(output: Path, error: OSError) -> InputError:
    if error.errno in _NO_ROOM:
        return _no_room(output)
    return InputError(f"Cannot write {output}: {error.strerror or error}. Give another place.")


def swap(first: Path, second: Path) -> bool:
    """Exchange two folders' names in one step, if the system can."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    names = _AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second)
    return rename is not None and rename(*names, _RENAME_EXCHANGE) == 0


def flush(path: Path) -> None:
    """Without this, a power cut can leave a renamed file empty."""
    with path.open("rb+" if sys.platform == "win32" else "rb") as file:
        os.fsync(file)


def _is_full(folder: Path) -> bool:
    return folder.exists() and shutil.disk_usage(folder).free < _NEARLY_FULL_BYTES


def _no_room(output: Path) -> InputError:
    return InputError(
        f"Cannot write {output}: the disk is full. Make room, or give another place. Earlier "
        "results are as they were."
    )


@contextmanager
def _held(holder: Path, output: Path) -> Iterator[Path]:
    try:
        descriptor = _lock(holder, output)
    except OSError as error:
        raise cannot_write(output, error) from error
    try:
        if descriptor is not None:
            for left in holder.iterdir():
                shutil.rmtree(left, ignore_errors=True)
        yield holder
    finally:
        with suppress(OSError):
            holder.rmdir()
        if descriptor is not None:
            os.close(descriptor)


def _lock(holder: Path, output: Path) -> int | None:
    """Make and lock a folder. None where folders cannot be locked, as on Windows and NFS."""
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        holder.mkdir(parents=True, exist_ok=True)
        if sys.platform == "win32":
            return None
        # The last writer removes the folder, perhaps between any two of these steps.
        with suppress(FileNotFoundError):
            descriptor = os.open(holder, os.O_RDONLY)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.path.samestat(os.fstat(descriptor), holder.stat()):
                    return os.dup(descriptor)
            except (BlockingIOError, FileNotFoundError):
                time.sleep(0.01)
            except OSError:
                return None
            finally:
                os.close(descriptor)
    raise InputError(f"Another command is writing {output}. Wait for it, or give another place.")
