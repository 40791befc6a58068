"""A random forest as plain arrays: scikit-learn grows it, but could only store it as a pickle."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from safetensors.numpy import load_file, save_file

FOREST = "forest.safetensors"
TREES = 300
# Bounds every walk, also through an imported file whose nodes form a loop.
MAX_DEPTH = 32


@dataclass(frozen=True)
class Forest:
    """The nodes of all its trees, in one row. A leaf is its own left and right child."""

    roots: NDArray[np.int64]
    left: NDArray[np.int64]
    right: NDArray[np.int64]
    feature: NDArray[np.int64]
    threshold: NDArray[np.float64]
    tumour: NDArray[np.float64]

    def vote(self, features: ArrayLike) -> float:
        """For tumour, from 0 to 1."""
        values, nodes = np.asarray(features, np.float32), self.roots  # scikit-learn compares in float32.
        for _ in range(MAX_DEPTH):
            goes_left = values[self.feature[nodes]] <= self.threshold[nodes]
            nodes = np.where(goes_left, self.left[nodes], self.right[nodes])
        return float(self.tumour[nodes].mean())

    def save(self, folder: Path) -> None:
        save_file(asdict(self), folder / FOREST)


def load_forest(folder: Path) -> Forest | None:
    return Forest(**load_file(folder / FOREST)) if (folder / FOREST).exists() else None


def grow_forest(features: ArrayLike, has_tumour: ArrayLike, weights: ArrayLike, seed: int) -> Forest:
    from sklearn.ensemble import RandomForestClassifier

    grown = RandomForestClassifier(TREES, max_depth=MAX_DEPTH, class_weight="balanced", random_state=seed)
    trees = [each.tree_ for each in grown.fit(features, has_tumour, weights).estimators_]
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])

    def joined(name: str) -> NDArray[np.int64]:
        return np.concatenate([getattr(tree, name) for tree in trees])

    left, right = (
        np.where(children < 0, np.arange(len(children)), children + roots.repeat(sizes))
        for children in (joined("children_left"), joined("children_right"))
    )
    threshold, tumour = joined("threshold").astype(float), joined("value")[:, 0, 1].astype(float)
    return Forest(roots, left, right, joined("feature").clip(min=0), threshold, tumour)
