"""Drawn lookout views through the shipped network of change. The detector sees pure colours."""

import json
from functools import cache

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from emberline.detect.detector import Detector
from emberline.detect.media.frames import Frame
from emberline.detect.records import read_alerts
from emberline.detect.settings import WatchOptions
from emberline.detect.watch.background import Background, brightening
from emberline.detect.watch.candidates import changing_smoke, judged
from emberline.detect.watch.dismissed import dismiss_alert, dismissals_file
from emberline.detect.watch.landmarks import SAME_VIEW, fingerprint, landmarks_of, likeness, match
from emberline.detect.watch.view import Learned
from emberline.detect.watch.watcher import Watcher
from emberline.workflows.detect_watch import watch

Y, X = np.indices((240, 320))


@pytest.fixture(autouse=True)
def undecided(colour_model, monkeypatch):
    """A close look at anything else tells neither way."""
    monkeypatch.setattr(type(Detector().model), "otherwise", 0.45)


@cache
def hills(seed):
    rng = np.random.default_rng(seed)
    rough = [ndimage.gaussian_filter(rng.normal(size=Y.shape), size) * size for size in (1, 4)]
    skyline = 70 + 90 * ndimage.gaussian_filter1d(rng.normal(size=320), 20)
    haze = np.exp(-(Y - 60).clip(0) / 70)[..., None]
    ground = (70 + 35 * sum(rough))[..., None] * (1, 1, 0.7) * (1 - haze) + haze * (130, 150, 175)
    return np.where((skyline < Y)[..., None], ground, (190, 210, 240))


def with_plume(levels, x, minutes, y=130):
    """Puffs that rise and lean from x and y, and have done so for `minutes`."""
    rng, depth = np.random.default_rng([x, int(60 * abs(minutes))]), np.zeros(Y.shape)
    for age in np.arange(0, min(minutes, 6), 0.25):
        right, up = np.array([3, 3]) * age + rng.normal(0, 0.5 * age, 2)
        reach = np.hypot(X - x - right, Y - y + up) / (1.5 + age)
        depth += 0.5 / (1 + age) * np.exp(-(reach**2))
    return levels + (1 - np.exp(-depth))[..., None] * ((195, 200, 210) - levels)


def shot(levels, number, shake_px=0.0, gain=1.0, size=(320, 240)):
    rng = np.random.default_rng(number)
    shaken = ndimage.shift(levels, (*rng.normal(0, shake_px, 2), 0), order=1, mode="nearest")
    noisy = (gain * shaken + rng.normal(0, 1, Y.shape)[..., None]).clip(0, 255)
    return Image.fromarray(noisy.astype(np.uint8)).resize(size)


def alerts_of(pictures, interval_s=60):
    watcher = Watcher(Detector(), WatchOptions())
    frames = (Frame(picture, n, n * interval_s) for n, picture in enumerate(pictures))
    return [alert for frame in frames for alert in watcher.see(frame).alerts]


def stands_at(alert, x, y=130):
    bounds = alert.box.bounds.scaled(320 / alert.size[0], 240 / alert.size[1]).grown(6)
    return bounds.x0 < x < bounds.x1 and bounds.y0 < y < bounds.y1 and bounds.area < 70**2


def test_exposure_and_a_slight_shake_are_no_change_and_a_veil_is():
    before = ndimage.gaussian_filter(hills(0)[..., 1], 1).astype(np.float32)
    now = 0.8 * ndimage.shift(before, (0.3, -0.4), mode="nearest") + 10
    now[150:160, 40:50] += 12
    gain = brightening(before, now)
    assert gain[150:160, 40:50].mean() == pytest.approx(12, abs=0.5)
    assert np.abs(gain[170:]).mean() < 0.25 * np.abs(now - 0.8 * before - 10)[170:].mean()


def test_one_overexposed_frame_leaves_no_change_behind():
    usual = np.moveaxis(hills(0), 2, 0).astype(np.float32)
    usual[:, 150:170, 40:60] = 245
    background = Background(usual)
    for gain in (1.2, 1):
        background.learn((gain * usual).clip(0, 255), 60)
    assert np.abs(background.last_difference).max() < 2


@pytest.mark.parametrize("seed", range(3))
def test_a_view_is_known_again_when_shifted_and_dimmed_and_no_other_is(seed):
    shift = np.random.default_rng(seed).uniform(-6, 6, 2)
    known, other = (hills(each)[..., 1].astype(np.float32) for each in (seed, seed + 1))
    moved = 0.5 * ndimage.shift(known, shift, order=1, mode="nearest")
    known, other, moved = map(landmarks_of, (known, other, moved))
    alike, found = match(known, moved)
    assert np.multiply(found, Y.shape) == pytest.approx(shift, abs=0.4)
    assert match(known, other)[0] < SAME_VIEW < alike
    assert likeness(fingerprint(known), fingerprint(other)) < SAME_VIEW


CAMERAS = {
    "steady": lambda n: {},
    "shaking": lambda n: {"shake_px": 2},
    "at dusk": lambda n: {"gain": 0.96**n * (1 + 0.08 * (n % 2))},
    "resized": lambda n: {"size": (640, 480) if n < 3 else (480, 360)},
}


@pytest.mark.parametrize("camera", CAMERAS)
def test_a_thin_plume_alerts_once_within_minutes_and_nothing_does_before(camera):
    pictures = (shot(with_plume(hills(0), 100, n - 5), n, **CAMERAS[camera](n)) for n in range(12))
    [alert] = alerts_of(pictures)
    assert (6 < alert.frame <= 10, stands_at(alert, 100)) == (True, True)


def test_a_fire_that_already_burns_does_not_hide_a_new_one_elsewhere():
    def view(n):
        return shot(with_plume(with_plume(hills(0), 230, n - 2), 60, n - 9), n)

    first, second = alerts_of(map(view, range(15)))
    assert (stands_at(first, 230), stands_at(second, 60)) == (True, True)


def test_a_patch_must_be_plainer_where_the_rest_of_the_view_has_lately_mimicked_smoke():
    def score(rival_odds, rival_column):
        now, earlier = np.full((2, 60, 80), -9, np.float32)
        now[30:33, 20:23] = earlier[30:33, 20:23] = 4
        rival = earlier.copy()
        rival[30, rival_column] = rival_odds
        learned = Learned(now, [rival] * 4 + [earlier] * 2, 0 * now + 100, 0 * now)
        candidates, _ = changing_smoke(shot(hills(0), 0), learned, Detector())
        [sighting] = judged(candidates, 0.5)
        return sighting.box.score

    calm = score(-9, 60)
    assert score(4, 60) < score(0, 60) < calm == score(4, 25)


def test_a_stream_of_frames_seconds_apart_alerts_on_a_plume_that_takes_minutes():
    pictures = (shot(with_plume(hills(0), 100, n / 6 - 1), n) for n in range(33))
    [alert] = alerts_of(pictures, 10)
    assert stands_at(alert, 100)


def test_each_preset_view_is_learned_apart_and_alerts_for_its_own_fire():
    def view(n):
        lit = {0: 3, 1: 99, 2: 4}[n % 3]
        return shot(with_plume(hills(n % 3), 100, n // 3 - lit), n, shake_px=1.5)

    alerts = alerts_of(map(view, range(30)), 20)
    assert [(alert.number, alert.frame % 3) for alert in alerts] == [(1, 0), (2, 2)]


def test_a_camera_on_the_move_alerts_once_on_a_fire_that_it_follows():
    pictures = [shot(hills(n), n) for n in range(6)]
    for picture in pictures:
        picture.paste("blue", (100, 100, 130, 130))
    assert [alert.frame for alert in alerts_of(pictures, 1)] == [2]


@pytest.mark.parametrize(("case", "alerts"), [("lamp", 0), ("switched on", 0), ("flames", 1)])
def test_by_night_a_light_alerts_only_if_it_moves_as_flames_do(case, alerts):
    def night(n):
        levels = 0.15 * hills(0)
        top = 120 - 8 * (n % 2) * (case == "flames")
        if n > 2 or case != "switched on":
            levels[top:130, 100:112] = (235 + 8 * (n % 2), 0, 0)
        return shot(levels, n)

    assert len(alerts_of(map(night, range(7)))) == alerts


def test_a_quiet_camera_has_few_of_its_tiles_looked_at_and_each_in_its_turn(monkeypatch):
    detector, looks = Detector(), []
    answer = detector.model.answer
    monkeypatch.setattr(detector.model, "answer", lambda *given: looks.append(1) or answer(*given))
    watcher, counts, alerts = Watcher(detector, WatchOptions()), [], []
    for number in range(6):
        picture = shot(hills(0), number, size=(1280, 960))
        if number > 2:
            picture.paste("red", (900, 100 - 5 * (number % 2), 908, 108))
        alerts += watcher.see(Frame(picture, number, number)).alerts
        counts.append(len(looks) - sum(counts))
    assert counts[0] > 15 > 4 >= max(counts[1:])
    assert [(alert.frame, alert.box.kind) for alert in alerts] == [(5, "flame")]


def film(folder, plumes, seed=0):
    """`plumes` are the minutes at which smoke begins, by its x."""
    folder.mkdir(exist_ok=True)
    for number in range(12):
        levels = hills(seed)
        for x, lit in plumes.items():
            levels = with_plume(levels, x, number - lit)
        shot(levels, number).save(folder / f"{number}.bmp")
    return folder


def test_a_dismissed_thing_stays_quiet_and_a_plume_beside_it_does_not(emberline, tmp_path):
    out, frames = tmp_path / "ridge.jsonl", film(tmp_path / "frames", {100: 2})
    assert len(watch(frames, out).alerts) == 1
    first = out.read_bytes()
    assert "stays quiet" in emberline("detect", "dismiss", out).out
    assert (out.read_bytes(), watch(frames, out).alerts) == (first, [])
    [beside] = watch(film(frames, {100: 2, 70: 5}), out).alerts
    assert stands_at(beside, 70)
    [elsewhere] = watch(film(frames, {100: 2}, seed=1), out).alerts
    assert stands_at(elsewhere, 100)

    (tmp_path / "ridge.jsonl").write_bytes(first)
    dismiss_alert(out, 1, undo=True)
    assert json.loads(dismissals_file(out).read_text())["dismissed"] == []
    assert emberline("detect", "dismiss", out, "--undo").status == 2
    assert emberline("detect", "dismiss", out, "--line", 2).status == 2


def test_a_running_watch_heeds_a_dismissal_and_a_damaged_one_silences_nothing(painted, tmp_path):
    """Without the dismissal, the second smoke is so near that it would count as the first."""
    frames, out, notes = tmp_path / "frames", tmp_path / "a.jsonl", []
    frames.mkdir()
    for number in range(6):
        picture = painted(smoke=(100, 100, 120, 120))
        picture.paste("blue", (136, 100, 156, 120) if number > 2 else (0, 0, 0, 0))
        picture.save(frames / f"{number}.png")
    assert len(watch(frames, out).alerts) == 1
    watch(frames, out, on_alert=lambda record: record["alert"] == 1 and dismiss_alert(out))
    assert [record.box[0] // 10 for record in read_alerts(out)] == [9, 13]
    dismissals_file(out).write_text("{")
    assert len(watch(frames, out, notify=notes.append).alerts) == 1
    assert sum("cannot be read" in note for note in notes) == 1


def test_a_fire_that_grows_slowly_out_of_a_dismissed_thing_alerts(painted, tmp_path):
    frames, out = tmp_path / "frames", tmp_path / "a.jsonl"
    frames.mkdir()
    for number in range(11):
        painted(smoke=(100, 100 - 5 * number, 120, 120)).save(frames / f"{number}.png")
    watch(frames, out)
    _, top, _, bottom = dismiss_alert(out).box
    [alert] = watch(frames, out).alerts
    assert 1 < (top - alert.box.bounds.y0) / (bottom - top) < 2
