import pandas as pd
import pytest

import sortal


@pytest.mark.filterwarnings("ignore::sortal.errors.SortalWarning")
@pytest.mark.parametrize(
    "spec",
    ["svm", "svm(kernel=linear)", "logistic", "least_squares", "perceptron", "knn", "ib2", "waknn"],
)
def test_texts_with_no_words_get_the_larger_class(spec):
    X = pd.DataFrame({"note": ["?!", "...", "!"] * 4})
    X.attrs["sortal.text"] = ["note"]
    assert set(sortal.learner(spec).fit(X, list("abbb") * 3).predict(X)) == {"b"}
