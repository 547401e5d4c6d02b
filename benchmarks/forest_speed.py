"""Seconds for a forest of 100 trees on 100,000 Agrawal rows, beside its peers.

python -m benchmarks.forest_speed

For its row, pip install scikit-learn-intelex. Sortal's time includes its out-of-bag error.
"""

import time
from importlib.util import find_spec

from sklearn.ensemble import RandomForestClassifier

import sortal
from benchmarks.agrawal import agrawal


def least_seconds(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(forest, train, test, repeats):
    forest.fit(train[0][:500], train[1][:500])  # loads or compiles the kernels
    fit = least_seconds(lambda: forest.fit(*train), repeats)
    return fit, least_seconds(lambda: forest.predict(test[0]), 3), forest.score(*test)


def main():
    train, test = agrawal(100_000), agrawal(100_000, seed=1)
    forests = {
        "`random_forest`": (sortal.learner("random_forest"), 3),
        "`random_forest`, two threads": (sortal.learner("random_forest(n_jobs=2)"), 3),
        "scikit-learn": (RandomForestClassifier(random_state=0, n_jobs=1), 1),
    }
    if find_spec("sklearnex"):
        from sklearnex import ensemble

        peer = ensemble.RandomForestClassifier(random_state=0, n_jobs=1)
        forests["scikit-learn-intelex"] = peer, 2
    print("| Forest | Seconds to fit | To predict | Accuracy |\n|---|--:|--:|--:|")
    for name, (forest, repeats) in forests.items():
        fit, predict, accuracy = measure(forest, train, test, repeats)
        print(f"| {name} | {fit:.2f} | {predict:.2f} | {100 * accuracy:.2f} |", flush=True)


if __name__ == "__main__":
    main()
