"""A single tree reads the user's array where it lies, and is the tree that any table gives."""

import tracemalloc
from dataclasses import fields

import numpy as np
import pytest

import sortal
from sortal.data.encoding import training_table
from sortal.trees.engine import state, steps

LAYOUTS = {
    "by row": np.ascontiguousarray,
    "by column": np.asfortranarray,
    "every other cell": lambda X: X.repeat(2, axis=0).repeat(2, axis=1)[::2, ::2],
    "backwards": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "float32": lambda X: X.astype(np.float32),
}


def noisy(n_rows, n_columns):
    rng = np.random.default_rng(0)
    X = rng.integers(-50, 50, (n_rows, n_columns)).astype(float)
    return X, (X[:, 0] + X[:, 1] > 0) ^ (rng.random(n_rows) < 0.05)


@pytest.mark.parametrize("spec", ["cart(prune=False)", "c45", "c50", "hunt(gaps='branch')"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_tree_from_one_kernel(spec, layout):
    X, y = noisy(300, 4)
    X[::7, 1] = np.nan
    weights = np.arange(300) % 3 if spec == "c45" else None
    expected = sortal.learner(spec).learn(training_table(X, y, weights))
    given = LAYOUTS[layout](X.copy())
    found = sortal.learner(spec).fit(given, y, weights).model_
    for field in fields(expected)[1:]:
        np.testing.assert_array_equal(getattr(found, field.name), getattr(expected, field.name))
    assert len(steps.advance.signatures) == 1
    assert given.flags.writeable
    assert np.array_equal(given, X, equal_nan=True)


@pytest.mark.parametrize("spec", ["cart(prune=False, max_surrogates=0)", "c45"])
def test_a_tree_needs_less_room_than_a_copy_of_its_rows(spec):
    X, y = noisy(20_000, 60)
    classifier = sortal.learner(spec).fit(X[:100], y[:100])
    tracemalloc.start()
    try:
        classifier.fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 0.9 * X.nbytes


def test_a_frontier_may_outgrow_its_first_room():
    """Each of 3,000 levels opens a node at once, and only the second column can finish them."""
    level, x = np.divmod(np.arange(12_000), 4)
    X = np.array([[f"l{code}" for code in level], x], dtype=object).T
    y = np.where(x == 0, 0, 1 + level % 5)
    classifier = sortal.learner("hunt(criterion='entropy')").fit(X, y)
    assert classifier.model_.n_children[0] == 3000
    assert (sortal.size(classifier), classifier.score(X, y)) == (6000, 1.0)


def test_every_test_that_has_room_has_a_place_for_the_end_of_its_keys():
    tests = state.seedling(np.ones(2), 2).tests
    for _ in range(30):
        tests = state.with_room(tests, len(tests.column) + 1, 0)
        assert len(tests.start) > len(tests.column) == len(tests.kind) == len(tests.scores)
