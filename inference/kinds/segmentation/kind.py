"""Tissue layers and nests, learned from sparse marks."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from uuid import UUID

from django.db.models import Count, Max, QuerySet

from annotations.models import Label, Shape
from annotations.overlaps import Mark, ancestors_of, settle_overlaps
from annotations.shapes import expert_marks
from inference.kinds.base import Category, Evaluation, Example, Kind, Lesson, Trained, source_of
from inference.kinds.segmentation.crops import MPP
from inference.kinds.segmentation.regions import MarkedSlide
from inference.masks import UNSWEPT, MaskFile
from inference.models import Length, Prediction
from inference.painting import calibration_images, dice_on_marks, paint_slide
from inference.sources import Progress
from slides.models import Slide
from workspace.errors import UserError
from workspace.models import Project

# Mask values are bytes, and 0 is taken.
MAX_CLASSES = 255
# A few strokes on a real slide must outweigh the demo's many synthetic ones.
SYNTHETIC_WEIGHT = 0.05


class Segmentation(Kind[MarkedSlide]):
    name = "segmentation"
    title = "Segmentation"
    purpose = "Finds the layers and nests of the skin, from a few strokes of each."
    metric = "Dice on marked pixels"
    nothing_to_learn = "Nothing is marked yet. Open a slide and paint a few strokes of at least two labels."
    examples_are = "marks"
    encoder = "resnet18.a1_in1k"
    steps = {Length.QUICK: 60, Length.STANDARD: 400, Length.THOROUGH: 2000}
    export_suffix = ".png"

    def classes(self, project: Project) -> list[Category]:
        return [
            Category(id=str(label.pk), name=label.name, colour=label.colour, background=label.code == "BG")
            for label in project.labels.filter(kind=Label.Kind.AREA)
        ]

    def tally(self, project: Project) -> dict[UUID, Counter[str]]:
        tally: defaultdict[UUID, Counter[str]] = defaultdict(Counter)
        for slide, label, count in (
            _areas(project).order_by().values_list("slide", "label").annotate(Count("pk"))
        ):
            tally[slide][str(label)] = count
        return tally

    def revision(self, project: Project) -> str:
        # Every edit adds a row, so only a removal leaves the highest key as it was.
        return "{count} {last}".format(**_areas(project).aggregate(count=Count("pk"), last=Max("pk")))

    def check(self, classes: Sequence[Category]) -> None:
        if not classes:
            raise UserError("The marks are too small to learn from. Paint a few wider strokes.")
        if len(classes) == 1:
            raise UserError(
                f"Only {classes[0]['name']} is marked on the slides that train. "
                "Paint a few strokes of another label, so that the model has something to tell it from."
            )
        if len(classes) > MAX_CLASSES:
            raise UserError(f"{len(classes)} labels are marked, and a model can learn at most {MAX_CLASSES}.")

    def freeze(self, slide: Slide) -> Example[MarkedSlide]:
        marks = list(_areas(slide))
        parents = dict(Label.objects.filter(project=slide.project_id).values_list("pk", "parent"))
        ancestors = ancestors_of(parents)
        regions = settle_overlaps([Mark(str(mark.label_id), mark.outline) for mark in marks], ancestors)
        return Example(
            slide,
            MarkedSlide(source_of(slide), regions, SYNTHETIC_WEIGHT if slide.synthetic else 1),
            frozenset(region.label for region in regions),
            {"marks": {str(mark.uid): mark.version for mark in marks}},
        )

    def fit(self, lesson: Lesson[MarkedSlide]) -> None:
        from inference.kinds.segmentation.fitting import fit

        model, slides = lesson.model, [each.data for each in lesson.training]
        encoder, steps, seed = model.settings["encoder"], model.settings["steps"], model.settings["seed"]
        fit(
            slides,
            _ids(model.classes),
            model.folder,
            encoder=encoder,
            steps=steps,
            seed=seed,
            progress=lesson.progress,
        )

    def evaluate(
        self, model: Trained, examples: Sequence[Example[MarkedSlide]], progress: Progress
    ) -> Evaluation:
        from inference.kinds.segmentation.network import load_painter

        slides, classes = [each.data for each in examples], model.classes
        dice = dice_on_marks(load_painter(model.folder), _ids(classes), _glass(classes), slides, progress)
        return Evaluation(dice, "marked pixels")

    def predict(self, model: Trained, slide: Slide, out: Path, progress: Progress) -> None:
        from inference.kinds.segmentation.network import load_painter

        source = source_of(slide)
        painter = load_painter(model.folder, calibration_images([source], MPP))
        paint_slide(painter, source, _glass(model.classes), out, progress)

    def export(self, prediction: Prediction, path: Path) -> None:
        """A one-channel PNG that covers exactly the slide, and a JSON file that names its values."""
        slide, version = prediction.slide, prediction.version
        MaskFile(prediction.mask_path).write_png(path, slide.width, slide.height)
        names = {value: each["name"] for value, each in enumerate(version.classes, 1)}
        legend = {"classes": names, "version": version.number, "synthetic": version.synthetic}
        path.with_suffix(".json").write_text(json.dumps(legend, indent=2))


def _areas(scope: Slide | Project) -> QuerySet[Shape]:
    return expert_marks(scope).filter(label__kind=Label.Kind.AREA, geometry__type__endswith="Polygon")


def _ids(classes: Sequence[Category]) -> list[str]:
    return [each["id"] for each in classes]


def _glass(classes: Sequence[Category]) -> int:
    return next((value for value, each in enumerate(classes, 1) if each["background"]), UNSWEPT)


KIND = Segmentation()
