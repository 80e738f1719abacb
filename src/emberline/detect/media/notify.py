"""How a watch speaks up without ending."""

from collections.abc import Callable
from typing import Self

Notify = Callable[[str], None]
"""Called with a sentence about trouble that does not end the work."""


class _News(str):
    topic: str

    def __new__(cls, text: str, topic: str = "") -> Self:
        news = super().__new__(cls, text)
        news.topic = topic
        return news


class Fault(_News):
    """A note that the camera shows nothing new. It holds until one of its `topic` is `Mended`."""


class Mended(_News):
    """A note that such a fault is over."""
