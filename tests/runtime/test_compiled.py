import importlib
import sys
from typing import NamedTuple

import numpy as np
import pytest

from emberline.runtime import compiled
from emberline.runtime.prefetch import prefetch
from emberline.runtime.references import by_reference

CALLER = """
from emberline.runtime.compiled import kernel
from some_part import part

@kernel
def whole(x):
    return part(x, 0) + part(step=1, x=x)
"""
PART = """
from emberline.runtime.compiled import inlined

@inlined
def part(x, step):
    return {} * x + step
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Import a kernel anew, whose part in another file has this factor."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "some_caller.py").write_text(CALLER)

    def again(factor):
        (tmp_path / "some_part.py").write_text(PART.format(factor))
        importlib.invalidate_caches()
        for name in "some_caller", "some_part":
            sys.modules.pop(name, None)
        return importlib.import_module("some_caller")

    return again


def test_the_cache_is_used_until_a_part_in_another_file_changes(load):
    for factor, hits in (2, 0), (2, 1), (3, 0):
        module = load(factor)
        assert module.whole(5) == 10 * factor + 1
        assert len(module.whole.stats.cache_hits) == hits
    assert module.part(5, step=2) == 17


def test_a_full_disk_does_not_stop_a_kernel(load, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(compiled._Cache, "_save_overload", full)
    assert load(4).whole(1) == 9


def test_with_nowhere_to_cache_a_kernel_runs_and_says_so(load, monkeypatch, caplog):
    monkeypatch.setattr(compiled._Cache._impl_class, "_locator_classes", [])
    compiled._warn_of_no_cache.cache_clear()
    assert load(5).whole(1) == 11
    assert "NUMBA_CACHE_DIR" in caplog.text


class Inner(NamedTuple):
    is_doubled: bool
    values: np.ndarray


class Outer(NamedTuple):
    step: int
    inner: Inner


@compiled.apart
def add_step(outer, index):
    if index == len(outer.inner.values):
        raise IndexError("Past the end.")
    outer.inner.values[index] += outer.step * (1 + outer.inner.is_doubled)


@compiled.kernel
def add_steps(outer, count):
    reference = by_reference(outer)
    for index in range(count):
        add_step(reference, index)


def test_a_part_reads_nested_fields_by_reference_and_its_error_comes_out():
    values = np.arange(3.0)
    holders = sys.getrefcount(values)
    add_steps(Outer(5, Inner(True, values)), 3)
    assert values.tolist() == [10, 11, 12]
    assert sys.getrefcount(values) == holders
    with pytest.raises(IndexError, match="Past the end"):
        add_steps(Outer(5, Inner(False, values)), 4)
    assert values.tolist() == [15, 16, 17]


@compiled.kernel
def first_after_prefetching(values, index):
    prefetch(values, index)
    return values[0, 0]


@pytest.mark.parametrize("index", [0, -(1 << 40), 1 << 55])
def test_a_prefetch_far_outside_its_array_does_no_harm(index):
    assert first_after_prefetching(np.full((2, 2), 7.0), index) == 7
