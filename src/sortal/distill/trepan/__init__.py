"""TREPAN: a tree with m-of-n tests, grown by asking another model.

`growth` splits one leaf after another. `marginals` makes up a leaf's rows, `m_of_n` finds its test,
and `nodes` prunes the result and makes it an ordinary tree.
"""

from sortal.distill.trepan.classifier import TrepanClassifier

__all__ = ["TrepanClassifier"]
