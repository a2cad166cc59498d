"""A user's rules run as the plain Python that they are: the judge of what they compile to."""

from types import SimpleNamespace

import numpy as np


def python_log_likelihood(start, learn, choose, table, values):
    p, total, logits = SimpleNamespace(**values), 0.0, np.zeros(4)
    s = SimpleNamespace(**start(p))
    with np.errstate(all="ignore"):
        for t, row in enumerate(table.itertuples(), 1):
            k = "ABCD".index(row.deck)
            logits = logits - logits.max()
            total += logits[k] - np.logaddexp.reduce(logits)
            learn(p, s, k, row.win / 100, row.loss / 100)
            logits = np.array(choose(p, s, t), dtype=float)
    return total
