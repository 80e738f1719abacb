"""Stopped runs, and a real Dask cluster on loopback."""

import signal
import subprocess
import sys

import numpy as np
import pytest
from shapely import Point

import emberline as em
from emberline.risk.simulated_fires import FireSet
from emberline.risk.tally import RiskJob
from emberline.runtime import cluster
from emberline.runtime.errors import InputError, SetupError
from emberline.runtime.journal import NOT_KEPT
from emberline.runtime.workers import Workers
from emberline.spread.risk_settings import Budget
from emberline.workflows.spread_plan import run_plan
from emberline.workflows.spread_risk import run_risk

distributed = pytest.importorskip("distributed")

WORKER = """
import asyncio, sys, distributed
async def work():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    async with distributed.Worker(sys.argv[1], nthreads=1, **loopback) as worker:
        await worker.finished()
asyncio.run(work())
"""


def assert_same(risk, other):
    assert risk.tally.keys() == other.tally.keys()
    for name, values in risk.tally.items():
        assert values.tobytes() == other.tally[name].tobytes(), name


def stop_at(fires):
    def progress(stage, done, total):
        if done >= fires:
            raise KeyboardInterrupt

    return progress


@pytest.fixture
def batches(monkeypatch):
    """The batches that are burned in this process."""
    burned, burn = [], RiskJob.__call__
    monkeypatch.setattr(RiskJob, "__call__", lambda job, at: burned.append(at) or burn(job, at))
    return burned


@pytest.fixture
def scheduler(tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=0, protocol="tcp", **options) as empty:
        yield empty.scheduler_address


def test_a_stopped_run_repeats_no_batch_and_gives_the_same(plain, tmp_path, batches):
    settings, out = plain.settings(640, 2), tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        run_risk(settings, out, progress=stop_at(400))
    (kept,) = tmp_path.glob("out.unfinished-*")
    assert (kept / "totals").exists()
    assert len(list(kept.iterdir())) < 30
    assert not out.exists()
    resumed = run_risk(settings, out)
    assert sorted(batches) == list(range(64))
    assert not kept.exists()
    assert_same(resumed, run_risk(settings))


def test_damaged_or_foreign_work_is_not_used(plain, tmp_path):
    settings, out = plain.settings(64), tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        run_risk(settings, out, progress=stop_at(10))
    plain.days(wind_speed_ms=2.5, wind_from_deg=90)
    with pytest.raises(KeyboardInterrupt):
        run_risk(settings, out, progress=stop_at(5))
    cut = list(tmp_path.glob("out.unfinished-*/3"))
    assert len(cut) == 2
    for file in cut:
        file.write_bytes(file.read_bytes()[:-40])
    assert_same(run_risk(settings, out), run_risk(settings))
    assert not list(tmp_path.glob("out.*"))


def assert_same_plan(plan, other):
    assert [each.segment for each in plan.breaks] == [each.segment for each in other.breaks]
    assert all(map(np.array_equal, plan.trial, other.trial))


@pytest.mark.parametrize(("stage", "done"), [("Planning", 50), ("Judging on fresh fires", 32)])
def test_a_stopped_plan_burns_less_and_gives_the_same(plain, tmp_path, monkeypatch, stage, done):
    burned, burn = [], FireSet.burn
    monkeypatch.setattr(FireSet, "burn", lambda *given: burned.append(1) or burn(*given))

    def plan_and_burns(*out, **options):
        burned.clear()
        return run_plan(plain.settings(64), Budget(12, "ha"), *out, **options), len(burned)

    def stop(at, so_far, _):
        if at == stage and so_far >= done:
            raise KeyboardInterrupt

    whole, burns = plan_and_burns()
    with pytest.raises(KeyboardInterrupt):
        plan_and_burns(tmp_path / "out", progress=stop)
    before_the_stop = len(burned)
    resumed, burns_again = plan_and_burns(tmp_path / "out")
    assert burns - burns_again > 0.5 * before_the_stop
    assert_same_plan(resumed, whole)
    assert not list(tmp_path.glob("out.*"))


def test_a_cluster_that_loses_workers_gives_the_local_results(
    plain, scheduler, tmp_path, monkeypatch
):
    """Each job loses one, and none can see the files."""
    house = plain.features("house.geojson", (Point(50, 30), {"value": 0.3}))
    monkeypatch.chdir(plain.folder)
    plain.text("slow.adj", "102 0.5")
    fire = {"start": "2020-07-02T12:00-06:00", "hours": 1, "wind_speed": "5m/s", "wind_from": 270}

    def risk(scheduler=None, **options):
        settings = plain.settings(640, 2, assets=house, spotting=True)
        return run_risk(settings, workers=Workers(scheduler), **options)

    def plan(**options):
        return run_plan(plain.settings(20), Budget(8, "ha"), **options)

    def forecast(**options):
        place = plain.grid.lon_lat(30, 10)
        return em.forecast(".", place, adj="slow.adj", members=60, **fire, **options).to_xarray()

    def start():
        command = [sys.executable, "-c", WORKER, scheduler]
        workers.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))

    def losing_one(job, stage):
        def kill_one(at, done, total):
            if at == stage and total / 5 < done < total and workers[-2].poll() is None:
                workers[-2].kill()
                workers[-2].wait()

        client.wait_for_workers(2, timeout=120)
        result = job(scheduler=scheduler, progress=kill_one)
        assert workers[-2].returncode == -signal.SIGKILL
        return result

    workers = []
    try:
        start(), start()
        with distributed.Client(scheduler, set_as_default=False) as client:
            remote = losing_one(risk, "Burning")
            assert np.count_nonzero(remote.tally["fires"]["loss"])
            assert_same(remote, risk())
            start()
            assert_same_plan(losing_one(plan, "Planning"), plan())
            start()
            assert losing_one(forecast, "Burning").identical(forecast())
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()


def test_a_cluster_without_workers_or_scheduler_is_reported(scheduler, monkeypatch):
    for name in ("PATIENCE_S", "_POLL_S"):
        monkeypatch.setattr(cluster, name, 0.05)
    with pytest.raises(SetupError, match="no worker"):
        list(NOT_KEPT.map(abs, [1], Workers(scheduler)))
    with pytest.raises(InputError, match="No Dask scheduler"):
        list(NOT_KEPT.map(abs, [1], Workers("unknown://127.0.0.1")))
