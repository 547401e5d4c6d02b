"""Seconds to fit one tree beside each peer, on one thread, from raw Agrawal rows.

python -m benchmarks.trees_speed [--no-million]
"""

import subprocess
import sys
import time

from sklearn.tree import DecisionTreeClassifier

import sortal
from benchmarks import peers
from benchmarks.agrawal import agrawal
from benchmarks.yggdrasil import YDF

FULL_TREE = "cart(prune=False, max_surrogates=0)"
DEEP_TREE = "cart(prune=False, max_surrogates=0, max_depth=16)"


def fitted(classifier, train, test, repeats):
    """The least of several times to fit, encoding and sorting included, and the test accuracy."""
    classifier.fit(train[0][:500], train[1][:500])  # loads or compiles the kernels
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        classifier.fit(*train)
        times.append(time.perf_counter() - start)
    return min(times), classifier.score(*test)


def megabytes(module, make, n_rows):
    """By how much fitting raises the resident memory of a new process at its peak, and that peak.

    Needs Linux and glibc. The heap that making the rows has freed is given back first, or a fit
    would use tens of megabytes of it unseen.
    """
    script = f"""
import ctypes, gc, re, {module}
from pathlib import Path
from benchmarks.agrawal import agrawal

def peak():
    return int(re.search(r"VmHWM:\\s+(\\d+)", Path("/proc/self/status").read_text())[1]) / 1000

X, y = agrawal({n_rows})
{make}.fit(X[:500], y[:500])
gc.collect()
ctypes.CDLL(None).malloc_trim(0)
Path("/proc/self/clear_refs").write_text("5")
before = peak()
{make}.fit(X, y)
print(peak() - before, peak())
"""
    return [float(x) for x in subprocess.check_output([sys.executable, "-c", script]).split()]


def main():
    test = agrawal(100_000, seed=1)

    def scikit_learn(train, repeats):
        return fitted(DecisionTreeClassifier(random_state=0), train, test, repeats)

    races = [
        (FULL_TREE, 100_000, "scikit-learn", lambda train: scikit_learn(train, 3)),
        (FULL_TREE, 1_000_000, "scikit-learn", lambda train: scikit_learn(train, 1)),
        (DEEP_TREE, 1_000_000, "YDF", lambda train: fitted(YDF(depth=16), train, test, 2)),
        ("c45", 100_000, "J48", lambda train: peers.weka("trees.J48", train, test)),
        ("c50", 100_000, "C5.0", lambda train: min(peers.r("C5.0", train, test) for _ in range(3))),
        ("cart", 100_000, "rpart 1-SE", lambda train: peers.r("rpart 1-SE", train, test)),
    ]
    print("| Learner | Rows | Peer | Seconds | Peer's | Times as fast | Accuracy | Peer's |")
    print("|---|--:|---|--:|--:|--:|--:|--:|")
    for spec, n_rows, peer, run in races:
        if n_rows < 1_000_000 or "--no-million" not in sys.argv:
            train, repeats = agrawal(n_rows), 3 if n_rows > 100_000 else 7
            ours, theirs = fitted(sortal.learner(spec), train, test, repeats), run(train)
            times = f"{ours[0]:.3f} | {theirs[0]:.2f} | {theirs[0] / ours[0]:.1f}"
            accuracies = f"{100 * ours[1]:.2f} | {100 * theirs[1]:.2f}"
            print(f"| `{spec}` | {n_rows:,} | {peer} | {times} | {accuracies} |", flush=True)
    if "--no-million" not in sys.argv:
        ours = megabytes("sortal", f"sortal.learner({FULL_TREE!r})", 1_000_000)
        theirs = megabytes("sklearn.tree", "sklearn.tree.DecisionTreeClassifier()", 1_000_000)
        print(
            f"\nAt 1,000,000 rows, the full tree adds {ours[0]:.0f} MB to the peak resident "
            f"memory, and scikit-learn's {theirs[0]:.0f} MB.\nWith the rows and the libraries, the "
            f"whole processes peak at {ours[1]:.0f} MB and {theirs[1]:.0f} MB."
        )


if __name__ == "__main__":
    main()
