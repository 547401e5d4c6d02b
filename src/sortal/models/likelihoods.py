"""The terms of naive Bayes: the log likelihood of a level, a word or a number in each class."""

from sortal.models.additive import (
    LevelLikelihoods,
    NormalDensities,
    WordLikelihoods,
    WordPresences,
    word_block,
)

__all__ = ["LevelLikelihoods", "NormalDensities", "WordLikelihoods", "WordPresences", "word_block"]
