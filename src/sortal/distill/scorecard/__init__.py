"""The lender's scorecard: binned columns, a logistic fit of their evidence, and whole points.

`classing` bins each column, and `stepwise` chooses among the columns and weighs them.
"""

from sortal.distill.scorecard.classifier import ScorecardClassifier

__all__ = ["ScorecardClassifier"]
