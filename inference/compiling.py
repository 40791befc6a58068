"""Turns a torch network into ONNX Runtime's graphs: float32, and int8 from that."""

import io
import logging
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from inference.equalising import equalise, streams
from inference.sources import Pixels, Scores

INPUT = "images"
# Weights run from minus this to plus this. Without VNNI, a processor adds pairs of products in 16 bits,
# which the full range of a byte would overflow.
WEIGHT_LIMIT = 64


def planes(images: Pixels) -> Pixels:
    """From (N, H, W, 3) to (N, 3, H, W). ONNX Runtime is slow at arithmetic on interleaved colours."""
    return np.ascontiguousarray(images.transpose(0, 3, 1, 2))


class FromBytes(nn.Module):
    """Gives a network the one form that every runner has: (N, 3, H, W) bytes in, and a list out."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> list[Tensor]:
        outputs = self.network(images.float() * (1 / 255))
        return [outputs] if isinstance(outputs, Tensor) else list(outputs)


def export(network: FromBytes, example: Pixels) -> bytes:
    """A float32 graph for any number and size of images."""
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        # Tracing takes a second, where torch's newer exporter takes longer than most slides do.
        torch.onnx.export(
            network,
            (torch.tensor(planes(example[None])),),
            graph,  # type: ignore[arg-type]
            input_names=[INPUT],
            dynamic_axes={INPUT: {0: "count", 2: "height", 3: "width"}},
            opset_version=17,
            dynamo=False,
        )
    return graph.getvalue()


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    # Idle threads would spin on the core that reads the slide.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # A plan is kept for each size of window, and a sweep has hundreds.
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class _Feed(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, images: Sequence[Pixels]) -> None:
        self._feeds = ({INPUT: planes(image[None])} for image in images)

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self._feeds, None)


def quantise(graph: bytes, images: Sequence[Pixels]) -> bytes:
    """An int8 graph whose ranges suit `images`."""
    model = onnx.load_from_string(graph)
    weights = {each.name: onnx.numpy_helper.to_array(each) for each in model.graph.initializer}
    found = list(streams(model.graph))
    peaks = _peaks(graph, sorted({node.input[0] for each in found for node in each.readers}), images)
    for stream in found:
        equalise(stream, weights, peaks)
    for node in model.graph.node:
        if node.op_type == "Conv" and node.input[1] in weights:
            weights[node.input[1]] = round_kernels(weights[node.input[1]])
    for stored in model.graph.initializer:
        stored.CopyFrom(onnx.numpy_helper.from_array(weights[stored.name], stored.name))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "int8.onnx")
        # It logs advice to preprocess, which the exporter has already done.
        logging.disable(logging.WARNING)
        try:
            quantization.quantize_static(
                model,
                path,
                _Feed(images),
                op_types_to_quantize=["Conv", "Relu", "Clip", "Add", "MaxPool", "Concat", "Resize"],
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                reduce_range=True,
            )
        finally:
            logging.disable(logging.NOTSET)
        return path.read_bytes()


def _peaks(graph: bytes, tensors: list[str], images: Sequence[Pixels]) -> dict[str, Scores]:
    """The largest magnitude in each channel of these tensors."""
    if not tensors:
        return {}
    model = onnx.load_from_string(graph)
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in tensors)
    session = open_session(model.SerializeToString())
    runs = (session.run(tensors, {INPUT: planes(image[None])}) for image in images)
    peaks = [[np.abs(each).max(axis=(0, 2, 3)) for each in run] for run in runs]
    return {name: np.max(each, axis=0) for name, *each in zip(tensors, *peaks, strict=True)}


def round_kernels(weights: Scores) -> Scores:
    """Round a convolution's weights to the quantiser's steps, so that the errors in each kernel cancel.

    Neighbouring pixels are alike, so what a kernel gets wrong is mostly the sum of its errors.
    """
    kernels = weights.reshape(*weights.shape[:2], -1)
    step = np.abs(kernels).max(axis=(1, 2), keepdims=True).clip(min=1e-20) / WEIGHT_LIMIT
    rounded = np.rint(kernels / step)
    lost = kernels / step - rounded
    owed = np.rint(lost.sum(axis=2, keepdims=True))
    # Those that were nearest to rounding the other way do so.
    rank = (-lost * np.sign(owed)).argsort(axis=2).argsort(axis=2)
    rounded += np.sign(owed) * (rank < np.abs(owed))
    return np.asarray(rounded * step, np.float32).reshape(weights.shape)
