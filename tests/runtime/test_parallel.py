from contextvars import ContextVar

from emberline.runtime.parallel import map_in_order


def test_results_keep_their_order_and_tasks_see_the_callers_context():
    offset = ContextVar("offset", default=0)
    offset.set(100)
    assert list(map_in_order(lambda n: n + offset.get(), range(20), 3)) == list(range(100, 120))
