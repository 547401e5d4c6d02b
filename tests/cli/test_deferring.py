import subprocess
import sys

import pytest


def after_deferring(code):
    start = "import sys; from sortal.cli.deferring import defer; defer('scipy.stats')\n"
    return subprocess.check_output([sys.executable, "-c", start + code], text=True).strip()


@pytest.mark.parametrize(
    "code",
    [
        "import scipy.stats; norm = scipy.stats.norm",
        "from scipy import stats; stats.t; norm = stats.norm",
        "from scipy.stats import *",
        "from scipy.stats.distributions import norm",
    ],
)
def test_every_way_of_importing_finds_the_real_module(code):
    assert after_deferring(f"{code}; print(norm.cdf(0))") == "0.5"


def test_no_learner_needs_it_to_be_imported():
    code = (
        "import sortal.evaluation; [sortal.learner(name) for name in sortal.learners()]\n"
        "print([name for name in sys.modules if name.startswith('scipy.stats.')])"
    )
    assert after_deferring(code) == "[]"
