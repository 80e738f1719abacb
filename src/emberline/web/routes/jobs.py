"""Following and cancelling jobs."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends, Query

from emberline.web.jobs import Job, JobState
from emberline.web.routes.needs import TheJobs
from emberline.web.workspace import NotFoundError

router = APIRouter(tags=["jobs"])


async def _job(id: str, jobs: TheJobs) -> Job:
    if job := jobs.get(id):
        return job
    raise NotFoundError("There is no such job. Jobs are forgotten when the server stops.")


TheJob = Annotated[Job, Depends(_job)]


@router.get("/jobs")
async def unfinished_jobs(jobs: TheJobs) -> list[JobState]:
    """The jobs that are queued or running."""
    return [job.state for job in jobs.unfinished()]


@router.get("/jobs/{id}")
async def job_state(job: TheJob, wait: Annotated[float, Query(ge=0, le=60)] = 0) -> JobState:
    """A job's progress or result, as soon as it ends or after `wait` seconds."""
    if wait:
        await asyncio.wait([asyncio.wrap_future(job.future)], timeout=wait)
    return job.state


@router.delete("/jobs/{id}")
async def cancel_job(job: TheJob) -> JobState:
    """Stop a job at its next step."""
    job.cancel()
    return job.state
