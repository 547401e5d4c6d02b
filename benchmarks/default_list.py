"""What each learner adds to `compare`'s default list, on the reference sets and folds.

python -m benchmarks.default_list [--fresh] [--checkpoint DIR] [OTHER LEARNER ...]

A list is worth the accuracy of its pick. Each fold is answered by the learner that is best on the
other folds, so that a longer list gains nothing by luck.
"""

import argparse
import tempfile
import time
import warnings
from collections import Counter

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit
from threadpoolctl import threadpool_limits

import sortal
from benchmarks import reference
from sortal.evaluation.defaults import Size, default_learners
from sortal.parallel import forks_allowed
from sortal.warmup import exercise

OTHERS = ["c50", "c50_rules", "oner", "part", "bayes_net", "knn", "mlp", "adaboost"]


def worth(right, learners):
    """Percent right of a list's pick. `right` has for each set the share by learner and fold."""
    picks = []
    for table in right:
        scores = table.loc[learners].to_numpy()
        elsewhere = (scores.sum(axis=1, keepdims=True) - scores).round(9)
        picks.append(np.average(scores, axis=0, weights=elsewhere == elsewhere.max(axis=0)).sum())
    return 100 * np.mean(picks)


def added(right, learners, name):
    rest = [other for other in learners if other != name]
    return worth(right, [*rest, name]) - worth(right, rest)


def fit_seconds(spec, X, y):
    start = time.process_time()
    sortal.learner(spec).fit(X, y)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("others", nargs="*", default=OTHERS)
    parser.add_argument("--checkpoint", help="keep the fits here, to try other learners later")
    parser.add_argument("--fresh", action="store_true", help="use ten sets outside the reference")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", sortal.SortalWarning)
    forks_allowed.set()
    listed = default_learners(Size(1, 1), 1)
    everything = [*listed, *arguments.others]
    for spec in everything:
        exercise(spec)  # loads or compiles the kernels
    sets = reference.fresh_sets if arguments.fresh else reference.reference_sets
    right, results, recommended, seconds = [], [], Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        for _, X, y, folds in sets():
            cv = list(PredefinedSplit(folds).split())
            kept = arguments.checkpoint or folder
            options = {"metric": "accuracy", "cv": cv, "checkpoint": kept, "n_jobs": -1}
            found = sortal.compare(X, y, everything, **options)
            recommended[sortal.compare(X, y, listed, **options).recommended] += 1
            rows = found.predictions.eval("right = truth == prediction")
            right.append(rows.pivot_table("right", "learner", "fold", "sum") / len(y))
            results.append(found.results)
            with threadpool_limits(1):
                seconds.update({spec: fit_seconds(spec, X, y) for spec in everything})
    means = pd.concat(results).groupby("learner").mean()
    is_readable = means.readable > 0.5  # boosting may stop at one tree
    readable = [name for name in listed if is_readable[name]]
    print("| Learner | Listed | Accuracy | Recommended | Adds | Adds, readable | Seconds |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name in everything:
        cells = [
            "yes" if name in listed else "no",
            f"{100 * means.accuracy[name]:.1f}",
            f"{recommended[name]}" if name in listed else "",
            f"{added(right, listed, name):+z.2f}",
            f"{added(right, readable, name):+z.2f}" if is_readable[name] else "",
            f"{seconds[name]:.1f}",
        ]
        print(f"| `{name}` | {' | '.join(cells)} |")
    print(
        f"\nThe list's pick gets {worth(right, listed):.1f}% right, and its readable pick "
        f"{worth(right, readable):.1f}%. With all the others too, the pick gets "
        f"{worth(right, everything):.1f}%."
    )


if __name__ == "__main__":
    main()
