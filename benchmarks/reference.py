"""The reference data sets, their folds, and the peers' results on them."""

import csv
import os
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedKFold

import sortal

SHARED = Path(os.environ.get("SORTAL_SHARED", Path(__file__).parents[2] / "shared"))
NO_FEATURE = {"splice": ["Instance_name"], "vowel": ["Train or Test"], "zoo": ["animal"]}

FRESH = {
    "csv/bank-additional.csv.gz": {},
    "csv/penguins.csv": {"target": "species"},
    "csv/Raisin_Dataset.xlsx": {},
    "csv/telco-customer-churn.csv.gz": {},
    "csv/titanic-train.csv": {"target": "Survived", "ignore": ["Name", "Ticket", "Cabin"]},
    "csv/winequality-red.csv": {},
    "imbalanced/phoneme.csv": {},
    "uci/promoters.arff": {},
    "uci/nursery.arff.gz": {},
    "uci/pendigits.arff.gz": {},
}
"""Sets that played no part in choosing a learner's defaults."""


def folds(shared=SHARED):
    """Each set's name, and the test fold of each of its rows."""
    lines = (shared / "reference/folds.txt").read_text().splitlines()
    return {name: np.array(list(digits), dtype=int) for name, digits in map(str.split, lines)}


def data(name, shared=SHARED):
    (path,) = (shared / "data/uci").glob(f"{name}.arff*")
    ignore = NO_FEATURE.get(name, [])
    dataset = sortal.read_dataset(path, ignore=ignore)
    return dataset.X, dataset.y


def reference_sets():
    """The name, X, y and test fold of each row."""
    return ((name, *data(name), fold_of_row) for name, fold_of_row in folds().items())


def fresh_sets():
    """As `reference_sets`, with five folds."""
    splitter = StratifiedKFold(5, shuffle=True, random_state=0)
    for path, options in FRESH.items():
        X, y = sortal.read(SHARED / "data" / path, **options)
        fold_of_row = np.empty(len(y), int)
        for fold, (_, test) in enumerate(splitter.split(X, y)):
            fold_of_row[test] = fold
        yield Path(path).name.split(".")[0], X, y, fold_of_row


def peer_results(peer, shared=SHARED):
    """By data set: the peer's accuracy, mean size and size on all rows, with NaN for no size."""
    with (shared / "reference/peers.csv").open() as stream:
        rows = [row for row in csv.DictReader(stream) if row["peer"] == peer]
    fields = ("accuracy", "size", "size_all_rows")
    return {row["data"]: [float(row[field] or "nan") for field in fields] for row in rows}
