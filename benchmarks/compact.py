"""`compact` beside C5.0 rules, a forest and imodels, and its speed.

python -m benchmarks.compact accuracy [LEARNER]   the reference sets, on the reference folds
python -m benchmarks.compact others [LEARNER]     sets outside those, beside c50_rules and a forest
python -m benchmarks.compact imodels              two-class sets; needs `pip install imodels`
python -m benchmarks.compact speed
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd

import sortal
from benchmarks import reference
from sortal.base import model_of

TWO_CLASS = ["breast-w", "credit-g", "diabetes", "heart-statlog"]


def sizes(classifier):
    """Rules and conditions. A range with two ends is two conditions."""
    rules = getattr(model_of(classifier).core, "rules", ())
    ranges = sum(c.low is not None and c.high is not None for rule in rules for c in rule)
    return len(rules), sum(map(len, rules)) + ranges


def measure(make, X, y, folds, count=sizes):
    """Percent right, and the means of rules, conditions and seconds of CPU for a fit."""
    right, figures = 0, []
    for fold in np.unique(folds):
        test, start = folds == fold, time.process_time()
        classifier = make().fit(X[~test], y[~test])
        figures.append([*count(classifier), time.process_time() - start])
        right += (classifier.predict(X[test]) == np.asarray(y[test])).sum()
    return [100 * right / len(y), *np.mean(figures, axis=0)]


def ours(spec, X, y, folds):
    return measure(lambda: sortal.learner(spec), X, y, folds)


def show(name, figures):
    print(f"| {name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |", flush=True)


def heading(*titles):
    print(f"| | {' | '.join(titles)} |\n|---|{'--:|' * len(titles)}")


def accuracy(spec):
    heading("Accuracy", "Rules", "Conditions", "Seconds", "C5.0 rules", "Its rules", "Forest")
    c50, forest = map(reference.peer_results, ("C5.0 rules", "RandomForestClassifier"))
    rows = []
    for name, folds in sorted(reference.folds().items()):
        rows.append([*ours(spec, *reference.data(name), folds), *c50[name][:2], forest[name][0]])
        show(name, rows[-1])
    show("Mean", np.mean(rows, axis=0))
    show("Mean of every third set", np.mean(rows[2::3], axis=0))
    show("Total", np.sum(rows, axis=0))


def others(spec):
    heading("Accuracy", "Rules", "Conditions", "`c50_rules`", "Rules", "Conditions", "Forest")
    rows = []
    for name, X, y, folds in reference.fresh_sets():
        card, rules, forest = (ours(s, X, y, folds) for s in (spec, "c50_rules", "random_forest"))
        rows.append([*card[:3], *rules[:3], forest[0]])
        show(name, rows[-1])
    show("Mean", np.mean(rows, axis=0))


def beside_imodels(spec):
    import imodels

    def figs_sizes(model):
        return model.complexity_, model.complexity_  # splits, of one condition each

    def rulefit_sizes(model):
        terms = model._get_rules().query("coef != 0").rule
        return len(terms), sum(term.count(" and ") + 1 for term in terms)

    peers = {
        "FIGS, 12 splits": (lambda: imodels.FIGSClassifier(max_rules=12), figs_sizes),
        "RuleFit, 30 terms": (lambda: imodels.RuleFitClassifier(random_state=0), rulefit_sizes),
    }
    rows, folds = {name: [] for name in (spec, *peers)}, reference.folds()
    for name in TWO_CLASS:
        X, y = reference.data(name)
        rows[spec].append(ours(spec, X, y, folds[name]))
        numbers = pd.get_dummies(X, dtype=float)
        numbers, codes = numbers.fillna(numbers.mean()).to_numpy(), pd.factorize(y)[0]
        for peer, (make, count) in peers.items():
            rows[peer].append(measure(make, numbers, codes, folds[name], count))
    heading("Accuracy", "Rules", "Conditions", "Seconds")
    for name, figures in rows.items():
        show(name, np.mean(figures, axis=0))


def speed(spec):
    heading("Rows", "Rules", "Seconds", "Seconds of CPU")
    adult = sortal.read(reference.SHARED / "data/csv/adult.data.gz")
    tables = {name: reference.data(name) for name in ("credit-g", "soybean", "letter")}
    sortal.learner(spec).fit(*tables["credit-g"])  # compiles
    for name, (X, y) in {**tables, "adult": adult}.items():
        start = np.array([time.perf_counter(), time.process_time()])
        size = sortal.size(sortal.learner(spec).fit(X, y))
        show(name, [len(y), size, *([time.perf_counter(), time.process_time()] - start)])


def main():
    parts = {"accuracy": accuracy, "others": others, "imodels": beside_imodels, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("learner", nargs="?", default="compact")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    parts[arguments.part](arguments.learner)


if __name__ == "__main__":
    main()
