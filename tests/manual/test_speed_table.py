"""The benchmark is not run here, but it must keep up with the commands."""

import pkgutil

import pytest

from . import pages


@pytest.fixture
def everything(monkeypatch):
    monkeypatch.syspath_prepend(pages.ROOT / "benchmarks")
    return pkgutil.resolve_name("everything")


def test_every_command_has_a_case(everything, monkeypatch):
    assert everything.untimed_commands() == []
    monkeypatch.setattr(everything, "CASES", everything.CASES[1:])
    assert everything.untimed_commands() == ["demo"]


def test_every_function_has_a_call(everything, monkeypatch):
    assert everything.untimed_functions() == []
    monkeypatch.setattr("everything_functions.CALLS", everything.CALLS[1:])
    assert everything.untimed_functions() == ["example"]


def test_every_case_is_a_valid_command(everything):
    for case in everything.CASES:
        name, words = tuple(case.command.split()), case.arguments("small")
        pages.commands()[name].make_context("emberline", words[len(name) :])
        assert not case.call or callable(pkgutil.resolve_name(f"emberline.workflows.{case.call}"))


def test_writing_some_rows_keeps_the_others(everything):
    header = ["command", "input", "s"]

    def page(*rows):
        return f"Before.\n\n{everything.markdown_table(header, rows)}\nAfter.\n"

    old, new = [["a", "x", "1"], ["b", "x", ""]], [["a", "x", "3"], ["a", "y", "4"]]
    assert everything.replace_rows(page(*old), header, new) == page(new[0], old[1], new[1])
