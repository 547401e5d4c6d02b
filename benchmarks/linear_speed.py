"""Processor seconds to fit the linear learners, svm and mlp beside their peers, on one thread.

python -m benchmarks.linear_speed [LEARNER ...]

Every learner gets the same z-scored numbers. scikit-learn-intelex runs too, if it is installed.
"""

import sys
import time
import warnings
from functools import cache
from importlib.util import find_spec

from sklearn import linear_model, neural_network, svm
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

import sortal
from benchmarks.agrawal import agrawal

TEST_ROWS = 10_000


@cache
def data(name, n_rows):
    """Training and test rows: Agrawal's, or 100 columns and 5 classes of Gaussian clusters."""
    if name == "Agrawal":
        X, y = agrawal(n_rows + TEST_ROWS)
    else:
        X, y = make_classification(
            n_rows + TEST_ROWS, 100, n_informative=40, n_classes=5, random_state=0
        )
    X = (X - X[:n_rows].mean(axis=0)) / X[:n_rows].std(axis=0)
    return (X[:n_rows], y[:n_rows]), (X[n_rows:], y[n_rows:])


def fitted(classifier, train, test):
    """The least time to fit, of as many tries as fit in two seconds; and the test accuracy."""
    classifier.fit(train[0][:2000], train[1][:2000])  # loads or compiles the kernels
    times = []
    while sum(times) < 2 and len(times) < 7:
        start = time.process_time()
        classifier.fit(*train)
        times.append(time.process_time() - start)
    return min(times), classifier.score(*test)


def intelex_peers():
    if not find_spec("sklearnex"):
        return {}
    from daal4py import daalinit
    from sklearnex.linear_model import LogisticRegression
    from sklearnex.svm import SVC

    daalinit(1)
    return {"LogisticRegression": LogisticRegression(), "SVC": SVC()}


def main():
    warnings.simplefilter("ignore")
    large, small = [("Agrawal", 100_000), ("clusters", 50_000)], [("Agrawal", 20_000)]
    races = [
        ("logistic", linear_model.LogisticRegression(), large),
        ("least_squares", linear_model.RidgeClassifier(), large),
        ("perceptron", linear_model.Perceptron(), large),
        ("svm(kernel=linear, probability=False)", svm.LinearSVC(loss="hinge"), large[:1]),
        ("svm(probability=False)", svm.SVC(), [*small, ("clusters", 8_000)]),
        ("svm", svm.SVC(), small),
        ("mlp", neural_network.MLPClassifier(random_state=0), [large[0], ("clusters", 8_000)]),
    ]
    intelex = intelex_peers()
    print("| Learner | Table | Seconds | Peer | Peer's | Times as fast | Accuracy | Peer's |")
    print("|---|---|--:|---|--:|--:|--:|--:|")
    for spec, peer, tables in races:
        if sys.argv[1:] and spec.split("(")[0] not in sys.argv[1:]:
            continue
        name = type(peer).__name__
        peers = {name: peer} | ({f"intelex's {name}": intelex[name]} if name in intelex else {})
        for table, n_rows in tables:
            seconds, right = fitted(sortal.learner(spec), *data(table, n_rows))
            for title, classifier in peers.items():
                theirs, accuracy = fitted(classifier, *data(table, n_rows))
                ours = f"`{spec}` | {table}, {n_rows:,} rows | {seconds:.3g}"
                times = f"{title} | {theirs:.3g} | {theirs / seconds:.1f}"
                print(f"| {ours} | {times} | {right:.1%} | {accuracy:.1%} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
