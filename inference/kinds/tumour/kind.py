"""A heatmap of tumour from a few outlines, and a call for the slide from the heatmap's shape."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from uuid import UUID

import shapely
from django.db.models import Count, Max

from annotations.completeness import complete_labels
from annotations.models import Completeness
from inference.classification import class_f_scores
from inference.kinds.base import Category, Evaluation, Example, Kind, Lesson, Place, Trained, source_of
from inference.kinds.segmentation.marks import SYNTHETIC_WEIGHT
from inference.kinds.tumour.calling import BENIGN, CLASS_NAMES, TUMOUR, call_slide, describe_prediction
from inference.kinds.tumour.forest import load_forest
from inference.kinds.tumour.patches import HEATMAP, OutlinedSlide
from inference.kinds.tumour.references import outlines, references, side_of, tumour_labels
from inference.masks import MaskFile
from inference.models import Length, Prediction
from inference.sources import Progress, part_of
from slides.models import Slide
from workspace.errors import UserError
from workspace.models import Project

COLOURS = {BENIGN: "#0072b2", TUMOUR: "#d55e00"}
HOW_TO_OUTLINE = "with the label Dermal melanoma nest, or one that you name Tumour"


class Tumour(Kind[OutlinedSlide]):
    name = "tumour"
    title = "Tumour heatmap"
    purpose = "Shows where a slide holds tumour, and calls the slide, from a few outlines and benign cases."
    metric = "F-score"
    nothing_to_learn = (
        f"There is nothing to learn from yet. Outline tumour on a few slides, {HOW_TO_OUTLINE}, "
        "and give a few other cases the diagnosis of a nevus."
    )
    examples_are = "reference slides"
    encoder = "resnet18.a1_in1k"
    prefers_pretrained = True
    steps = {Length.QUICK: 40, Length.STANDARD: 200, Length.THOROUGH: 1500}
    learns_diagnoses = True
    export_suffix = ".png"
    label_kind = None

    def classes(self, project: Project) -> list[Category]:
        return [
            Category(id=key, name=name, colour=COLOURS[key], background=False)
            for key, name in CLASS_NAMES.items()
        ]

    def tally(self, project: Project) -> dict[UUID, Counter[str]]:
        return {slide: Counter([reference]) for slide, reference in references(project)[0].items()}

    def revision(self, project: Project) -> str:
        marks = outlines(project).aggregate(Count("pk"), Max("pk"))
        stated = Completeness.objects.filter(slide__project=project).count()
        return hashlib.sha256(
            repr([sorted(references(project)[0].items()), marks, stated]).encode()
        ).hexdigest()

    def check(self, classes: Sequence[Category]) -> None:
        known = {each["id"] for each in classes}
        if TUMOUR not in known:
            raise UserError(f"No slide that trains has tumour. Outline some, {HOW_TO_OUTLINE}.")
        if BENIGN not in known:
            raise UserError("No slide that trains is benign. Give a few cases the diagnosis of a nevus.")

    def advice(self, project: Project, classes: Sequence[Category]) -> list[str]:
        sentences = []
        if outlines(project).order_by().values("slide__case__patient").distinct().count() < 2:
            sentences.append(f"Outline tumour in at least two patients, {HOW_TO_OUTLINE}.")
        if contradicted := len(references(project)[1]):
            sentences.append(f"Slides left out for an outline of tumour in a benign case: {contradicted:,}.")
        if not project.model_versions.filter(kind="encoder").exists():
            sentences.append(
                "The project has no pretrained encoder. With one, the report compares this model with and "
                "without pretraining, and the training takes twice as long."
            )
        return sentences

    def guess_seconds(self, steps: int, slides: int) -> float:
        return 20 + 4 * steps + 15 * slides

    def freeze(self, slide: Slide) -> Example[OutlinedSlide]:
        marks, diagnosis = list(outlines(slide)), slide.case.diagnosis
        has_tumour = bool(marks) or not diagnosis or side_of(diagnosis) != BENIGN
        # All the dermal nests are not all of a melanoma.
        complete = bool(marks and complete_labels(slide) & tumour_labels(slide.project_id)[1])
        outline = shapely.union_all([mark.outline for mark in marks])
        weight = SYNTHETIC_WEIGHT if slide.synthetic else 1
        data = OutlinedSlide(
            source_of(slide), str(slide.case.patient_id), has_tumour, outline, complete, weight
        )
        reference = TUMOUR if has_tumour else BENIGN
        used = {str(mark.uid): mark.version for mark in marks}
        return Example(
            slide, data, frozenset([reference]), {"class": reference, "marks": used, "complete": complete}
        )

    def fit(self, lesson: Lesson[OutlinedSlide]) -> None:
        from inference.encoders import fetch_encoder
        from inference.kinds.tumour.fitting import Fit

        settings, slides = lesson.model.settings, [each.data for each in lesson.training]
        fit = Fit(slides, lesson.checkpoints, settings["steps"], settings["seed"], lesson.plot, lesson.note)
        fit.run(fetch_encoder(settings["encoder"]), lesson.model.folder, lesson.progress)

    def evaluate(
        self, model: Trained, examples: Sequence[Example[OutlinedSlide]], progress: Progress
    ) -> Evaluation:
        from inference.kinds.tumour.fitting import PLAIN
        from inference.kinds.tumour.scoring import score

        slides, compared = [each.data for each in examples], (model.folder / PLAIN).is_dir()
        levels, mistakes = score(model.folder, slides, part_of(progress, 0, 0.5 if compared else 1))
        details = levels | {
            "figures": [one for each in levels.values() if each for one in each.pop("figures")]
        }
        if compared:
            plain, _ = score(model.folder / PLAIN, slides, part_of(progress, 0.5, 1))
            details["comparison"] = [
                _row(unit, name, found[unit])
                for unit in levels
                for name, found in [("With", levels), ("Without", plain)]
                if found[unit]
            ]
        worst = [
            Place(
                slide=str(examples[each.slide].slide.pk),
                box=each.box,
                text=("Tumour taken for benign" if each.is_tumour else "Benign tissue taken for tumour")
                + f", at {each.confidence:.0%}",
            )
            for each in mistakes
        ]
        classes = class_f_scores(levels["patches"], list(CLASS_NAMES)) if levels["patches"] else {}
        return Evaluation(classes, "patches", worst, details)

    def predict(self, model: Trained, slide: Slide, out: Path, progress: Progress) -> None:
        from inference.kinds.tumour.classifier import load_classifier
        from inference.kinds.tumour.mapping import map_slide, painter_of

        source = source_of(slide)
        painter = painter_of(load_classifier(model.folder), [source], cache=model.folder)
        call_slide(load_forest(model.folder), map_slide(painter, source, progress, out), source, out)

    def export(self, prediction: Prediction, path: Path) -> None:
        """A one-channel PNG that covers exactly the slide, and a JSON file with the call."""
        slide, version = prediction.slide, prediction.version
        MaskFile(HEATMAP.path(prediction.folder)).write_png(path, slide.width, slide.height)
        origin = {"version": version.number, "synthetic": version.synthetic}
        path.with_suffix(".json").write_text(
            json.dumps(origin | describe_prediction(prediction.folder), indent=2)
        )


def _row(unit: str, pretraining: str, details: dict[str, Any]) -> dict[str, Any]:
    tumour = details["classes"][1]
    return {"unit": unit, "pretraining": pretraining} | {
        name: tumour[name] for name in ("roc", "sensitivity", "specificity")
    }


KIND = Tumour()
