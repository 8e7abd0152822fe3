"""Many decision trees as flat arrays: cutting them back, and their ONNX graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tepal.arrays import Bools, Floats, Ints
from tepal.families.base import log_votes, log_votes_graph
from tepal.families.settings import Settings
from tepal.model.graph import DOUBLE, FLOAT, Graph


@dataclass(frozen=True)
class Nodes:
    """A row goes left when its value is at most the threshold. Children are -1 at a leaf."""

    tree: Ints
    left: Ints
    right: Ints
    feature: Ints
    threshold: Floats
    value: Floats  # node × class

    def graph(self, graph: Graph, x: str, kept: Bools | None = None) -> str:
        """The sum of the leaves that a row reaches. `kept` leaves out what was cut away."""
        nodes = np.arange(len(self.tree)) if kept is None else np.flatnonzero(kept)
        tree, leaf = self.tree[nodes], self.left[nodes] < 0
        ids = np.zeros(len(self.tree), np.int64)
        ids[nodes] = np.arange(len(nodes)) - np.searchsorted(tree, tree)
        # Rounded down, a threshold parts single-precision inputs exactly as before.
        exact = self.threshold[nodes]
        near = exact.astype(np.float32)
        thresholds = np.where(near > exact, np.nextafter(near, np.float32(-np.inf)), near)
        values = self.value[nodes[leaf]]
        weighty = values != 0
        weighty[:, 0] |= ~weighty.any(1)
        at, classes = np.nonzero(weighty)
        summed = graph.op(
            "TreeEnsembleRegressor",
            graph.cast(x, FLOAT),
            domain="ai.onnx.ml",
            n_targets=self.value.shape[1],
            nodes_treeids=tree,
            nodes_nodeids=ids[nodes],
            nodes_modes=np.where(leaf, b"LEAF", b"BRANCH_LEQ"),
            nodes_featureids=np.where(leaf, 0, self.feature[nodes]),
            nodes_values=thresholds,
            nodes_truenodeids=np.where(leaf, 0, ids[self.left[nodes]]),
            nodes_falsenodeids=np.where(leaf, 0, ids[self.right[nodes]]),
            target_treeids=tree[leaf][at],
            target_nodeids=ids[nodes[leaf]][at],
            target_ids=classes,
            target_weights=values[at, classes],
        )
        return graph.cast(summed, DOUBLE)


def flatten(trees: Sequence[Any], values: Sequence[Floats]) -> Nodes:
    """From scikit-learn's `tree_` objects, with what each of their nodes stands for."""
    sizes = [tree.node_count for tree in trees]
    starts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    left, right, feature, threshold = (
        np.concatenate([getattr(tree, name) for tree in trees])
        for name in ("children_left", "children_right", "feature", "threshold")
    )
    return Nodes(
        tree=np.repeat(np.arange(len(trees)), sizes),
        left=np.where(left < 0, -1, left + starts),
        right=np.where(left < 0, -1, right + starts),
        feature=feature,
        threshold=threshold,
        value=np.concatenate(values, dtype=np.float32),
    )


def leaves(trees: Sequence[Any], x: Floats) -> Ints:
    """Tree × row: the flat index of the leaf reached."""
    single = np.ascontiguousarray(x, np.float32)
    starts = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
    reached: Ints = np.array([tree.apply(single) for tree in trees]) + starts[:, None]
    return reached


@dataclass(frozen=True)
class Forest:
    """Fully grown trees that vote. Each setting takes the first few and cuts them back."""

    trees: Sequence[Any]
    group: Sequence[Settings]

    @cached_property
    def nodes(self) -> Nodes:
        return flatten(self.trees, [tree.value.reshape(tree.node_count, -1) for tree in self.trees])

    @cached_property
    def sizes(self) -> Ints:
        return np.concatenate([tree.n_node_samples for tree in self.trees])

    def _stops(self, settings: Settings) -> Ints:
        """For each node, the node where a row on the way to it now stops."""
        left, right = self.nodes.left, self.nodes.right
        stops = np.arange(len(left))
        level, depth = np.flatnonzero(np.diff(self.nodes.tree, prepend=-1)), 0
        while len(level := level[left[level] >= 0]):
            too_deep = 0 < settings["max_depth"] <= depth
            cut = level[(self.sizes[level] < settings["min_samples_split"]) | too_deep]
            stops[left[cut]] = stops[right[cut]] = stops[cut]
            level, depth = np.concatenate([left[level], right[level]]), depth + 1
        return stops

    def cut(self) -> tuple[Nodes, Bools]:
        """The first setting's trees, and which nodes remain in them."""
        nodes, settings = self.nodes, self.group[0]
        kept = self._stops(settings) == np.arange(len(nodes.left))
        kept &= nodes.tree < settings.get("n_estimators", 1)
        return replace(nodes, left=np.where(kept[nodes.left], nodes.left, -1)), kept

    def log_proba(self, x: Floats) -> list[Floats]:
        reached, log_proba = leaves(self.trees, x), []
        for settings in self.group:
            stopped = self._stops(settings)[reached[: settings.get("n_estimators", 1)]]
            votes = np.zeros((len(x), self.nodes.value.shape[1]))
            for nodes in stopped:
                votes += self.nodes.value[nodes]
            log_proba.append(log_votes(votes / len(stopped)))
        return log_proba

    def graph(self, graph: Graph, x: str) -> str:
        nodes, kept = self.cut()
        voters = float(self.group[0].get("n_estimators", 1))
        shares = graph.op("Div", nodes.graph(graph, x, kept), voters)
        return log_votes_graph(graph, shares, nodes.value.shape[1])


def loosest_cut(group: Sequence[Settings]) -> Settings:
    """The limits to grow under, so that every setting of the group can be cut from the result."""
    depths = [settings["max_depth"] for settings in group]
    return {
        "max_depth": max(depths) if all(depths) else None,
        "min_samples_split": min(settings["min_samples_split"] for settings in group),
    }
