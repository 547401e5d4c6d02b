"""The main job: test learners on the same splits, and recommend one."""

import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from sortal.base import Learner
from sortal.catalog import catalogue_name
from sortal.display import printable
from sortal.errors import SortalError, notice
from sortal.evaluation import unlabelled
from sortal.evaluation.applicable import applicable_learners, is_all
from sortal.evaluation.calls import call_text
from sortal.evaluation.comparison import Comparison, Entry
from sortal.evaluation.costs import Costs
from sortal.evaluation.defaults import BASELINE, Size, default_learners
from sortal.evaluation.fits import Fits, part_of
from sortal.evaluation.journal import journal_at
from sortal.evaluation.robustness import DAMAGES, Damage, Robustness
from sortal.evaluation.study import Study, study_of
from sortal.evaluation.supervision import told_positive
from sortal.evaluation.trials import (
    Progress,
    Trial,
    Whole,
    as_list,
    distinctly_named,
    entrant,
    entrants,
    mean_train_rows,
    pooled,
)
from sortal.evaluation.verdict import Candidate
from sortal.metrics.measures import accuracy

OUT_OF_BAG_SHARE = 0.632
"""The share of distinct rows in a large bootstrap sample: the weight of Efron's estimate."""


def compare(
    X: Any,
    y: Any,
    learners: Iterable[Any] | Mapping[str, Any] | None = None,
    *,
    metric: str | None = None,
    positive: object = None,
    costs: Costs | None = None,
    cost_column: Any = None,
    sample_weight: Any = None,
    folds: int | None = None,
    repeats: int | None = None,
    holdout: float | None = None,
    leave_one_out: bool = False,
    bootstrap: int | None = None,
    groups: Any = None,
    time: Any = None,
    cv: Any = None,
    test: Any = None,
    hide_labels: float | None = None,
    robustness: bool = False,
    checkpoint: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Test learners on the same splits of a table, beside the `majority` baseline.

    Parameters
    ----------
    X, y, sample_weight
        As for any learner's `fit`. Rows with no label go to the learners that can use them.
    learners : list or dict, optional
        Specs such as ``"c45(confidence=0.1)"``, and any scikit-learn classifiers. A dict gives
        them names. By default, a short list that suits the table's size; ``"all"`` stands for
        every learner that applies.
    metric : str, optional
        What to rank by. By default cost if there are costs, one that suits a rare class if there
        is one, and otherwise accuracy.
    positive : optional
        The class that a metric such as recall or roc_auc is about. By default the rarest.
    costs : dict, optional
        The cost of each (true class, predicted class). Unlisted mistakes cost 1.
    cost_column : column name or array-like, optional
        An amount for each row, which multiplies its costs. A named column is still a feature.
    folds, repeats : int, optional
        For stratified cross-validation, the default: 10 folds, once.
    holdout : float, optional
        Test on this share of the rows instead.
    leave_one_out : bool
        Test on each row, or each group, in turn instead.
    bootstrap : int, optional
        Use the .632 bootstrap with this many samples instead.
    groups : array-like or column name, optional
        The rows of a group stay on one side of every split. A named column is no feature.
    time : array-like or column name, optional
        Train on the past and test on what follows: in `folds` periods (5), or on a `holdout`.
    cv : int, splitter or iterable of (train, test), optional
        Splits as scikit-learn takes them.
    test : (X, y), (X, y, sample_weight) or (X, y, sample_weight, amounts), optional
        Train on all rows, and test on these. Amounts stand in for a cost column that X lacks.
    hide_labels : float, optional
        Hide this share of the training labels, to see whether unlabelled rows would help.
    robustness : bool
        Also test each learner with flipped labels, missing cells and irrelevant columns.
    checkpoint : path, optional
        A folder in which to keep each finished fit. Those that are there already are not repeated.
    random_state : int
        Seeds the splits, and each learner whose own seed is open.
    n_jobs : int, optional
        Threads; -1 for all cores. Only the times depend on it.
    progress : callable, optional
        Called with the fits done and their total.

    Examples
    --------
    >>> import sortal
    >>> X, y = sortal.read("example:iris")
    >>> comparison = sortal.compare(X, y, ["c45"])
    >>> comparison.recommended, comparison.beats_baseline
    ('c45', True)
    """
    learners = list(learners) if isinstance(learners, Iterator) else learners
    arguments = dict(locals())
    learners, wants_all = _without_all(learners)
    is_open = learners is None or (wants_all and not learners)
    study = study_of(
        X,
        y,
        metric=metric,
        positive=positive,
        costs=costs,
        cost_column=cost_column,
        sample_weight=sample_weight,
        folds=folds,
        repeats=repeats,
        holdout=holdout,
        leave_one_out=leave_one_out,
        bootstrap=bootstrap,
        groups=groups,
        time=time,
        cv=cv,
        test=test,
        random_state=random_state,
        learners=None if is_open else [one for _, one in entrants(learners, 0)],
        hide_labels=hide_labels,
    )
    if learners is None:
        learners = _default_learners(study)
    elif wants_all:
        learners = [*learners, *applicable_learners(study)]
    named = _named(learners, study.seed)
    named = {name: told_positive(learner, positive) for name, learner in named.items()}
    controls, twins = unlabelled.controls_of(study.supervision, named), set()
    for name, control in controls.items():
        if control == unlabelled.POSITIVES_CONTROL:
            named.setdefault(control, entrant(control, study.seed)[1])
        else:
            named[control] = named[name]
            twins.add(control)
    journal = journal_at(checkpoint)
    rounds = 1 + len(DAMAGES) * bool(robustness)
    fits = partial(Fits, n_jobs=n_jobs, journal=journal, twins=frozenset(twins))
    folds_of_all = [None, *range(len(study.plan.splits))]
    outcomes = fits(study, progress=part_of(progress, 0, rounds)).run(named, folds_of_all)
    entries, failed = {}, {}
    for name, outcome in outcomes.items():
        if not isinstance(outcome, str):
            entries[name] = _entry(study, name, outcome[0], outcome[1:])
        elif not entries:
            raise SortalError(f"Even the baseline failed: {outcome}")
        else:
            failed[name] = outcome
            notice(f"{printable(name)} failed, and is left out: {outcome}")
    decay = None
    if robustness:
        clean = {name: entry.candidate.evidence.score for name, entry in [*entries.items()][1:]}
        clean = dict(sorted(clean.items(), key=lambda pair: -study.metric.merit(pair[1])))
        scores: dict[tuple[str, Damage], float] = {}
        for done, damage in enumerate(DAMAGES, 1):
            damaged = fits(damage.done_to(study), progress=part_of(progress, done, rounds))
            found = damaged.scores({name: named[name] for name in clean})
            scores |= {(name, damage): score for name, score in found.items()}
        decay = Robustness(study.metric, clean, scores)
    return Comparison(study, entries, failed, controls, call_text(arguments, study.seed), decay)


def _without_all(learners: Any) -> tuple[Any, bool]:
    """The learners other than the word "all", and whether it was among them."""
    if learners is None or isinstance(learners, Mapping):
        return learners, False
    listed = as_list(learners)
    others = [one for one in listed if not is_all(one)]
    return others, len(others) < len(listed)


def _default_learners(study: Study) -> list[str]:
    size, n_fits = Size.of(study.table), study.n_splits + 1
    if study.supervision is None:
        return default_learners(size, n_fits)
    usual = default_learners(Size.of(study.table.training_rows()), n_fits)
    return usual + unlabelled.added_learners(study.supervision, size, n_fits)


def _named(learners: Any, seed: int) -> dict[str, Learner]:
    """The learners under distinct names, with the baseline first."""
    pairs = entrants(learners, seed)
    baselines = [pair for pair in pairs if catalogue_name(pair[1]) == BASELINE]
    others = [pair for pair in pairs if pair not in baselines]
    return distinctly_named([baselines[0] if baselines else entrant(BASELINE, seed), *others])


def _entry(study: Study, name: str, whole: Whole, trials: Sequence[Trial]) -> Entry:
    fitted, answers = whole.fitted, whole.answers
    model = fitted.model_
    if answers is not None and not trials:
        held_out, estimate = answers, study.estimate(answers, len(study.rows))
    else:
        held_out, estimate = pooled(study, trials)
    evidence, right = estimate, accuracy(held_out)
    if answers is not None and study.plan.is_bootstrap:
        # Only the score is blended: on pure noise, a memoriser's blend would pass any test.
        blend = _point_632(estimate.score, study.metric.measure(answers))
        estimate, right = replace(estimate, score=blend), _point_632(right, accuracy(answers))
    elif study.plan.leaves_one_out and catalogue_name(fitted) == BASELINE:
        # Leaving a row out turns a close vote against it, and a guess would beat that baseline.
        constant = study.sample(held_out.rows).predictions(model)
        evidence = study.estimate(replace(constant, folds=held_out.folds), mean_train_rows(trials))
    candidate = Candidate(name, estimate, evidence, model.readable, model.size, model.unit)
    typical = statistics.median([whole.seconds, *(trial.seconds for trial in trials)])
    answering = statistics.median([t.predict_seconds for t in trials] or [whole.predict_seconds])
    return Entry(candidate, fitted, held_out, right, typical, answering)


def _point_632(out_of_bag: float, apparent: float) -> float:
    return OUT_OF_BAG_SHARE * out_of_bag + (1 - OUT_OF_BAG_SHARE) * apparent
