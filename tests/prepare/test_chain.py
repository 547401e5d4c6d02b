from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import sortal
from sortal.base import Capabilities, Learner
from sortal.data.encoding import encode
from sortal.data.schema import Kind
from sortal.data.text import TEXT_COLUMNS
from sortal.models.rules import RuleSet
from tests.prepare.tables import mixed

KINDS = [
    frozenset(kinds)
    for size in (1, 2, 5)
    for kinds in combinations(Kind, size)
    if Kind.NUMERIC in kinds or Kind.NOMINAL in kinds
]


@dataclass(frozen=True, eq=False)
class Even(RuleSet):
    def importances(self):
        return np.ones(len(self.schema.columns))


def fitted(**takes):
    """A fitted learner with these capabilities, and the table that it was given."""
    given = []

    class Probe(Learner):
        capabilities = Capabilities(**takes)

        def _learn(self, table):
            given.append(table)
            return Even(table.schema, (), table.class_weights()[None])

    return Probe().fit(*mixed(60)), given[0]


@pytest.mark.parametrize("kinds", KINDS, ids=lambda kinds: "+".join(sorted(kinds)))
@pytest.mark.parametrize("takes_all", [True, False])
def test_a_learner_gets_only_what_it_takes(kinds, takes_all):
    clf, table = fitted(kinds=kinds, gaps=takes_all, sparse=takes_all)
    assert table.schema.kinds <= kinds
    if not takes_all:
        assert table.block is None
        assert not np.isnan(np.delete(table.dense, table.schema.indices(Kind.TEXT), 0)).any()
    clf.model_.check()
    again = encode(clf.model_.schema, mixed(60)[0])
    for step in getattr(clf.model_, "steps", ()):
        again = step.apply(again)
    for index in range(len(table.schema.columns)):
        np.testing.assert_equal(again.values(index), table.values(index))


def test_a_learner_that_takes_everything_gets_no_steps():
    clf, _ = fitted(kinds=frozenset(Kind))
    assert isinstance(clf.model_, Even)


def test_importances_go_back_to_the_users_columns():
    clf, _ = fitted(kinds=frozenset({Kind.NUMERIC}))
    assert clf.feature_importances_ * 13 == pytest.approx([1, 3, 1, 1, 7])


def test_scaling_is_printed_and_makes_a_model_unreadable():
    assert fitted()[0].model_.readable
    clf = sortal.learner("clean(c45, scale='range')").fit(*mixed(60))
    assert not clf.model_.readable
    table = encode(clf.model_.schema, mixed(60)[0])
    for step in clf.model_.steps:
        table = step.apply(table)
    assert np.nanmax(table.values(0)) == 1
    assert "scaled day = (day - 2024-10-04) / " in sortal.describe(clf)


def test_words_are_weighted_as_the_learner_wants():
    assert fitted(words="presence")[1].block.max() == 1 < fitted()[1].block.max()


def test_a_text_with_no_words_leaves_the_priors():
    X = pd.DataFrame({"t": ["...", None, "!"]})
    X.attrs[TEXT_COLUMNS] = ["t"]
    clf = sortal.learner("naive_bayes").fit(X, [0, 1, 1])
    assert clf.predict(pd.DataFrame({"t": ["new words"]})).tolist() == [1]
