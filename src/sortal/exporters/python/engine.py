"""Running an exported file in a new interpreter, which sees no installed package."""

import json
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

from sortal.data.schema import Schema
from sortal.errors import SortalError
from sortal.exporters.verification import Answers, Columns

_DRIVER = """
import json, runpy, sys
model = runpy.run_path(sys.argv[1])
columns = json.load(sys.stdin)
rows = (dict(zip(columns, values)) for values in zip(*columns.values()))
answers = [(model["predict"](row), *model["predict_proba"](row).values()) for row in rows]
json.dump(answers, sys.stdout)
"""


def score(text: str, schema: Schema, columns: Columns) -> Answers:
    with tempfile.TemporaryDirectory(prefix="sortal-") as folder:
        (path := Path(folder, "model.py")).write_text(text, encoding="utf-8")
        command = [sys.executable, "-I", "-S", "-c", _DRIVER, str(path)]
        rows = json.dumps(columns, default=str)
        done = subprocess.run(command, input=rows, capture_output=True, text=True, check=False)
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise SortalError(f"Python could not run the export: {reason}")
    return Answers.of(schema, json.loads(done.stdout), f"Python {platform.python_version()}")
