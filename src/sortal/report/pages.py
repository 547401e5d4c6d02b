"""One self-contained HTML page about a comparison or a model."""

import base64
import hashlib
import os
import platform
from dataclasses import dataclass
from importlib import metadata
from pathlib import PurePath
from typing import Any

from markupsafe import Markup

from sortal import __version__
from sortal.base import Learner, model_of
from sortal.catalog import spec_of
from sortal.errors import SortalError
from sortal.evaluation.comparison import Comparison
from sortal.evaluation.ranking import Ranking
from sortal.files import replacing
from sortal.inspection.survey import as_read, inspect_table
from sortal.readers import Dataset
from sortal.report import answer_view, comparison_view
from sortal.report.data_view import data_view, schema_table
from sortal.report.markup import asset, render
from sortal.report.model_view import model_view, summary_of
from sortal.report.rank_view import rank_parts

_LIBRARIES = ("numpy", "scipy", "numba", "pandas", "scikit-learn", "duckdb")
"""Those on which a result could depend."""


@dataclass(frozen=True)
class Origin:
    """How a comparison or a model came to be shown."""

    command: str | None = None
    files: tuple[tuple[str, str | None], ...] = ()
    """The name of each input, with its SHA-256 if it is a file."""
    dataset: Dataset | None = None
    notices: tuple[str, ...] = ()


def save_report(
    subject: Comparison | Ranking | Learner,
    path: str | os.PathLike[str],
    *,
    data: Dataset | None = None,
) -> None:
    """Write a comparison or a fitted model as one HTML page that needs no network.

    Parameters
    ----------
    subject : Comparison, Ranking or Learner
        What `compare`, `compare_datasets` or `rank` returned, or a fitted learner of Sortal's.
    path : str or path
        The file is replaced whole or not at all.
    data : Dataset, optional
        What `read_dataset` gave for the table that was compared. The page then tells how the file
        was read, and numbers rows as the file does.

    Examples
    --------
    >>> import sortal
    >>> X, y = sortal.read("example:iris")
    >>> sortal.save_report(sortal.learner("c45").fit(X, y), "iris.html")
    """
    if data is not None and not (
        isinstance(data, Dataset)
        and isinstance(subject, Comparison)
        and len(data.X) == len(subject._study.table)
    ):
        raise SortalError("data must be what read_dataset gave for the rows that were compared.")
    write_page(subject, path, Origin(dataset=data))


def write_page(
    subject: Comparison | Ranking | Learner, path: str | os.PathLike[str], origin: Origin
) -> None:
    if isinstance(subject, Comparison):
        page = _comparison_page(subject, origin)
    elif isinstance(subject, Ranking):
        known = {"command": origin.command, "notices": origin.notices}
        page = render("ranking.html", **_frame(origin), **rank_parts(subject), **known)
    elif isinstance(subject, Learner):
        page = _model_page(subject, origin)
    else:
        raise SortalError(
            "A report is of what compare returns, or of one of Sortal's learners, "
            f"not of a {type(subject).__name__}."
        )
    with replacing(path) as stream:
        stream.write(f"{page}\n".encode())


def _comparison_page(comparison: Comparison, origin: Origin) -> Markup:
    study, dataset = comparison._study, origin.dataset
    found = inspect_table(study.table, None if dataset is None else dataset.row_numbers)
    found = found if dataset is None else as_read(found, dataset)
    return render(
        "comparison.html",
        **_frame(origin),
        **comparison_view.verdict_parts(comparison),
        **comparison_view.score_parts(comparison),
        **answer_view.answer_parts(comparison),
        **comparison_view.model_parts(comparison),
        data=data_view(found, origin.notices),
        about_labels=study.supervision and study.supervision.sentence(study.table.schema),
        warnings=found.warnings,
        command=origin.command or comparison._call,
        seed=study.seed,
    )


def _model_page(classifier: Learner, origin: Origin) -> Markup:
    model = model_of(classifier)
    return render(
        "model_page.html",
        **_frame(origin),
        spec=spec_of(classifier),
        summary=summary_of(classifier),
        model=model,
        view=model_view(classifier),
        columns=schema_table(model.schema),
        settings=spec_of(classifier, defaults=True),
        command=origin.command,
    )


def _frame(origin: Origin) -> dict[str, Any]:
    script = asset("page.js")
    versions = {"Sortal": __version__, "Python": platform.python_version()}
    return {
        "source": PurePath(origin.files[0][0]).name if origin.files else None,
        "files": origin.files,
        "versions": versions | {name: metadata.version(name) for name in _LIBRARIES},
        "style": asset("parts.css") + asset("page.css"),
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
