"""Patch features of slices. They are computed once, and then come from the feature store."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import torch

from inference.features import Features, FeatureStore, fingerprint
from inference.kinds.diagnosis.encoding import PatchEncoder
from inference.kinds.diagnosis.masking import Masker, SliceMasks
from inference.kinds.diagnosis.patches import PATCH, Layout, Piece, lay_out
from inference.runtime import Runner, fast_runner
from inference.sources import Pixels, Progress, part_of

# In a model's folder.
ENCODER, SEGMENTATION = "encoder", "segmentation"
# Compiling costs about what it saves on this many patches.
WORTH_COMPILING = 300


class Extractor:
    def __init__(
        self, folder: Path, masks: Mapping[str, Sequence[int]], store: FeatureStore, device: torch.device
    ) -> None:
        """`folder` is a model's. `masks` has the segmentation model's values for each mask."""
        self._encoder, self._masks, self._store = folder / ENCODER, list(masks), store
        self.device = device
        self._masker = Masker(folder / SEGMENTATION, masks, store, device) if masks else None
        self._made_by = f"{fingerprint(self._encoder)} {self._masker.key if self._masker else ''}"
        self._layouts: dict[tuple[Piece, str], Layout] = {}
        self._runner: Runner | None = None

    def prepare(self, pieces: Sequence[Piece], scales: Sequence[str], progress: Progress) -> None:
        """Compute what the store lacks."""
        missing = [
            each for each in product(pieces, scales) if not self._store.has(each[0].slide, self._key(*each))
        ]
        done = np.cumsum([0, *(len(self.layout(*each).cells) for each in missing)])
        if done[-1] > WORTH_COMPILING and not self._runner:
            noise = np.random.default_rng(0).integers(256, size=(2, PATCH, PATCH, 3 + len(self._masks)))
            self._runner = self._load(list(noise.astype(np.uint8)))
        if self._masker:
            self._masker.expect([piece for piece, _ in missing])
        for index, (piece, scale) in enumerate(missing):
            self.features(piece, scale, part_of(progress, *(done[index : index + 2] / done[-1]).tolist()))
        progress(1)

    @torch.inference_mode()
    def patch_bytes(self) -> int:
        """In the store."""
        return int(PatchEncoder(self._encoder, []).eval()(torch.zeros(1, 3, PATCH, PATCH)).half().nbytes)

    def layout(self, piece: Piece, scale: str) -> Layout:
        if (piece, scale) not in self._layouts:
            self._layouts[piece, scale] = lay_out(piece, scale)
        return self._layouts[piece, scale]

    def features(self, piece: Piece, scale: str, progress: Progress = lambda done: None) -> Features:
        """A row for each patch of the layout."""

        def compute() -> Features:
            run = self._runner = self._runner or self._load()
            layout, rows = self.layout(piece, scale), list[Features]()
            masks = self._masker.masks(piece, lambda done: progress(0)) if self._masker else None
            for patches in _read_ahead(piece, layout, masks):
                # One at a time, a patch's feature maps stay in the processor's cache.
                batches = [patches] if run.engine == "torch" else patches[:, None]
                rows += [row.astype(np.float16) for batch in batches for row in run(batch)[0]]
                progress(len(rows) / len(layout.cells))
            return np.stack(rows)

        return self._store.get(piece.slide, self._key(piece, scale), compute)

    def _load(self, examples: Sequence[Pixels] = ()) -> Runner:
        # Exact, because features from different runs meet in one model.
        return fast_runner(PatchEncoder(self._encoder, self._masks), examples, device=self.device, exact=True)

    def _key(self, piece: Piece, scale: str) -> str:
        return f"patches {self._made_by} {scale} {piece.key}"


def _read_ahead(piece: Piece, layout: Layout, masks: SliceMasks | None) -> Iterator[Pixels]:
    """Runs of patches, each read while the one before it is encoded."""
    with piece.source.open() as reader, ThreadPoolExecutor(1) as reading:

        def read(left: float, top: float, count: int) -> Pixels:
            strip = reader.read(left, top, count * PATCH, PATCH, layout.downsample)
            if masks:
                x = left + (np.arange(count * PATCH) + 0.5) * layout.downsample[0]
                y = top + (np.arange(PATCH) + 0.5) * layout.downsample[1]
                strip = np.dstack([strip, masks.sample(x, y)])
            return strip.reshape(PATCH, count, PATCH, -1).swapaxes(0, 1)

        first, *rest = layout.runs()
        upcoming = reading.submit(read, *first)
        for run in rest:
            patches, upcoming = upcoming.result(), reading.submit(read, *run)
            yield patches
        yield upcoming.result()
