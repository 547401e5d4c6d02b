"""Error-correcting output codes."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from sortal.arrays import Ints
from sortal.base import core_of
from sortal.data.schema import Schema
from sortal.ensembles.bags import member_seeds
from sortal.errors import SortalError
from sortal.models.code import CODE, Code
from sortal.multiclass.coded import CodedLearner, limit_members
from sortal.multiclass.design import MAX_SEARCHED_LENGTH, exhaustive_code, searched_code
from sortal.multiclass.given import given_code, parsed_words
from sortal.parameters import CLASSIFIER, JOBS, NONE, SEED, instance, one_of, whole

_MOST_FOR_EXHAUSTIVE = 7


class ECOCClassifier(CodedLearner):
    """Gives each class a codeword, learns each bit, and answers with the nearest codeword.

    If any two codewords differ in d bits, the answer is right though (d - 1) // 2 members err. That
    pays only if members err on different rows, so columns are kept unlike each other too. Gaps are
    left to the inner learner.

    A class's probability grows with the product of the members' probabilities for its bits, to the
    power of one over the mean distance between codewords. If that puts another class ahead of the
    winner, the winner's is raised just above it.

    Parameters
    ----------
    estimator : classifier, optional
        The inner learner; by default `c45`. Its classes are 1 and 0.
    code : "auto", "exhaustive", list or dict, default="auto"
        "exhaustive" has every way to part K classes, in 2**(K - 1) - 1 bits. "auto" is that for up
        to 7 classes, and otherwise searches for a code of 10 log2(K) bits: 48 for 26 classes, and
        77 for 200. Your own code has a codeword for each class, in the order of `classes_` or by
        name. A codeword is text such as "0110", or a list of 0 and 1, or of -1 and 1. A class is
        left out of a member by "." in text, or by 0 among -1 and 1.
    n_estimators : int, optional
        The bits of an "auto" code, up to 500. No more are used than the exhaustive code has.
    decoding : {"probability", "hamming"}, default="probability"
        The nearest codeword to the members' probabilities, by L1 distance; or to their answers,
        with a tie broken by the probabilities.
    random_state : int, default=0
        Seeds the search.
    n_jobs : int, optional
        Threads; -1 for all cores.

    Notes
    -----
    Dietterich and Bakiri, "Solving Multiclass Learning Problems via Error-Correcting Output Codes"
    (1995). The default length and the treatment of left-out classes are from Allwein, Schapire and
    Singer (2000). Departure: one search serves for all sizes, where the paper selects columns,
    climbs at random or uses BCH codes.

    Examples
    --------
    >>> import sortal
    >>> X, y = [[n] for n in range(40)], [n // 10 for n in range(40)]
    >>> clf = sortal.learner("ecoc(c45)").fit(X, y)
    >>> print(*sortal.describe(clf).splitlines()[3:9], sep="\\n")
    0      1111111
    1      0000111
    2      0011001
    3      0101010
    <BLANKLINE>
    The least distance between codewords is 4, which corrects 1 error.
    """

    _scheme = CODE
    _allowed = {
        "estimator": CLASSIFIER | NONE,
        "code": one_of("auto", "exhaustive")
        | instance((list, tuple, np.ndarray, Mapping), "a list or dict of codewords"),
        "n_estimators": NONE | whole(1, MAX_SEARCHED_LENGTH),
        "decoding": one_of("probability", "hamming"),
        "random_state": SEED,
        "n_jobs": JOBS,
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        code: Any = "auto",
        n_estimators: int | None = None,
        decoding: str = "probability",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.code = code
        self.n_estimators = n_estimators
        self.decoding = decoding
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def code_book_(self) -> Ints:
        """Classes by members: 1 and -1 for the two sides, and 0 where a class is left out."""
        return np.array(core_of(self, Code).code)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not isinstance(self.code, str):
            parsed_words(self.code)
        is_auto = isinstance(self.code, str) and self.code == "auto"
        if self.n_estimators is not None and not is_auto:
            raise SortalError("code sets the number of members, so leave n_estimators out.")

    def _codewords(self, schema: Schema, present: Ints) -> Ints:
        if not isinstance(self.code, str):
            return given_code(self.code, schema, present)
        n_classes = len(present)
        longest, shortest = 2 ** (n_classes - 1) - 1, (n_classes - 1).bit_length()
        if self.code == "exhaustive":
            limit_members("an exhaustive code", n_classes, longest, "Use code=auto.")
            return exhaustive_code(n_classes)
        is_few = n_classes <= _MOST_FOR_EXHAUSTIVE
        length = self.n_estimators or (longest if is_few else math.ceil(10 * math.log2(n_classes)))
        if length >= longest:
            return exhaustive_code(n_classes)
        if length < shortest:
            raise SortalError(
                f"n_estimators must be at least {shortest} to tell {n_classes:,} classes apart."
            )
        return searched_code(n_classes, int(length), member_seeds(self.random_state, 1)[0])
