"""Seconds for knn to fit 100,000 rows and answer 20,000 beside its peers, on one thread.

python -m benchmarks.neighbors_speed

scikit-learn-intelex runs too, if it is installed.
"""

import time
from importlib.util import find_spec

import numpy as np
from sklearn.datasets import make_classification
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale
from threadpoolctl import threadpool_limits

import sortal
from benchmarks.agrawal import agrawal

N_TRAIN, N_TEST = 100_000, 20_000


def timed(classifier, X, y):
    """The lesser of two processor times to fit and predict, and the accuracy."""
    classifier.fit(X[:2000], y[:2000]).predict(X[:2000])  # loads or compiles the kernels
    times = []
    for _ in range(2):
        start = time.process_time()
        answers = classifier.fit(X[:N_TRAIN], y[:N_TRAIN]).predict(X[N_TRAIN:])
        times.append(time.process_time() - start)
    return min(times), np.mean(answers == y[N_TRAIN:])


def main():
    peers = {"scikit-learn": KNeighborsClassifier(5)}
    if find_spec("sklearnex"):
        from sklearnex.neighbors import KNeighborsClassifier as Accelerated

        peers["intelex"] = Accelerated(5, n_jobs=1)
    n_rows = N_TRAIN + N_TEST
    tables = {
        "Agrawal, 9 columns": agrawal(n_rows),
        "Clusters, 3 columns": make_classification(n_rows, 3, n_redundant=0, random_state=0),
        "Clusters, 20 columns": make_classification(n_rows, 20, n_informative=10, random_state=0),
        "Clusters, 50 columns": make_classification(n_rows, 50, n_informative=25, random_state=0),
    }
    print("| Table | Seconds | Peer | Peer's | Times as fast | Accuracy | Peer's |")
    print("|---|--:|---|--:|--:|--:|--:|")
    for name, (X, y) in tables.items():
        X = minmax_scale(X)
        seconds, right = timed(sortal.learner("knn(n_neighbors=5)"), X, y)
        for peer, classifier in peers.items():
            theirs, accuracy = timed(classifier, X, y)
            times = f"{seconds:.3g} | {peer} | {theirs:.3g} | {theirs / seconds:.1f}"
            print(f"| {name} | {times} | {right:.1%} | {accuracy:.1%} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
