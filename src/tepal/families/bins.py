"""Piecewise-linear encoding of numbers (Gorishniy, Rubachev and Babenko, 2022).

Each measurement gains a ramp from 0 to 1 over each of its quantile ranges. A smooth model can then
follow the sharp steps that otherwise only trees find.
"""

from dataclasses import dataclass, replace

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.families.settings import whole
from tepal.model.graph import Graph

BINS = whole(0, 0, 64)
_MOST_RAMPS = 256
_MOST_ROWS = 20_000
_FEWEST_VALUES = 4
_NARROWEST = 1e-6  # of a column's largest magnitude; rounding would decide a steeper ramp

ABOUT_BINS = (
    " `bins` adds a ramp for each of that many quantile ranges of a measurement, up to "
    f"{_MOST_RAMPS} in all, so that it can follow sharp steps."
)


@dataclass(frozen=True)
class Bins:
    sources: Ints  # each ramp's column
    starts: Floats
    slopes: Floats
    means: Floats

    def ramps(self, x: Floats) -> Floats:
        """Along the last axis."""
        ramps = x.take(self.sources, axis=-1)
        ramps -= self.starts.astype(x.dtype)
        ramps *= self.slopes.astype(x.dtype)
        ramps.clip(0, 1, out=ramps)
        ramps -= self.means.astype(x.dtype)
        return ramps

    def apply(self, x: Floats) -> Floats:
        return np.concatenate([x, self.ramps(x)], axis=-1) if len(self.sources) else x

    def graph(self, graph: Graph, x: str) -> str:
        if not len(self.sources):
            return x
        risen = graph.op("Sub", graph.columns(x, self.sources), self.starts)
        ramps = graph.op("Clip", graph.op("Mul", risen, self.slopes), 0.0, 1.0)
        return graph.op("Concat", x, graph.op("Sub", ramps, self.means), axis=1)


def _edges(values: Floats, counts: Ints, bins: int) -> Floats:
    """A very common value, such as zero, takes no more than half a bin's share."""
    shares = np.minimum(counts, counts.sum() / (2 * bins))
    ranks = np.cumsum(shares) - shares / 2
    edges = np.unique(values[np.searchsorted(ranks, np.linspace(ranks[0], ranks[-1], bins + 1))])
    return edges[np.diff(edges, prepend=-np.inf) > _NARROWEST * max(np.abs(edges).max(), 1)]


def fit_bins(x: Floats, bins: int) -> Bins:
    sample = x[:: 1 + len(x) // _MOST_ROWS]
    seen = [np.unique(column, return_counts=True) for column in sample.T] if bins > 1 else []
    measured = [index for index, (values, _) in enumerate(seen) if len(values) >= _FEWEST_VALUES]
    bins = min(bins, _MOST_RAMPS // max(len(measured), 1))
    edges = {index: _edges(*seen[index], bins) for index in measured if bins > 1}
    sources = np.array([index for index, own in edges.items() for _ in own[1:]], np.int64)
    starts = np.concatenate([[], *(own[:-1] for own in edges.values())])
    slopes = 1 / np.concatenate([[], *map(np.diff, edges.values())])
    uncentred = Bins(sources, starts, slopes, np.zeros(len(sources)))
    return replace(uncentred, means=np.asfortranarray(uncentred.ramps(sample)).mean(0))
