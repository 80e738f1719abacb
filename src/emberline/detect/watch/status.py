"""How a live camera is doing, kept beside its alerts for whoever shows them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Lock
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from emberline.detect.media.notify import Fault, Mended
from emberline.runtime.atomic import working_file
from emberline.runtime.errors import InputError

State = Literal["starting", "watching", "faulty", "silent", "stopped"]

WRITTEN_EVERY_S = 10.0
LEAST_PATIENCE_S = 120.0
_FRAMES_MISSED = 3


class CameraStatus(BaseModel):
    """`source` has no password, and `fault` is the trouble that is not over."""

    format_version: Literal[1] = 1
    source: str
    interval_s: float = Field(gt=0, lt=1e9)
    written: AwareDatetime
    last_frame: AwareDatetime | None = None
    fault: str | None = None
    has_ended: bool = False

    def state(self) -> State:
        """A watch that was killed, or hangs, can say nothing, so its silence counts."""
        if self.fault:
            return "faulty"
        if self.has_ended:
            return "stopped"
        if self._is_overdue():
            return "silent"
        return "watching" if self.last_frame else "starting"

    def is_running(self) -> bool:
        return not (self.has_ended or self._is_overdue())

    def _is_overdue(self) -> bool:
        patience_s = max(_FRAMES_MISSED * self.interval_s, LEAST_PATIENCE_S)
        return datetime.now(UTC) - self.written > timedelta(seconds=patience_s)


def status_file(alerts: Path) -> Path:
    return alerts.with_name(f".emberline.{alerts.name}.status")


def read_status(alerts: Path) -> CameraStatus | None:
    """None for a recording's alerts, and for those of a watch that kept no status."""
    try:
        return CameraStatus.model_validate_json(status_file(alerts).read_bytes())
    except (OSError, ValidationError):
        return None


class StatusKeeper:
    """Told of one watch's frames and notes. A status that cannot be written ends no watch."""

    def __init__(self, alerts: Path, source: str, interval_s: float) -> None:
        self._alerts, self._lock = alerts, Lock()
        self._status = CameraStatus(source=source, interval_s=interval_s, written=datetime.now(UTC))
        self._faults: dict[str, str] = {}

    @contextmanager
    def keeping(self) -> Iterator[None]:
        """The fault that ended the last try stands until a frame comes."""
        earlier = read_status(self._alerts)
        if earlier and earlier.fault and earlier.has_ended:
            self._faults["start"] = earlier.fault
            self._status.last_frame = earlier.last_frame
        self._write()
        try:
            yield
            self._faults.clear()
        except Exception as error:
            self._faults = {"end": fault_of(error)}
            raise
        finally:
            self._status.has_ended = True
            self._write()

    def saw_frame(self) -> None:
        now, status = datetime.now(UTC), self._status
        is_news = self._faults.pop("start", None) or not status.last_frame
        status.last_frame = now
        if is_news or (now - status.written).total_seconds() >= WRITTEN_EVERY_S:
            self._write()

    def hear(self, note: str) -> None:
        if isinstance(note, Fault):
            self._faults[note.topic] = note
        elif isinstance(note, Mended):
            self._faults.pop(note.topic, None)
        else:
            return
        self._write()

    def _write(self) -> None:
        with self._lock, suppress(InputError, OSError):
            self._status.written = datetime.now(UTC)
            self._status.fault = " ".join(self._faults.copy().values()) or None
            with working_file(status_file(self._alerts)) as scratch:
                scratch.write_text(self._status.model_dump_json(), encoding="utf-8")


def fault_of(error: Exception) -> str:
    """Another library's message may hold the camera's address, password and all."""
    return str(error) if isinstance(error, InputError | OSError) else type(error).__name__
