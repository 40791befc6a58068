"""Applies a diagnosis model to the slices of a slide, and shows what it went by."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy
import shapely
import torch
from numpy.typing import NDArray

from inference.devices import best_device
from inference.features import FeatureStore
from inference.heatmaps import Heatmap, heat_values, write_heatmap
from inference.kinds.diagnosis.bagging import Bagger
from inference.kinds.diagnosis.calibration import margins, strangeness
from inference.kinds.diagnosis.classes import most_severe
from inference.kinds.diagnosis.extracting import Extractor
from inference.kinds.diagnosis.findings import Finding, Region, SliceFinding, write_finding
from inference.kinds.diagnosis.networks import Bags, SliceNetwork
from inference.kinds.diagnosis.patches import Layout, Piece
from inference.kinds.diagnosis.stored import Stored
from inference.masks import TILE, Grid
from inference.sources import Pixels, Progress, Scores

ATTENTION = Heatmap("attention", "Attention", "Least", "Most in its slice")
EVIDENCE = Heatmap("evidence", "Evidence for each slice's class", "None", "Most in its slice")
HEATMAP_MPP = 16
REGIONS = 5
PATH_STEPS = 16


@dataclass(frozen=True)
class _Explained:
    piece: Piece
    embedding: Scores
    layouts: list[Layout]
    heat: dict[Heatmap, list[Scores]]  # For each scale, a value from 0 to 1 for each patch.


class Diagnoser:
    def __init__(self, folder: Path, store: FeatureStore, device: torch.device | None = None) -> None:
        self.model = Stored.load(folder)
        design, device = self.model.design, device or best_device()
        self._bagger = Bagger(Extractor(folder, design.masks, store, device), design.scales)
        self.model.network.to(device)

    def probabilities(self, pieces: Sequence[Piece], progress: Progress) -> Scores:
        """Calibrated, with a row for each slice."""
        self._bagger.extractor.prepare(pieces, self.model.design.scales, progress)
        logits = self._bagger.logits(self.model.network, pieces).astype(float)
        return np.asarray(scipy.special.softmax(logits / self.model.limits.temperature, axis=1))

    def diagnose(self, pieces: Sequence[Piece], out: Path, progress: Progress) -> None:
        """Write the finding and the heatmaps of one slide."""
        rows, limits = self.probabilities(pieces, progress), self.model.limits
        explained = [self._explain(piece, int(row.argmax())) for piece, row in zip(pieces, rows, strict=True)]
        deciding = most_severe(list(rows))
        finding = Finding(
            classes=self.model.design.classes,
            probabilities=rows[deciding].tolist(),
            slices=[
                SliceFinding(number=piece.number, box=piece.outline.bounds, probabilities=row.tolist())
                for piece, row in zip(pieces, rows, strict=True)
            ],
            regions=_regions(explained[deciding]),
            embedding=explained[deciding].embedding.tolist(),
            close_call=bool(margins(rows[deciding]) < limits.close_margin),
            unlike_training=strangeness(self._bagger.mean_features(pieces), self.model.typical)
            > limits.strangeness,
            calibrated=limits.calibrated,
        )
        write_finding(out, finding)
        source = pieces[0].source
        scale_x, scale_y = source.downsample(HEATMAP_MPP)
        grid = Grid(math.ceil(source.width / scale_x), math.ceil(source.height / scale_y), scale_x, scale_y)
        for heatmap in (ATTENTION, EVIDENCE):
            write_heatmap(out, heatmap, grid, _tiles(explained, heatmap, grid))

    def _explain(self, piece: Piece, called: int) -> _Explained:
        network, scales = self.model.network, self._bagger.bags([piece])
        with torch.no_grad():
            embedding = torch.nn.functional.normalize(network.embed(scales))[0].cpu().numpy()
            attention = [network.attention(*each).cpu().numpy() for each in enumerate(scales)]
        heat = {
            ATTENTION: [_above(each, each.min()) for each in attention],
            EVIDENCE: [_above(each, 0) for each in _evidence(network, scales, called)],
        }
        layouts = [self._bagger.extractor.layout(piece, scale) for scale in self.model.design.scales]
        return _Explained(piece, embedding, layouts, heat)


def _evidence(network: SliceNetwork, scales: Sequence[Bags], called: int) -> list[Scores]:
    """What each patch adds to the class's log odds, against an average patch: integrated gradients.

    Attention alone would not do, since it says where the network looked and not what it saw there.
    """
    gaps = [bags.features - mean for bags, mean in zip(scales, network.mean, strict=True)]
    shares = [torch.zeros_like(gap[..., :1]) for gap in gaps]
    totals = [np.zeros(gap.shape[1], np.float32) for gap in gaps]
    for step in range(PATH_STEPS):
        along = [(each + (step + 0.5) / PATH_STEPS).requires_grad_() for each in shares]
        moved = zip(scales, gaps, along, strict=True)
        logits = network([bags._replace(features=bags.features - gap * (1 - at)) for bags, gap, at in moved])[
            0
        ]
        odds = logits[called] - torch.cat([logits[:called], logits[called + 1 :]]).logsumexp(0)
        for total, gradient in zip(totals, torch.autograd.grad(odds, along), strict=True):
            total += gradient.flatten().cpu().numpy() / PATH_STEPS
    return totals


def _above(values: Scores, floor: float) -> Scores:
    excess = (values - floor).clip(min=0)
    return np.asarray(excess / excess.max() if excess.any() else excess)


def _regions(explained: _Explained) -> list[Region]:
    """The strongest patches of any scale, less those that mostly lie on a stronger one."""
    found = [
        (float(values[index]), shapely.box(*layout.box(index)))
        for layout, values in zip(explained.layouts, explained.heat[EVIDENCE], strict=True)
        for index in np.argsort(-values)[:REGIONS]
        if values[index] > 0
    ]
    source, kept = explained.piece.source, list[tuple[float, shapely.Polygon]]()
    for value, box in sorted(found, key=lambda each: -each[0]):
        if all((box & other).area < box.area / 2 for _, other in kept):
            kept.append((value, box))
    slide = shapely.box(0, 0, source.width, source.height)
    return [
        Region(slice=explained.piece.number, box=(box & slide).bounds, influence=value)
        for value, box in kept[:REGIONS]
    ]


def _tiles(slices: Sequence[_Explained], heatmap: Heatmap, grid: Grid) -> Iterator[Pixels]:
    """The mean over the scales, on tissue only."""
    for place in grid.tiles():
        heat, known = np.zeros((TILE, TILE), np.float32), np.zeros((TILE, TILE), np.bool_)
        for each in slices:
            if each.piece.outline.intersects(grid.tile_box(*place)):
                x, y = grid.tile_centres(*place)
                inside = shapely.contains_xy(each.piece.outline, x, y)
                points = np.column_stack([x[inside], y[inside]])
                scales = zip(each.layouts, each.heat[heatmap], strict=True)
                heat[inside] = np.mean([_at(points, *scale) for scale in scales], axis=0)
                known |= inside
        yield heat_values(heat, known)


def _at(points: NDArray[np.float64], layout: Layout, values: Scores) -> Scores:
    # With a rim of zeros, for tissue in patches that were left out.
    table = np.zeros(layout.cells.max(axis=0) + 3, np.float32)
    table[*(layout.cells + 1).T] = values
    cells = ((points - layout.origin) // layout.size + 1).astype(int).clip(0, np.subtract(table.shape, 1))
    return np.asarray(table[*cells.T])
