"""What the server knows of a kept thing beyond its files. It lies hidden in it, or beside it."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from emberline.runtime.atomic import working_file
from emberline.runtime.in_memory import each_source
from emberline.web.workspace import Workspace

_ONE_CHANGE = threading.Lock()

AlertMark = Literal["acknowledged", "removed"]


class Label(BaseModel):
    """What the command line or an earlier version wrote has none, and gets the empty one."""

    format_version: Literal[1] = 1
    title: str | None = None
    """The user's name for it."""
    request: dict[str, Any] | None = None
    """What was asked for, with paths as names."""
    inputs: list[str] = []
    result: dict[str, Any] = {}
    """What its job said that its files do not."""
    refusal: str | None = None
    """Why an upload could not be read as it stood."""
    marks: dict[str, AlertMark] = {}


def label_file(path: Path) -> Path:
    if path.is_dir():
        return path / ".emberline.label"
    return path.with_name(f".emberline.{path.name}.label")


def read_label(path: Path) -> Label:
    file = label_file(path)
    try:
        return Label() if file.is_symlink() else Label.model_validate_json(file.read_bytes())
    except (OSError, ValidationError):
        return Label()


@contextmanager
def changing_label(path: Path) -> Iterator[Label]:
    with _ONE_CHANGE:
        yield (label := read_label(path))
        with working_file(label_file(path)) as scratch:
            scratch.write_text(label.model_dump_json(), encoding="utf-8")


def note_origin(
    path: Path, request: BaseModel, workspace: Workspace, others: Sequence[Path] = (), **result: Any
) -> None:
    """Keep the `request` that made `path`. Its paths, and the `others`, are the inputs."""
    inputs = [*map(workspace.name, others)]

    def named(file: Path) -> str:
        inputs.append(workspace.name(file))
        return inputs[-1]

    given = each_source(request.model_dump(exclude_defaults=True), named)
    with changing_label(path) as label:
        label.request, label.inputs, label.result = given, inputs, result
