import os
import subprocess
import sys
import threading

import pytest

import sortal
from sortal import jit
from sortal.errors import SortalError
from sortal.files import replacing
from sortal.parallel import checkpoint, map_jobs
from sortal.parameters import between, whole


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "model").write_bytes(b"old")

    def fail_halfway():
        with replacing(path) as stream:
            stream.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert [(p.name, p.read_bytes()) for p in tmp_path.iterdir()] == [("model", b"old")]


def test_a_write_keeps_a_files_mode_and_a_links_target(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    with replacing(link) as stream:
        stream.write(b"new")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (
        True,
        b"new",
        0o600,
    )


def test_a_missing_folder_is_a_clear_error(tmp_path):
    with pytest.raises(sortal.SortalError, match="Cannot write"), replacing(tmp_path / "no/file"):
        pass


def test_only_the_outermost_loop_has_threads_and_results_keep_their_order():
    def outer(item):
        return (
            item,
            set(map_jobs(lambda _: threading.get_ident(), range(5), 2)),
            threading.get_ident(),
        )

    results = map_jobs(outer, range(6), 2)
    assert [item for item, _, _ in results] == list(range(6))
    assert all(inner == {own} != {threading.get_ident()} for _, inner, own in results)


def test_one_jobs_failure_stops_the_others():
    started, stopped = threading.Event(), threading.Event()

    def job(item):
        if not item:
            started.wait()
            raise ValueError("first")
        try:
            started.set()
            while True:
                checkpoint()
        finally:
            stopped.set()

    with pytest.raises(ValueError, match="first"):
        map_jobs(job, range(2), 2)
    assert stopped.wait(60)


def test_the_cache_folder_changes_with_any_kernel_that_a_module_imports(monkeypatch):
    folder_of, source_of = jit._cache_folder.__wrapped__, jit._kernel_source
    before = folder_of("sortal.trees.engine.steps")
    for edited, matters in (
        ("sortal.trees.engine.criteria", True),
        ("sortal.models.descent", False),
    ):
        monkeypatch.setattr(
            jit, "_kernel_source", lambda m, e=edited: source_of(m) + "#" * (m == e)
        )
        assert (folder_of("sortal.trees.engine.steps") != before) == matters


def test_importing_sortal_loads_no_numerical_library():
    code = "import sys, sortal; print(*{'numpy', 'pandas', 'sklearn', 'numba'} & set(sys.modules))"
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ, capture_output=True, check=True
    )
    assert done.stdout.strip() == b""


@pytest.mark.parametrize(
    ("allowed", "wording", "taken", "refused"),
    [
        (whole(2, 1000), "a whole number from 2 to 1,000", [2, 1000], [1, 1001, 2.0, "2"]),
        (between(0, 0.5), "a number from 0 to 0.5", [0, 0.5], [-0.1, 0.6, float("nan"), False]),
    ],
)
def test_a_range_takes_both_its_ends_and_names_them(allowed, wording, taken, refused):
    for value in taken:
        allowed.require("size", value)
    for value in refused:
        with pytest.raises(SortalError, match=f"size must be {wording}, not"):
            allowed.require("size", value)


RACER = """
import pathlib, sys, time
from sortal.jit import kernel, on_compile

@kernel
def double(x):
    return 2 * x

def announce():
    print("compiled")
    time.sleep(1)

pathlib.Path(sys.argv[1]).touch()
while not all(pathlib.Path(name).exists() for name in "ab"):
    time.sleep(0.01)
with on_compile(announce):
    assert double(2) == 4
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no lockf.")
def test_of_two_processes_that_need_a_kernel_one_compiles_it(tmp_path):
    (tmp_path / "racer.py").write_text(RACER)
    options = {"cwd": tmp_path, "env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}}
    racers = [
        subprocess.Popen([sys.executable, "racer.py", name], stdout=subprocess.PIPE, **options)
        for name in "ab"
    ]
    assert sorted(racer.communicate(timeout=120)[0] for racer in racers) == [b"", b"compiled\n"]
    assert [racer.returncode for racer in racers] == [0, 0]
