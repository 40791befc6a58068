"""The head of live learning as a model version. Unlike the viewer's, it sees training patients only."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict

from safetensors.numpy import load_file, save_file

from inference.kinds.base import Category, Lesson, Trained
from inference.kinds.segmentation.marks import MarksKind, ids_of
from inference.kinds.segmentation.regions import MarkedSlide
from inference.live.layout import HALO, MPP, STRIDE, TILE
from inference.models import Length
from inference.ridge import Head, probabilities_of
from inference.sources import Pixels, Scores, Source
from inference.sweep import Painter

HEAD = "head.safetensors"


class Live(MarksKind):
    name = "live"
    title = "Live learning"
    purpose = "A quick segmentation, made in seconds, like the one that follows your brush in the viewer."
    # It is solved at once.
    steps = dict.fromkeys(Length, 1)

    def guess_seconds(self, steps: int, slides: int) -> float:
        return 5 + 3 * slides

    def fit(self, lesson: Lesson[MarkedSlide]) -> None:
        from inference.encoders import CONFIG, WEIGHTS, fetch_encoder
        from inference.live.extracting import Extractor
        from inference.live.teacher import fit_head

        model, slides = lesson.model, [each.data for each in lesson.training]
        encoder = fetch_encoder(model.settings["encoder"])
        head = fit_head(
            slides, ids_of(model.classes), glass_of(model.classes), Extractor(encoder), lesson.progress
        )
        save_file(asdict(head), model.folder / HEAD)
        for name in (CONFIG, WEIGHTS):
            shutil.copyfile(encoder / name, model.folder / name)

    def painter(self, model: Trained, sources: Sequence[Source]) -> Painter:
        from inference.live.extracting import Extractor

        extractor, head = Extractor(model.folder), Head(**load_file(model.folder / HEAD))

        def paint(image: Pixels) -> Scores:
            return probabilities_of(extractor.scores(extractor.window(image), head))

        # The same windows as in the viewer, and so the same answer.
        return Painter(paint, MPP, STRIDE, HALO, fixed_core=TILE)


def glass_of(classes: Sequence[Category]) -> str | None:
    return next((each["id"] for each in classes if each["background"]), None)


KIND = Live()
