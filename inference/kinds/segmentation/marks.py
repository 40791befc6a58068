"""What every model that learns from marked areas shares: its examples, scores, masks and export."""

import json
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from uuid import UUID

import shapely
from django.db.models import Count, Max, QuerySet
from shapely.geometry.base import BaseGeometry

from annotations.completeness import complete_labels, complete_rois
from annotations.models import Completeness, Label, Shape
from annotations.overlaps import Mark, ancestors_of, settle_overlaps
from annotations.shapes import expert_marks
from inference.assist.outlining import ORIGIN as OUTLINED
from inference.kinds.base import Category, Evaluation, Example, Kind, Place, Trained, source_of
from inference.kinds.segmentation.regions import MarkedSlide
from inference.kinds.segmentation.scoring import Scoring
from inference.kinds.segmentation.stages import NEST, id_of
from inference.masks import UNSWEPT, MaskFile
from inference.models import Prediction
from inference.painting import paint_slide
from inference.sources import Progress, Source
from inference.sweep import Painter
from slides.models import Diagnosis, Slide
from workspace.errors import UserError
from workspace.models import Project

# Mask values are bytes, and 0 is taken.
MAX_CLASSES = 255
# A few strokes on a real slide must outweigh the demo's many synthetic ones.
SYNTHETIC_WEIGHT = 0.05


class MarksKind(Kind[MarkedSlide]):
    metric = "Dice"
    nothing_to_learn = "Nothing is marked yet. Open a slide and paint a few strokes of at least two labels."
    examples_are = "marks"
    encoder = "resnet18.a1_in1k"
    export_suffix = ".png"

    @abstractmethod
    def painter(self, model: Trained, sources: Sequence[Source]) -> Painter:
        """The model, made ready to sweep these slides."""

    def classes(self, project: Project) -> list[Category]:
        return [
            Category(
                id=str(label.pk),
                name=label.name,
                colour=label.colour,
                background=label.code == "BG",
                code=label.code,
                parent=str(label.parent_id or ""),
            )
            for label in project.labels.filter(kind=Label.Kind.AREA)
        ]

    def tally(self, project: Project) -> dict[UUID, Counter[str]]:
        tally: defaultdict[UUID, Counter[str]] = defaultdict(Counter)
        for slide, label, count in (
            area_marks(project).order_by().values_list("slide", "label").annotate(Count("pk"))
        ):
            tally[slide][str(label)] = count
        return tally

    def revision(self, project: Project) -> str:
        # Every edit adds a row, so only a removal leaves the highest key as it was.
        shapes = (
            each.aggregate(n=Count("pk"), last=Max("pk"))
            for each in (area_marks(project), complete_rois(project))
        )
        stated = Completeness.objects.filter(slide__project=project).count()
        return " ".join([*("{n} {last}".format(**each) for each in shapes), str(stated)])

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
        marks, rois, whole = list(area_marks(slide)), list(complete_rois(slide)), complete_labels(slide)
        parents = dict(Label.objects.filter(project=slide.project_id).values_list("pk", "parent"))
        ancestors = ancestors_of(parents)
        regions = settle_overlaps([Mark(str(mark.label_id), mark.outline) for mark in marks], ancestors)
        complete = _complete_areas(slide, parents, rois, whole)
        benign = _not_invasive(slide.case.diagnosis)
        weight = SYNTHETIC_WEIGHT if slide.synthetic else 1
        return Example(
            slide,
            MarkedSlide(source_of(slide), regions, weight, ancestors, complete, benign),
            frozenset(region.label for region in regions),
            {
                "marks": {str(mark.uid): mark.version for mark in marks},
                "accepted": sum(map(_began_as_prediction, marks)),
                "complete_rois": {str(roi.uid): roi.version for roi in rois},
                "complete_labels": sorted(map(str, whole)),
                "nevus_nests_only": benign,
            },
        )

    def evaluate(
        self, model: Trained, examples: Sequence[Example[MarkedSlide]], progress: Progress
    ) -> Evaluation:
        known, slides = self.classes(examples[0].slide.project), [each.data for each in examples]
        painter = self.painter(model, [slide.source for slide in slides])
        scoring = Scoring(ids_of(model.classes), slides, vague=[id_of(known, NEST)])
        scoring.run(painter, _glass(model.classes), progress)
        names = {each["id"]: each["name"] for each in (*model.classes, *known)}
        worst = [
            Place(
                slide=str(examples[each.slide].slide.pk),
                box=each.box,
                text=f"{names.get(each.marked, 'Tissue without a nest')} taken for "
                f"{names.get(each.predicted, 'glass').lower()}, over {each.square_microns:,.0f} µm²",
            )
            for each in scoring.mistakes
        ]
        thorough = scoring.in_complete_rois.dice
        basis = "marked pixels"
        if thorough:
            listed = ", ".join(each["name"].lower() for each in known if each["id"] in thorough)
            basis = f"complete ROIs ({listed}) and marked pixels (the rest)"
        if any(each.record["accepted"] for each in examples):
            basis += ", partly accepted from predictions"
        return Evaluation(scoring.on_marks.dice | thorough, basis, worst)

    def predict(self, model: Trained, slide: Slide, out: Path, progress: Progress) -> None:
        source = source_of(slide)
        paint_slide(self.painter(model, [source]), source, _glass(model.classes), out, progress)

    def export(self, prediction: Prediction, path: Path) -> None:
        """A one-channel PNG that covers exactly the slide, and a JSON file that names its values."""
        slide, version = prediction.slide, prediction.version
        MaskFile(prediction.mask_path).write_png(path, slide.width, slide.height)
        names = {value: each["name"] for value, each in enumerate(version.classes, 1)}
        legend = {"classes": names, "version": version.number, "synthetic": version.synthetic}
        path.with_suffix(".json").write_text(json.dumps(legend, indent=2))


def area_marks(scope: Slide | Project) -> QuerySet[Shape]:
    return expert_marks(scope).filter(label__kind=Label.Kind.AREA, geometry__type__endswith="Polygon")


def _began_as_prediction(mark: Shape) -> bool:
    """Such a mark agrees with the model that it came from, and so flatters its like."""
    return bool(str(mark.details.get("origin", "")).replace(OUTLINED, "").strip("; "))


def _complete_areas(
    slide: Slide, parents: Mapping[UUID, UUID | None], rois: Sequence[Shape], whole: Collection[UUID]
) -> dict[str, BaseGeometry]:
    """A complete ROI speaks for every label that has a parent, and complete subtypes for their parent."""
    everywhere = shapely.box(0, 0, slide.width, slide.height)
    in_rois = shapely.union_all([roi.outline for roi in rois])

    def is_whole(label: UUID) -> bool:
        children = [each for each, parent in parents.items() if parent == label]
        return label in whole or (len(children) > 1 and all(map(is_whole, children)))

    return {str(label): everywhere if is_whole(label) else in_rois for label in parents if parents[label]}


def ids_of(classes: Sequence[Category]) -> list[str]:
    return [each["id"] for each in classes]


def _not_invasive(diagnosis: Diagnosis | None) -> bool:
    """A melanocytic diagnosis without a class may be invasive."""
    if diagnosis is None or not diagnosis.melanocytic:
        return False
    return diagnosis.mpath_1 in ("I", "II", "III") or diagnosis.mpath_2 in ("I", "II")


def _glass(classes: Sequence[Category]) -> int:
    return next((value for value, each in enumerate(classes, 1) if each["background"]), UNSWEPT)
