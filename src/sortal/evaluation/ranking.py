"""Which learner is best over several data sets: mean ranks, their tests, and a diagram."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sortal.display import aligned, counted, in_series, listing, printable, quoted
from sortal.errors import SortalError, suggestion
from sortal.evaluation.results import Result, known, p_text
from sortal.evaluation.verdict import SIGNIFICANCE
from sortal.metrics import ranks as tests
from sortal.metrics.metric import merit

MAX_DATASETS = 1000
_AXIS = 41
"""The width of the diagram's axis, in characters."""


class Ranking(Result):
    """The outcome of `compare_datasets` and `rank`. It prints as tables, a diagram and a verdict.

    Attributes
    ----------
    scores : DataFrame
        Data sets by learners. A learner that failed has NaN.
    best : str
        The learner with the lowest mean rank.
    control : str
        The learner with which Holm's method compares the others.
    chi_square, f_statistic, p_value : float
        Friedman's test that all learners are alike, with Iman and Davenport's F.
    critical_difference : float
        By how much two mean ranks must differ for Nemenyi's test, at 0.05.
    """

    def __init__(
        self,
        scores: pd.DataFrame,
        *,
        is_loss: bool,
        control: str | None,
        metric: str = "score",
        show: Callable[[float], str] = "{:.4g}".format,
        remarks: Sequence[str] = (),
    ) -> None:
        merits = scores.map(lambda score: merit(score, is_loss))
        order = np.argsort(tests.ranks_of(merits.to_numpy()).sum(axis=0), kind="stable")
        self.scores, self._merits = scores.iloc[:, order], merits.to_numpy()[:, order]
        self._names = [str(name) for name in self.scores.columns]
        self._metric, self._show, self._remarks = metric, show, remarks
        self._ranks = tests.ranks_of(self._merits)
        self._means = self._ranks.mean(axis=0)
        self.best = self._names[0]
        self.control = self.best if control is None else known_learner(control, self._names)
        self.chi_square, self.f_statistic, self.p_value = tests.friedman(self._ranks)
        self.critical_difference = tests.critical_difference(self._ranks, SIGNIFICANCE)
        self._holm = tests.against_control(self._ranks, self._names.index(self.control))
        self._cliques = tests.cliques(self._means, self.critical_difference)
        self._wilcoxon = self._signed_ranks() if len(self._names) == 2 else None

    def _signed_ranks(self) -> tuple[float, float, float]:
        first, second = np.nan_to_num(self._merits, nan=-1e300).T
        return tests.signed_ranks(np.array([float(f"{gap:.9g}") for gap in first - second]))

    @property
    def results(self) -> pd.DataFrame:
        """A row for each learner, best first. `p_value` is Holm's, against the control."""
        return pd.DataFrame(self._records()).astype({"mean_score": float, "p_value": float})

    @property
    def verdict(self) -> str:
        """What the tests show, in plain words."""
        return " ".join(self._paragraphs())

    def to_dict(self) -> dict[str, Any]:
        keys = "ahead", "behind", "p_value"
        return {
            "metric": self._metric,
            "best": self.best,
            "control": self.control,
            "verdict": self.verdict,
            "friedman": {
                "chi_square": self.chi_square,
                "f_statistic": known(self.f_statistic),
                "p_value": self.p_value,
            },
            "critical_difference": self.critical_difference,
            "wilcoxon": self._wilcoxon and dict(zip(keys, self._wilcoxon, strict=True)),
            "results": self._records(),
            "datasets": [
                {"dataset": str(name), "scores": {str(k): known(v) for k, v in row.items()}}
                for name, row in self.scores.iterrows()
            ],
        }

    def _records(self) -> list[dict[str, Any]]:
        wins = (self._ranks == self._ranks.min(axis=1, keepdims=True)).sum(axis=0)
        means = self.scores.to_numpy().mean(axis=0)
        return [
            {
                "learner": name,
                "mean_rank": float(self._means[place]),
                "mean_score": known(means[place]),
                "wins": int(wins[place]),
                "p_value": known(self._holm[place]),
            }
            for place, name in enumerate(self._names)
        ]

    def _blocks(self) -> Iterator[str | list[str]]:
        yield self._heading()
        yield aligned(self._score_rows())
        yield self._diagram()
        yield self._legend()
        yield from self._remarks
        yield from self._paragraphs()

    def _heading(self) -> str:
        n, k = self.scores.shape
        return f"{counted(k, 'learner')} on {counted(n, 'data set')}, by {self._metric}."

    def _score_rows(self) -> list[list[str]]:
        rows = [["Data set", *map(printable, self._names)]]
        for name, scores in self.scores.iterrows():
            cells = ["failed" if math.isnan(score) else self._show(score) for score in scores]
            rows.append([printable(name), *cells])
        return rows

    def _rank_rows(self) -> list[list[str]]:
        rows = [["Learner", f"Mean {self._metric}", "Wins", "p", "Mean rank"]]
        for record in self._records():
            mean, p = record["mean_score"], record["p_value"]
            rows.append(
                [
                    printable(record["learner"]),
                    "" if mean is None else self._show(mean),
                    str(record["wins"]),
                    "control" if p is None else p_text(p),
                    f"{record['mean_rank']:.2f}",
                ]
            )
        return rows

    def _diagram(self) -> list[str]:
        """The table of ranks, with each one on an axis and a bar beside each clique."""
        last = str(len(self._names))
        drawn = ["1".ljust(_AXIS - len(last)) + last]
        for place, mean in enumerate(self._means):
            before = round((mean - 1) / (len(self._names) - 1) * (_AXIS - 1))
            bars = " ".join("|" if place in clique else " " for clique in self._cliques)
            drawn.append(f"{'.' * before}o{'.' * (_AXIS - 1 - before)}  {bars}")
        return aligned(self._rank_rows(), remarks=drawn)

    def _legend(self) -> str:
        return (
            "A bar joins learners that Nemenyi's test cannot tell apart: their mean ranks differ "
            f"by less than {self.critical_difference:.2f}. Each p is against "
            f"{printable(self.control)}, adjusted by Holm's method."
        )

    def _paragraphs(self) -> Iterator[str]:
        best, n = printable(self.best), len(self.scores)
        level = [printable(self._names[i]) for i in np.flatnonzero(self._means == self._means[0])]
        who = f"{best} has" if len(level) == 1 else f"{in_series(level)} share"
        yield f"{who} the best mean rank, {self._means[0]:.2f}."
        if self._wilcoxon is not None:
            yield self._pair_verdict(*self._wilcoxon)
        elif self.p_value >= SIGNIFICANCE:
            yield (
                f"The ranks differ no more than chance would explain (Friedman's test, "
                f"{_p(self.p_value)}), so these data sets do not show that any learner is better."
            )
        else:
            yield (
                "The ranks differ by more than chance would explain (Friedman's test, "
                f"{_p(self.p_value)}). {self._control_verdict()}"
            )
        if n < 5:
            yield f"With only {n} data sets, even a large difference is hard to show."

    def _pair_verdict(self, ahead: float, behind: float, p: float) -> str:
        winner, loser = map(printable, self._names if ahead >= behind else self._names[::-1])
        test = f"(Wilcoxon's signed-ranks test, {_p(p)})"
        if p >= SIGNIFICANCE:
            return f"These data sets cannot tell {winner} from {loser} {test}."
        return f"{winner} is better than {loser} by more than chance would explain {test}."

    def _control_verdict(self) -> str:
        control, own = printable(self.control), self._means[self._names.index(self.control)]
        groups: dict[str, list[str]] = {}
        for name, mean, p in zip(self._names, self._means, self._holm, strict=True):
            if name != self.control:
                relation = "is better than" if mean > own else "is worse than"
                relation = relation if p < SIGNIFICANCE else "cannot be told from"
                groups.setdefault(relation, []).append(name)
        return " ".join(
            f"{control} {relation} {in_series([printable(name) for name in names])}."
            for relation, names in groups.items()
        )


def rank(scores: Any, *, greater_is_better: bool = True, control: str | None = None) -> Ranking:
    """Rank learners by scores that you have already, as `compare_datasets` ranks its own.

    Parameters
    ----------
    scores : DataFrame or dict
        A column for each learner, and a row for each data set. NaN ranks last.
    greater_is_better : bool
        False for errors and costs.
    control : str, optional
        The learner to test the others against. By default, the one with the best mean rank.

    Examples
    --------
    >>> import sortal
    >>> sortal.rank({"tree": [0.8, 0.7, 0.9], "rules": [0.7, 0.8, 0.6]}).best
    'tree'
    """
    try:
        frame = pd.DataFrame(scores).astype(float).rename(columns=str)
    except (TypeError, ValueError):
        raise SortalError(
            "Give scores as numbers, with a column for each learner and a row for each data set. "
            "The data sets' names belong in the index."
        ) from None
    require_size(*frame.shape)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()]
        raise SortalError(f"More than one learner is named {listing(repeated)}. Rename them.")
    if np.isinf(frame.to_numpy()).any():
        raise SortalError("A score is infinite. Write NaN for a learner that failed.")
    return Ranking(frame, is_loss=not greater_is_better, control=control)


def require_size(n_datasets: int, n_learners: int) -> None:
    if n_datasets < 2 or n_learners < 2:
        raise SortalError(
            f"Ranking needs at least two learners and two data sets, not {n_learners} and "
            f"{n_datasets}."
        )
    if n_datasets > MAX_DATASETS:
        raise SortalError(f"At most {MAX_DATASETS:,} data sets can be ranked. Choose among them.")


def known_learner(name: str, names: Sequence[str]) -> str:
    if name not in names:
        hint = suggestion(name, names)
        raise SortalError(f"The control {quoted(name)} is not one of the learners. {hint}")
    return name


def _p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
