"""The Z-number, which favours a rule's support over its purity."""

import numpy as np

from sortal.arrays import Floats


def z_numbers(counts: Floats, share: float | Floats) -> Floats:
    """For pairs of p and n: by how many standard deviations p exceeds this share of p + n."""
    support = counts.sum(axis=-1)
    deviation = np.sqrt((support * share * (1 - share)).clip(1e-300))
    return np.asarray((counts[..., 0] - support * share) / deviation)


def prefix_z_numbers(counts: Floats) -> Floats:
    """For the `prefix_counts` of a rule, against the rows that it could cover."""
    values = z_numbers(counts, counts[0, 0] / counts[0].sum())
    values[0] = 0  # but for rounding
    return values
