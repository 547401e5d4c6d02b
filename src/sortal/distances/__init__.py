"""The one engine for distances among rows of mixed columns.

metric    how far apart two values of each column are; it turns a table into *points*
term      one column's difference, raised to the metric's power
distance  here always the sum of the terms, with no root taken
box       a run of near points, held together, which a search skips if its bounds are too far
crate     a run of near boxes, which a search skips in the same way
region    an interval or a level in each of some columns: the premise of a rule
"""

from sortal.distances.duplicates import merged_duplicates, row_groups
from sortal.distances.metric import Metric, Points
from sortal.distances.search import Index, Neighbours, pairwise
from sortal.distances.votes import neighbour_votes

__all__ = [
    "Index",
    "Metric",
    "Neighbours",
    "Points",
    "merged_duplicates",
    "neighbour_votes",
    "pairwise",
    "row_groups",
]
