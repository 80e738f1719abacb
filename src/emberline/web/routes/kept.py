"""Everything that the workspace keeps, whatever its kind."""

from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import Field

from emberline.web.kept import shelf
from emberline.web.kept.kinds import Thing
from emberline.web.kept.survey import Survey
from emberline.web.routes.needs import Body, Named, TheWorkspace

router = APIRouter(tags=["kept"])


class NewTitle(Body):
    title: Annotated[str, Field(max_length=200)]


def _thing(path: Named, workspace: TheWorkspace) -> Thing:
    return shelf.thing_at(path, workspace)


TheThing = Annotated[Thing, Depends(_thing)]


@router.get("/kept")
def everything(workspace: TheWorkspace) -> list[shelf.Kept]:
    """The runs, ratings, outlooks, models, scans, watches, places and uploads, newest first."""
    return shelf.listing(workspace)


@router.patch("/kept")
def rename(thing: TheThing, request: NewTitle, workspace: TheWorkspace) -> shelf.Kept:
    """Give one of them a `title`. Its `path` stays."""
    shelf.rename(thing, request.title)
    return shelf.kept(thing, Survey(workspace))


@router.get("/kept/dependants")
def dependants(thing: TheThing, workspace: TheWorkspace) -> shelf.Dependants:
    """What deleting one of them would affect."""
    return shelf.dependants(thing, workspace)


@router.delete("/kept", status_code=204)
def delete(thing: TheThing, workspace: TheWorkspace, anyway: bool = False) -> None:
    """Delete one of them. If it has dependants, only with `anyway`."""
    shelf.delete(thing, workspace, anyway=anyway)
