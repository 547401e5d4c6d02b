"""The sparse format of SVMlight and LIBSVM: a label, then index:value pairs."""

import re
from array import array

import numpy as np
from scipy import sparse

from sortal.data.schema import Kind
from sortal.display import quoted
from sortal.errors import SortalError
from sortal.readers import limits
from sortal.readers.cells import Cells
from sortal.readers.numbers import PLAIN
from sortal.readers.sheet import Field, Sheet, sparse_columns
from sortal.readers.source import Content

_PAIR = re.compile(rf"[0-9]{{1,18}}:(?:{PLAIN.pattern}|nan|[-+]?inf)", re.IGNORECASE)


def read_svmlight(source: Content) -> Sheet:
    labels: list[str | None] = []
    lines, indices, values, ends = array("q"), array("q"), array("d"), array("q", [0])
    for number, line in enumerate(source.lines(), 1):
        if not (words := line.partition("#")[0].split()):
            continue
        label = None if ":" in words[0] else words.pop(0)
        if label and "," in label:
            raise source.error(number, "several labels on a row are not supported. Keep one.")
        pairs = [word for word in words if not word.startswith("qid:")]
        if not all(map(_PAIR.fullmatch, pairs)):
            wrong = next(pair for pair in pairs if not _PAIR.fullmatch(pair))
            raise source.error(
                number, f"found {quoted(wrong)} where index:value belongs. Correct it."
            )
        parts = ":".join(pairs).split(":") if pairs else []
        own = list(map(int, parts[::2]))
        if len(set(own)) < len(own):
            raise source.error(number, "an index occurs twice. Keep one of its values.")
        subject, remedy = f"{source.name}, line {number},", "Renumber or select the features."
        limits.refuse_over(
            limits.MAX_SPARSE_COLUMNS, max(own, default=0), subject, "columns", remedy
        )
        labels.append(label.removeprefix("+") if label and PLAIN.fullmatch(label) else label)
        lines.append(number)
        indices.extend(own)
        values.extend(map(float, parts[1::2]))
        ends.append(len(indices))
    if not labels:
        raise SortalError(f"{source.name} is empty. It needs one row a case.")
    # Features are named by their own indices, so files that count from 0 and from 1 both match.
    first = 0 if 0 in indices else 1
    shape = (len(labels), max(indices, default=1) + 1)
    block = sparse.csr_array((np.array(values), np.array(indices), np.array(ends)), shape)
    fields = [Field("label", Cells.of(np.array(labels, object)))]
    for index, column in enumerate(sparse_columns(block[:, first:]), first):
        fields.append(Field(f"feature{index}", column, Kind.NUMERIC))
    return Sheet(source.name, "svmlight", fields, np.array(lines), target="label", absent_is=0.0)
