"""Drawn plumes that lie flat, whose shape alone does not say from which end they rise."""

import numpy as np
import pytest
from PIL import Image

from emberline.detect.boxes import Box, Rectangle
from emberline.detect.locate.smoke_base import find_base
from emberline.detect.media.frames import Frame
from emberline.detect.watch.alerts import Sighting, Tracker

BOUNDS = Rectangle(200, 230, 300, 250)
BOX = Box("smoke", 0.9, BOUNDS, (250, 250))


def base_of(first_bounds):
    ground = np.random.default_rng(0).integers(60, 64, (480, 640, 3), np.uint8)
    mask = np.zeros((480, 640), bool)
    mask[232:248, 202:298] = True
    smoky = Image.fromarray(np.where(mask[..., None], np.uint8(180), ground))
    return find_base(smoky, BOX, mask, Image.fromarray(ground), first_bounds)


@pytest.mark.parametrize(("first_x", "end_x"), [(200, 202), (275, 298)])
def test_smoke_rises_from_the_end_at_which_it_was_first_seen(first_x, end_x):
    base = base_of(Rectangle(first_x, 230, first_x + 25, 250))
    assert base.pixel[0] == pytest.approx(end_x, abs=5) and base.error_px[0] < 5


def test_the_error_of_smoke_that_was_not_seen_to_spread_reaches_both_its_ends():
    base = base_of(BOUNDS)
    assert all(abs(base.pixel[0] - end_x) < 2.5 * base.error_px[0] for end_x in (202, 298))


def test_an_alert_keeps_its_first_sighting_through_a_change_of_size():
    tracker, first = Tracker(), Box("smoke", 0.1, Rectangle(100, 115, 110, 125), (105, 125))
    tracker.update(Frame(Image.new("RGB", (320, 240)), 0, 0), [Sighting(first, is_hint=True)])
    [alert] = tracker.update(Frame(Image.new("RGB", (640, 480)), 1, 60), [Sighting(BOX)])
    assert alert.first_bounds == (200, 230, 220, 250)
