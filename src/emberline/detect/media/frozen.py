"""A camera that serves one picture again and again, and so would show no fire."""

import zlib
from collections import deque
from collections.abc import Iterable, Iterator

from emberline.detect.media.frames import Frame
from emberline.detect.media.notify import Fault, Mended, Notify

FROZEN_S = 60.0
LONGEST_PATIENCE_S = 960.0
_LEAST_REPEATS = 2
# A stuck encoder or cache may go round a few pictures.
_REMEMBERED = 16


def noting_freezes(frames: Iterable[Frame], notify: Notify) -> Iterator[Frame]:
    """The same frames. A camera that proves to be merely slow is given longer the next time."""
    known = deque[int](maxlen=_REMEMBERED)
    patience_s, changed_s, repeats, is_told = FROZEN_S, 0.0, 0, False
    for frame in frames:
        if (checksum := zlib.crc32(frame.picture.tobytes())) not in known:
            if is_told:
                notify(Mended("The picture is changing again.", "picture"))
                patience_s = min(2 * patience_s, LONGEST_PATIENCE_S)
            known.append(checksum)
            changed_s, repeats, is_told = frame.elapsed_s, 0, False
        else:
            repeats += 1
        still_s = frame.elapsed_s - changed_s
        if not is_told and repeats >= _LEAST_REPEATS and still_s >= patience_s:
            notify(_frozen(still_s))
            is_told = True
        yield frame
    if len(known) == 1 and repeats >= _LEAST_REPEATS and frame.time and not is_told:
        notify(_frozen(still_s))


def _frozen(still_s: float) -> str:
    return Fault(
        f"The picture has not changed for {still_s:.0f} s. The camera may be frozen, and would "
        "then show no new fire. Check it.",
        "picture",
    )
