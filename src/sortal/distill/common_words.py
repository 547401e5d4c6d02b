"""Fewer words, for learners that hold every column in full."""

import numpy as np

from sortal.arrays import largest
from sortal.data.schema import Kind
from sortal.data.table import Table
from sortal.models.likelihoods import word_block
from sortal.prepare.chain import Chain
from sortal.prepare.selection import Select

MAX_WORDS = 1000


def with_common_words(table: Table) -> Chain:
    """The table with only the words that most rows have. No label has a say, so none can leak."""
    chain, words = Chain(table), np.array(table.schema.indices(Kind.WORD))
    if len(words) > MAX_WORDS:
        having = (word_block(table, words) > 0).T @ table.weights
        rare = np.delete(words, largest(having, MAX_WORDS))
        kept = np.setdiff1d(np.arange(len(table.schema.columns)), rare)
        chain.add(Select(table.schema, tuple(kept.tolist())))
    return chain
