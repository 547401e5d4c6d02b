import os
import warnings

import pytest
from sklearn.naive_bayes import GaussianNB

import sortal
from sortal.evaluation.journal import Journal

pytestmark = pytest.mark.filterwarnings("ignore::sortal.SortalWarning")


@pytest.fixture(scope="module")
def iris():
    return sortal.read("example:iris")


def run(X, y, learners="c45", **options):
    """The comparison, and how many fits it had to make."""
    totals = []
    options = {"folds": 3, "progress": lambda _, total: totals.append(total)} | options
    return sortal.compare(X, y, learners, **options), totals[0]


def test_an_interrupted_comparison_goes_on_to_the_same_result(iris, tmp_path):
    def interrupt(done, _):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(*iris, checkpoint=tmp_path, progress=interrupt)
    with pytest.warns(sortal.SortalWarning, match="Resuming: 5 fits"):
        resumed, n_fits = run(*iris, checkpoint=tmp_path)
    whole, _ = run(*iris)
    assert n_fits == 3
    assert resumed.predictions.equals(whole.predictions)
    assert resumed.verdict == whole.verdict
    assert sortal.describe(resumed.model) == sortal.describe(whole.model)


def test_only_what_has_changed_is_fitted_again(iris, tmp_path):
    X, y = iris
    run(X, y, checkpoint=tmp_path)
    nudged = X.copy()
    nudged.iloc[7, 0] += 0.01
    runs = {
        0: [{}, {"metric": "kappa"}, {"n_jobs": 2}],
        4: [{"learners": ["c45", "oner"]}, {"learners": "c45(confidence=0.1)"}],
        8: [
            {"X": nudged},
            {"y": y[::-1]},
            {"random_state": 1},
            {"sample_weight": [2] * len(y)},
            {"costs": {(y[0], y[149]): 2}},
            {"hide_labels": 0.5},
        ],
    }
    for expected, changes in runs.items():
        for change in changes:
            assert run(**{"X": X, "y": y, "checkpoint": tmp_path} | change)[1] == expected, change


def test_a_test_sets_answers_and_damaged_tables_are_kept_apart(iris, tmp_path):
    X, y = iris
    options = {"folds": None, "robustness": True, "checkpoint": tmp_path}
    first, _ = run(X[::2], y[::2], test=(X[1::2], y[1::2]), **options)
    again, n_fits = run(X[::2], y[::2], test=(X[1::2], y[1::2]), **options)
    assert n_fits == 0
    assert again.predictions.equals(first.predictions)
    assert again.robustness.equals(first.robustness)
    assert again.robustness["score"].nunique() > 1
    assert run(X[::2], y[::2], test=(X[1::4], y[1::4]), **options)[1] > 0


def test_damaged_files_and_outside_classifiers_are_fitted_again(iris, tmp_path):
    run(*iris, ["c45", GaussianNB()], checkpoint=tmp_path)
    assert run(*iris, ["c45", GaussianNB()], checkpoint=tmp_path)[1] == 4
    for number, path in enumerate(sorted(tmp_path.glob("*.npz"))):
        path.write_bytes(path.read_bytes()[: path.stat().st_size * number // 8])
    assert run(*iris, checkpoint=tmp_path)[1] == 8


def test_a_folder_that_cannot_be_written_loses_no_result(iris, tmp_path):
    (tmp_path / "file").touch()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        comparison, _ = run(*iris, checkpoint=tmp_path / "file" / "fits")
    assert comparison.best == "c45"
    assert ["Cannot keep" in str(warning.message) for warning in caught] == [True]


def test_a_short_run_leaves_nothing_and_a_finished_one_tidies_up(iris, tmp_path):
    run(*iris, checkpoint=Journal(tmp_path / "short", patience=1e6))
    assert not (tmp_path / "short").exists()
    for name in "fit-old.npz", "fit-recent.npz", "notes.txt":
        (tmp_path / name).touch()
    for name in "fit-old.npz", "notes.txt":
        os.utime(tmp_path / name, (0, 0))
    run(*iris, checkpoint=(journal := Journal(tmp_path)))
    journal.discard(older_than=1e6)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fit-recent.npz", "notes.txt"]
