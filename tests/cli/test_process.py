"""What only a real process shows: imports, signals, pipes and standard input."""

import os
import signal
import subprocess
import sys

import pytest

SORTAL = [sys.executable, "-m", "sortal"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "sortal", "compare", "--help"]
    found = subprocess.run(command, check=True, **PIPES)
    imported = {line.split("|")[-1].strip() for line in found.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "pandas", "sklearn", "numba", "rich", "duckdb"}


def test_standard_input_and_no_progress_off_a_terminal(shop):
    command = [*SORTAL, "compare", "-", "--learner", "naive_bayes"]
    found = subprocess.run(command, input=shop.read_text(), check=True, **PIPES)
    assert "Recommended: naive_bayes" in found.stdout
    assert all(line.startswith("Note: ") for line in found.stderr.splitlines())


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes")
def test_a_closed_pipe_is_quiet_and_the_model_is_still_saved(shop):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*SORTAL, "train", shop, "--learner", "majority", "-o", shop.with_name("m")]
    found = subprocess.run(command, **PIPES | {"stdout": writing})
    os.close(writing)
    assert found.returncode == 141
    assert all(line.startswith(("Note: ", "Saved: ")) for line in found.stderr.splitlines())
    assert shop.with_name("m").exists()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_is_quiet_and_leaves_no_file(cases, tmp_path):
    command = [*SORTAL, "compare", cases / "onerowclass.train.csv", "--repeats", "5000"]
    with subprocess.Popen(
        [*command, "--learner", "naive_bayes", "--jobs", "2", "--save", tmp_path / "m"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # CI may ignore it
        **PIPES,
    ) as process:
        assert any("cannot be spread" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert (process.stdout.read(), process.stderr.read().strip()) == ("", "Interrupted.")
    assert not list(tmp_path.iterdir())


def test_processes_give_the_results_and_notices_of_one_thread(cases):
    def outcome(jobs):
        learners = ["--learner", "naive_bayes", "--learner", "smote(naive_bayes)"]
        command = [*SORTAL, "compare", cases / "onerowclass.train.csv", *learners, "--jobs", jobs]
        found = subprocess.run([*command, "--json"], check=True, **PIPES)
        lines = [line for line in found.stdout.splitlines() if "_seconds" not in line]
        return lines, {line for line in found.stderr.splitlines() if "Compiling" not in line}

    assert outcome("2") == outcome("1")
