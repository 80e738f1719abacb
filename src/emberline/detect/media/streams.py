"""Live frames from a camera: always the newest, through any number of dropped connections."""

import io
import socket
import ssl
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import urlsplit

import av
import certifi
from av.container import InputContainer

from emberline.detect.media.addresses import without_secrets
from emberline.detect.media.frames import (
    Frame,
    Turn,
    in_turn,
    sampled_frames,
    upright,
    video_stream,
)
from emberline.detect.media.notify import Fault, Mended, Notify
from emberline.detect.pictures import read_picture
from emberline.runtime.certificates import distrust
from emberline.runtime.errors import InputError

SCHEMES = ("rtsp", "rtsps", "http", "https")
SILENCE_S = 10.0
FIRST_TRIES = 3
FIRST_PAUSE_S = 0.5
LONGEST_PAUSE_S = 15.0
HANGING_UP_S = 20.0
"""A stream whose frames are wanted this far apart is not decoded in between."""
_MOST_BEFORE_KEY_FRAME = 300
_SECURE_PORTS = {"https": 443, "rtsps": 322}
_RECORDINGS = {"mov", "matroska", "avi"}


def stream_frames(
    address: str,
    interval_s: float,
    notify: Notify,
    stop: threading.Event,
    turn: Turn | None = None,
) -> Generator[Frame, None, None]:
    """A frame every `interval_s` until `stop` is set. Raises `InputError` if none ever comes.

    An address that gives one picture is asked again each time, and one that gives a whole
    recording is read once. No `turn` is held while a camera is waited for.
    """
    scheme, _, rest = address.partition("://")
    if scheme.lower() not in SCHEMES:
        raise InputError(f"A stream's address must begin with one of: {', '.join(SCHEMES)}.")
    camera = _Camera(f"{scheme.lower()}://{rest}", interval_s, notify)
    try:
        container = camera.connect_first(stop)
        if container.duration and _RECORDINGS & set(container.format.name.split(",")):
            with container:
                yield from in_turn(sampled_frames(container, interval_s, camera.name), turn)
        else:
            with closing(camera.arrivals(container, stop)) as arrivals:
                for arrival in arrivals:
                    yield from in_turn(camera.unpacked(arrival), turn)
    except av.FFmpegError as error:
        if isinstance(error, OSError) and (fault := _certificate_fault(address)):
            raise InputError(f"Cannot read {camera.name}: {fault}.") from None
        raise InputError(
            f"Cannot read {camera.name}: {_cause(error)}. Check the address, user and password, "
            "and write @, / or # in a password as %40, %2F or %23."
        ) from None


class _Arrival(NamedTuple):
    """A JPEG waits as its bytes, since hundreds of cameras may be waiting at once."""

    content: list[av.VideoFrame | bytes]
    number: int
    clock_s: float
    time: datetime


class _Camera:
    """Decodes in a thread of its own, so that slow analysis never builds up a delay."""

    def __init__(self, address: str, interval_s: float, notify: Notify) -> None:
        self.name = without_secrets(address)
        self._address, self._interval_s, self._notify = address, interval_s, notify
        self._newest: _Arrival | None = None
        self._hangs_up, self._began_s = interval_s >= HANGING_UP_S, time.monotonic()
        self._arrived, self._closed = threading.Event(), threading.Event()
        self._count = 0
        self._lost = False

    def connect_first(self, stop: threading.Event) -> InputContainer:
        for _ in range(FIRST_TRIES - 1):
            try:
                return self._connect()
            except ConnectionError:
                stop.wait(FIRST_PAUSE_S)
        return self._connect()

    def arrivals(
        self, container: InputContainer, stop: threading.Event
    ) -> Generator[_Arrival, None, None]:
        video_stream(container, self.name)
        reader = threading.Thread(target=self._read, args=(container,), daemon=True)
        reader.start()
        try:
            while not stop.is_set():
                if not self._arrived.wait(1 if self._hangs_up else 0.1) or self._newest is None:
                    if not reader.is_alive():
                        raise InputError(f"{self.name} sends no pictures. Check the address.")
                    continue
                self._arrived.clear()
                arrival, taken_s = self._newest, time.monotonic()
                if arrival.content:
                    yield arrival
                    if not self._hangs_up:
                        stop.wait(taken_s + self._interval_s - time.monotonic())
        finally:
            self._closed.set()
            reader.join(1)

    def unpacked(self, arrival: _Arrival) -> Iterator[Frame]:
        """Its one frame, unless that is damaged. The arrival is left empty."""
        content = arrival.content.pop()
        try:
            if isinstance(content, bytes):
                picture = read_picture(io.BytesIO(content))
            else:
                picture = upright(content)
        except InputError as error:
            self._notify(f"A frame of {self.name} is passed over. {error}")
        else:
            yield Frame(picture, arrival.number, arrival.clock_s - self._began_s, arrival.time)

    def _connect(self) -> InputContainer:
        options = {
            "rtsp_flags": "prefer_tcp",
            "protocol_whitelist": "rtsp,rtsps,rtp,udp,tcp,tls,http,https,httpproxy,crypto",
            "tls_verify": "1",
            "ca_file": _authorities(),
        }
        return av.open(self._address, options=options, timeout=SILENCE_S, metadata_errors="replace")

    def _read(self, first: InputContainer) -> None:
        container: InputContainer | None = first
        pause_s = FIRST_PAUSE_S
        while not self._closed.is_set():
            before, cause = self._count, "the stream ended"
            due_s = time.monotonic() + self._interval_s
            try:
                with container or self._connect() as opened:
                    self._decode(opened)
            except av.FFmpegError as error:
                cause = _cause(error)
            except InputError as error:
                cause = str(error)
            container = None
            if not self._count or self._closed.is_set():
                return
            if self._count == before + 1:
                self._closed.wait(due_s - time.monotonic())
                continue
            pause_s = FIRST_PAUSE_S if self._count > before else min(2 * pause_s, LONGEST_PAUSE_S)
            if not self._lost:
                lost = f"Lost {self.name} ({cause}). Reconnecting until it is back."
                self._notify(Fault(lost, "stream"))
            self._lost = True
            self._closed.wait(pause_s)

    def _decode(self, container: InputContainer) -> None:
        stream = video_stream(container, self.name)
        keeps_bytes = self._hangs_up and stream.codec_context.name == "mjpeg"
        for number, packet in enumerate(container.demux(stream)):
            if self._closed.is_set():
                return
            try:
                decoded = packet.decode()
            except av.InvalidDataError:
                continue
            for frame in decoded:
                if self._hangs_up and not frame.key_frame and number < _MOST_BEFORE_KEY_FRAME:
                    continue
                if self._lost:
                    self._notify(Mended(f"{self.name} is back.", "stream"))
                content = bytes(packet) if keeps_bytes else frame
                self._newest = _Arrival([content], self._count, time.monotonic(), datetime.now(UTC))
                self._count, self._lost = self._count + 1, False
                self._arrived.set()
                if self._hangs_up:
                    return


def _authorities() -> str:
    """FFmpeg takes one file of them: the user's or the system's, or else the public ones."""
    return ssl.get_default_verify_paths().cafile or certifi.where()


def _certificate_fault(address: str) -> str | None:
    """FFmpeg reports a refused certificate as a failure to read, so the camera is asked again."""
    try:
        parts = urlsplit(address)
        if parts.scheme in _SECURE_PORTS and parts.hostname:
            place = parts.hostname, parts.port or _SECURE_PORTS[parts.scheme]
            context = ssl.create_default_context(cafile=_authorities())
            with socket.create_connection(place, SILENCE_S) as connection:
                context.wrap_socket(connection, server_hostname=parts.hostname).close()
    except (OSError, ValueError) as error:
        return distrust(error)
    return None


def _cause(error: av.FFmpegError) -> str:
    """FFmpeg's own message names the address, password and all, so only its code is used."""
    return "no answer in time" if isinstance(error, av.ExitError) else str(error.strerror)
