"""Rescales the channels of a graph so that they suit int8, and leaves what it computes as it was.

One scale serves all channels of a tensor, so weak channels drown in rounding. A positive factor passes
unchanged through ReLU, pooling and sums: convolutions that write a channel can divide by it, and those that
read it can multiply.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import onnx
from scipy.cluster.hierarchy import DisjointSet

from inference.sources import Scores

PASSING = ("Relu", "MaxPool", "Add")
# A channel that the calibration images leave silent may yet speak elsewhere on the slide.
WEAKEST = 0.02


@dataclass(frozen=True)
class Stream:
    """The convolutions around tensors that must share their factors."""

    writers: list[onnx.NodeProto]
    readers: list[onnx.NodeProto]


def streams(graph: onnx.GraphProto) -> Iterator[Stream]:
    uses = Counter(name for node in graph.node for name in node.input)
    own_weights = {each.name for each in graph.initializer if uses[each.name] == 1}
    linked = DisjointSet([*uses, *(name for node in graph.node for name in node.output)])
    fixed = {each.name for each in (*graph.input, *graph.output, *graph.initializer)}
    plain = []
    for node in graph.node:
        is_grouped = any(each.name == "group" and each.i > 1 for each in node.attribute)
        if node.op_type == "Conv" and not is_grouped and own_weights.issuperset(node.input[1:]):
            plain.append(node)
        elif node.op_type in PASSING:
            for name in node.input:
                linked.merge(name, node.output[0])
        elif node.op_type != "Shape":
            fixed.update(node.input, node.output)
    for tensors in linked.subsets():
        readers = [node for node in plain if node.input[0] in tensors]
        if readers and fixed.isdisjoint(tensors):
            yield Stream([node for node in plain if node.output[0] in tensors], readers)


def equalise(stream: Stream, weights: dict[str, Scores], peaks: Mapping[str, Scores]) -> None:
    """Share the unevenness between the tensors and their readers' weights. `peaks` are for each channel."""
    strength = _relative(np.max([_relative(peaks[node.input[0]]) for node in stream.readers], axis=0))
    kernels = [np.abs(weights[node.input[1]]) for node in stream.readers]
    kernels = [each / each.max(axis=(1, 2, 3), keepdims=True).clip(min=1e-20) for each in kernels]
    weight = _relative(np.max([each.mean(axis=(0, 2, 3)) for each in kernels], axis=0))
    factors = np.sqrt(strength / weight)
    for node in stream.readers:
        weights[node.input[1]] = weights[node.input[1]] * factors[:, None, None]
    for node in stream.writers:
        for name in node.input[1:]:
            weights[name] = (weights[name].T / factors).T


def _relative(values: Scores) -> Scores:
    return np.asarray(values / max(values.max(), 1e-20), np.float32).clip(min=WEAKEST)
