"""The parts of tree growth that an algorithm chooses."""

from typing import NamedTuple

from sortal.jit import inlined

GINI, ENTROPY, GAIN_RATIO, ERROR, TWOING, CHI_SQUARE, AUC = range(7)
CRITERIA = ("gini", "entropy", "gain_ratio", "error", "twoing", "chi_square", "auc")

MULTIWAY, BINARY, MERGED, THRESHOLD, EXCLUDED = range(5)
NOMINAL_SPLITS = ("multiway", "binary", "merged")

FRACTIONAL, SURROGATE, BRANCH = range(3)
GAPS = ("fractional", "surrogate", "branch")

# BEST takes the criterion's best split. The others penalise thresholds, and take the best gain
# ratio among the splits whose gain reaches a floor.
BEST, C45, C50 = range(3)

UNLIMITED = 2**62


class Recipe(NamedTuple):
    criterion: int = GINI
    selection: int = BEST
    nominal_split: int = MULTIWAY
    ordinal_split: int = THRESHOLD
    max_intervals: int = 2
    gaps: int = FRACTIONAL
    max_surrogates: int = 0
    own_rows_only: bool = False
    """Whether the tree will see only its table's rows, so that most splits need no surrogate."""
    max_depth: int = UNLIMITED
    max_leaves: int = UNLIMITED
    """If limited, the tree grows best-first."""
    min_split: float = 0.0
    min_leaf: float = 0.0
    min_errors: float = 0.0
    """A node with no more errors than this stays a leaf."""
    min_gain: float = 0.0
    significance: float = 1.0
    """The largest p-value that a split's chi-square test may have."""
    average_share: float = 1.0
    """How much of C50's floor is the average gain; the rest is the cost of naming a column."""
    leaves_per_case: float = 0.0
    """If not 0, a node may have only this many branches for each of its cases."""
    tolerance: float = 1e-12
    """A candidate replaces an earlier one only if it is better by more than this."""

    def is_binary(self) -> bool:
        """Whether every split has two branches."""
        forms = {self.nominal_split, self.ordinal_split}
        return forms <= {BINARY, THRESHOLD} and self.max_intervals == 2 and self.gaps != BRANCH

    def typed(self) -> "Recipe":
        """With every field in its declared type: any other would compile the kernels again."""
        return Recipe._make(type(d)(value) for d, value in zip(Recipe(), self, strict=True))


@inlined
def reaches(weight: float, least: float) -> bool:
    """`weight >= least`, forgiving the rounding in a sum of fractional rows."""
    return weight >= least * (1 - 1e-9)
