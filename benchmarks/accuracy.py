"""Accuracy and size beside the peers, on the reference sets and folds.

python -m benchmarks.accuracy [--sets] [LEARNER ...]
"""

import argparse
import warnings

import numpy as np

import sortal
from benchmarks import reference
from sortal.dispatch import dispatch
from sortal.parallel import forks_allowed

PEERS = {
    "majority": "ZeroR",
    "c45": "J48",
    "cart": "rpart 1-SE",
    "cart(cp=0.01, min_samples_split=20, se_rule=None)": "rpart",
    "c50": "C5.0",
    "c50(trials=10)": "C5.0 10 trials",
    "oner": "OneR",
    "irep": None,
    "ripper": "JRip",
    "cn2": None,
    "cn2(ordered=False)": None,
    "aq": None,
    "rise": None,
    "itrule": None,
    "c45_rules": None,
    "c50_rules": "C5.0 rules",
    "part": "PART",
    "random_forest": "RandomForestClassifier",
    "knn": "IBk 5",
    "ib1": "IBk 1",
    "naive_bayes": "NaiveBayes",
    "bagging(c45, n_estimators=25)": "Bagging J48 x25",
    "adaboost(c45, n_estimators=25)": "AdaBoostM1 J48 x25",
    "bayes_net": "BayesNet TAN",
    "logistic": "LogisticRegression",
    "svm": "SVC",
    "mlp": "MLPClassifier",
}


def measure(spec, X, y, fold_of_row):
    """Percent right over the folds, the mean size, and the size on all rows."""
    right, sizes = 0, []
    for fold in np.unique(fold_of_row):
        test = fold_of_row == fold
        classifier = sortal.learner(spec).fit(X[~test], y[~test])
        right += (classifier.predict(X[test]) == y[test].to_numpy()).sum()
        sizes.append(sortal.size(classifier))
    return 100 * right / len(y), np.mean(sizes), sortal.size(sortal.learner(spec).fit(X, y))


def on_each_set(spec, tables, folds):
    names, found = list(folds), np.empty((len(folds), 3))
    dispatch(lambda name: measure(spec, *tables[name], folds[name]), names, -1, found.__setitem__)
    return found


def figure(number, form):
    return "" if np.isnan(number) else format(number, form)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learners", nargs="*", default=list(PEERS))
    parser.add_argument("--sets", action="store_true", help="also print each data set")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", sortal.SortalWarning)
    forks_allowed.set()
    folds = reference.folds()
    tables = {name: reference.data(name) for name in folds}
    print("| Learner | Peer | Accuracy | Peer's | Size | Peer's | Sets of the same size |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for spec in arguments.learners:
        peer = PEERS.get(spec, PEERS.get(spec.split("(")[0]))
        known = reference.peer_results(peer)
        theirs = np.array([known.get(name, [np.nan] * 3) for name in folds])
        ours = on_each_set(spec, tables, folds)
        for name, our, their in zip(folds, ours, theirs, strict=True) if arguments.sets else ():
            cells = f"{our[0]:.2f} | {their[0]:.2f} | {our[1]:.1f} | {their[1]:.1f}"
            print(f"| {name} | | {cells} | {our[2]:.0f} and {their[2]:.0f} |")
        is_sized = not np.isnan(theirs[:, 1]).any()
        cells = [
            peer or "",
            *(figure(side[:, 0].mean(), ".2f") for side in (ours, theirs)),
            f"{ours[:, 1].sum():,.0f}" if is_sized or not peer else "",
            figure(theirs[:, 1].sum(), ",.0f"),
            f"{(ours[:, 2] == theirs[:, 2]).sum()}" if is_sized else "",
        ]
        print(f"| `{spec}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
