"""Adds the sample model files that are missing: python -m tests.storage.make_samples

A sample stands for the files that users already have, so none is ever written again. When a new
kind of part or field arrives, add a name to SAMPLES.
"""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import sortal
from sortal.base import adopt, model_of
from sortal.data.encoding import training_table
from sortal.data.schema import Kind
from sortal.models.card import Card
from sortal.models.condition import Condition
from sortal.models.decision import Decision, cost_matrix
from sortal.models.rules import RuleSet
from sortal.prepare.chain import Chain
from sortal.prepare.scaling import fit_scaling
from tests.prepare.tables import mixed

FOLDER = Path(__file__).parent / "samples"


def trained(spec):
    return lambda: sortal.learner(spec).fit(*mixed(150))


def with_costs():
    clf = trained("naive_bayes")()
    model = model_of(clf)
    return adopt(
        clf, Decision(model.schema, model, cost_matrix(model.schema, {("bad", "good"): 9}))
    )


def at_a_threshold():
    X, y = mixed(150)
    amounts = pd.Series(np.arange(150.0), name="stake")
    return sortal.roc(X, y, "c45", positive="bad", min_recall=0.5, cost_column=amounts).model


def rules():
    clf = trained("majority")()
    premises = (
        (Condition(0, low=-1.5, high=5.0), Condition(1, levels=(2,), gap=True)),
        (Condition(3, levels=()),),
    )
    counts = np.array([[9.0, 1, 0], [1, 1, 2], [10, 20, 15]])
    return adopt(clf, RuleSet(model_of(clf).schema, premises, counts))


def card():
    clf = rules()
    given = model_of(clf)
    labels, points, base = np.array([0, 2]), np.array([5, -2]), np.array([0.0, 3, 1])
    return adopt(clf, Card(given.schema, given.rules, labels, points, base, 2.5, given.counts))


def as_numbers():
    clf, chain = sortal.learner("naive_bayes"), Chain(training_table(*mixed(150)))
    chain.supply({Kind.NUMERIC, Kind.NOMINAL, Kind.WORD}, gaps=False, words="presence")
    chain.add(fit_scaling(chain.table, "unit_length"))
    chain.supply({Kind.NUMERIC})
    return adopt(clf, chain.around(clf.learn(chain.table)))


def from_few_labels(spec, classes=None):
    X, y = mixed(150)
    kept = (np.arange(150) < 60) & (classes is None or np.isin(y, classes))
    return lambda: sortal.learner(spec).fit(X, pd.Series(y).where(kept))


SAMPLES = {
    "em": from_few_labels("em(n_components=2)"),
    "co_training": from_few_labels("co_training"),
    "label_propagation": from_few_labels("label_propagation"),
    "elkan_noto": from_few_labels("elkan_noto(logistic, method=scale)", ["bad"]),
    "c45": trained("c45"),
    "cart": trained("cart"),
    "vote": trained("voting([c45, naive_bayes], weights=[1, 2])"),
    "forest": trained("random_forest(n_estimators=2, n_combined=2, max_depth=4)"),
    "c50_rules": trained("c50_rules"),
    "bagging": trained("bagging(c45, n_estimators=3, max_features=0.5)"),
    "adaboost": trained("adaboost(c45(max_depth=2), n_estimators=3)"),
    "one_vs_one": trained("one_vs_one(c45)"),
    "ecoc": trained("ecoc(c45)"),
    "tuned": trained("tuned(naive_bayes, alpha=[0.5, 2])"),
    "knn": trained("knn(nominal=value_difference, weights=distance)"),
    "pebls": trained("pebls"),
    "waknn": trained("waknn"),
    "rise": trained("rise"),
    "smote": trained("smote(c45, correct=True)"),
    "pnrule": trained("pnrule"),
    "majority": trained("majority"),
    "naive_bayes": trained("naive_bayes"),
    "naive_bayes_counts": trained("naive_bayes"),
    "naive_bayes_kernels": trained("naive_bayes(numeric=kernel, text=bernoulli)"),
    "bayes_net": trained("bayes_net"),
    "logistic": trained("logistic"),
    "svm": trained("svm"),
    "svm_linear": trained("svm(kernel=linear, probability=False)"),
    "mlp": trained("mlp(hidden_layer_sizes=[4, 3])"),
    "rules": rules,
    "card": card,
    "compact": trained("compact"),
    "itrule": trained("itrule(max_rules=2, any_consequent=True, voting=confidence)"),
    "costs": with_costs,
    "as_numbers": as_numbers,
    "threshold": at_a_threshold,
    "reweighted": trained("cost_sensitive(c45, costs=balanced, method=reweight)"),
    "metacost": trained("metacost(c45, costs={(bad, good): 9})"),
    "scorecard": trained("scorecard"),
    "trepan": trained("trepan(naive_bayes, max_splits=3)"),
    "sigmoid": trained("calibrated(c45)"),
    "isotonic": trained("calibrated(c45, method=isotonic)"),
    "clean": trained("clean(naive_bayes, words=tfidf, impute=median, scale=zscore, one_hot=True)"),
    "select": trained("select(discretize(naive_bayes))"),
}


def rows_of(record):
    """The rows that a sample's expected answers are for."""
    return pd.DataFrame(record["rows"], dtype=object)


def answers(clf, rows):
    with warnings.catch_warnings(action="ignore", category=sortal.SortalWarning):
        return clf.predict(rows).tolist(), clf.predict_proba(rows).tolist()


def main():
    X, _ = mixed(20, seed=1)
    X = X.assign(day=X["day"].dt.strftime("%Y-%m-%d")).astype(object)
    X.iloc[0] = [1e9, "unseen", "XL", "1969-12-31", "no known word"]
    X.iloc[1] = None
    record = {"rows": X.where(X.notna(), None).to_dict("list")}
    for name, make in SAMPLES.items():
        if not (path := FOLDER / f"{name}.sortal").exists():
            clf = make()
            record["predictions"], record["probabilities"] = answers(clf, rows_of(record))
            path.with_suffix(".json").write_text(json.dumps(record) + "\n")
            sortal.save(clf, path)
            print(f"Added {path.name}")


if __name__ == "__main__":
    main()
