"""A case's class from its slices, learned from the reference diagnoses."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from uuid import UUID

import numpy as np
from django.db.models import Count, Max

from annotations.shapes import reference_rois
from inference.kinds.base import (
    Category,
    Choice,
    Evaluation,
    Example,
    Kind,
    Lesson,
    Settings,
    Trained,
    source_of,
)
from inference.kinds.diagnosis import options
from inference.kinds.diagnosis.classes import CLASS_NAMES, class_of
from inference.kinds.diagnosis.findings import read_finding
from inference.kinds.diagnosis.patches import DiagnosedSlide, Piece
from inference.kinds.diagnosis.scoring import score_cases
from inference.kinds.segmentation.stages import values_of
from inference.live.storing import feature_store
from inference.models import Length, ModelVersion, Prediction
from inference.sources import Progress
from slides.models import H_AND_E, Slice, Slide
from workspace.errors import UserError
from workspace.models import Project

COLOURS = {"MMD": "#009e73", "MIS": "#56b4e9", "T1a": "#e69f00", "T1b": "#d55e00"}
FEW_CASES = 10


class Diagnosis(Kind[DiagnosedSlide]):
    name = "diagnosis"
    title = "Diagnosis"
    purpose = "Tells nevus, melanoma in situ, pT1a and pT1b apart, from the cases' reference diagnoses."
    metric = "F-score"
    nothing_to_learn = (
        "No case has a melanocytic reference diagnosis with an MPATH-Dx class. "
        "Set the diagnoses of some cases, or import a case sheet."
    )
    examples_are = "diagnoses"
    encoder = "mobilenetv2_100.ra_in1k"
    steps = {Length.QUICK: 100, Length.STANDARD: 600, Length.THOROUGH: 3600}
    learns_diagnoses = True
    export_suffix = ".json"
    label_kind = None
    overlay_on_request = True
    stain = H_AND_E

    def classes(self, project: Project) -> list[Category]:
        return [
            Category(id=code, name=name, colour=COLOURS[code], background=False)
            for code, name in CLASS_NAMES.items()
        ]

    def tally(self, project: Project) -> dict[UUID, Counter[str]]:
        return {slide: Counter([reference]) for slide, reference in _references(project).items()}

    def revision(self, project: Project) -> str:
        rois = reference_rois(project).aggregate(Count("pk"), Max("pk"))
        return hashlib.sha256(repr([sorted(_references(project).items()), rois]).encode()).hexdigest()

    def check(self, classes: Sequence[Category]) -> None:
        if len(classes) < 2:
            raise UserError(
                "The cases that train are all of one class. Add a diagnosed case of another class, "
                "so that the model has something to tell it from."
            )

    def advice(self, project: Project, classes: Sequence[Category]) -> list[str]:
        sentences = super().advice(project, classes)
        classed = _references(project)
        diagnosed = project.slides.filter(case__diagnosis__isnull=False).values_list("pk", "case")
        cases = {case for slide, case in diagnosed if slide in classed}
        if others := {case for _, case in diagnosed} - cases:
            sentences.append(
                f"Cases left out as not melanocytic, without a class or without tissue: {len(others):,}."
            )
        if bare := cases - set(reference_rois(project).values_list("slide__case", flat=True)):
            sentences.append(
                f"Cases without an ROI: {len(bare):,}. All their slices are taken to show the diagnosis. "
                "Where some do not, draw an ROI on one that does."
            )
        if cases and not options.offered_masks(project):
            sentences.append("With a segmentation model, its masks of nests and layers can be added.")
        return sentences

    def choices(self, project: Project) -> list[Choice]:
        return options.choices(project)

    def remembered(self, last: ModelVersion) -> dict[str, str | list[str]]:
        return options.remembered(last)

    def upstream(self, project: Project, settings: Settings) -> list[ModelVersion]:
        return options.upstream(project, settings)

    def guess_seconds(self, steps: int, slides: int) -> float:
        return 10 + 0.03 * steps + 2 * slides

    def freeze(self, slide: Slide) -> Example[DiagnosedSlide]:
        diagnosis, pieces, rois = slide.case.diagnosis, _pieces(slide), list(reference_rois(slide))
        assert diagnosis, "It was read together with the slide."
        reference = class_of(diagnosis.mpath_1, diagnosis.mpath_2)
        assert reference
        # An ROI's corner may reach a neighbouring slice.
        holders = {
            max(touched, key=lambda each: (each.outline & roi.outline).area).number
            for roi in rois
            if (touched := [each for each in pieces if each.outline.intersects(roi.outline)])
        }
        return Example(
            slide,
            DiagnosedSlide(str(slide.case_id), reference, pieces, frozenset(holders)),
            frozenset([reference]),
            {"case": str(slide.case_id), "class": reference, "slices_with_roi": sorted(holders)},
        )

    def fit(self, lesson: Lesson[DiagnosedSlide]) -> None:
        from inference.encoders import fetch_encoder
        from inference.kinds.diagnosis.fitting import Fit, describe, variants
        from inference.kinds.diagnosis.stored import Design, take_in

        model, settings = lesson.model, lesson.model.settings
        chosen = settings["choices"]
        masks = {code: values_of(lesson.upstream[0].classes, code) for code in chosen.get("masks", [])}
        take_in(
            model.folder, fetch_encoder(settings["encoder"]), lesson.upstream[0].folder if masks else None
        )
        classes = [each["id"] for each in model.classes]
        design = Design(classes, str(chosen["architecture"]), list(chosen["scales"]), masks)
        training, validation = ([each.data for each in part] for part in (lesson.training, lesson.validation))
        judges = len({each.case for each in validation if each.reference in classes})
        designs = variants(design) if chosen["selection"] == "validation" and judges else [design]
        ranked = Fit(
            training,
            validation,
            model.folder,
            lesson.checkpoints,
            feature_store(),
            settings["steps"],
            settings["seed"],
            lesson.plot,
        ).run(designs, lesson.progress)
        if len(ranked) > 1:
            scores = "; ".join(f"{describe(each)}, {score:.3f}" for each, score in ranked)
            lesson.note(
                f"Validation chose {describe(ranked[0][0])}. Brier scores, where lower is better: {scores}."
            )
        if not judges:
            lesson.note(
                "With no validation case, nothing was chosen and the probabilities are not calibrated."
            )
        elif judges < FEW_CASES:
            lesson.note(f"The calibration rests on fewer than {FEW_CASES} validation cases, so it is rough.")

    def evaluate(
        self, model: Trained, examples: Sequence[Example[DiagnosedSlide]], progress: Progress
    ) -> Evaluation:
        from inference.kinds.diagnosis.diagnosing import Diagnoser

        pieces = [piece for each in examples for piece in each.data.pieces]
        known = Diagnoser(model.folder, feature_store()).probabilities(pieces, progress)
        rows = np.zeros((len(pieces), len(CLASS_NAMES)))
        rows[:, [list(CLASS_NAMES).index(each["id"]) for each in model.classes]] = known
        return score_cases(examples, dict(zip(pieces, rows, strict=True)))

    def predict(self, model: Trained, slide: Slide, out: Path, progress: Progress) -> None:
        from inference.kinds.diagnosis.diagnosing import Diagnoser

        if not (pieces := _pieces(slide)):
            raise UserError(
                f"No tissue was found on “{slide.name}”. Outline its slices, and predict it again."
            )
        Diagnoser(model.folder, feature_store()).diagnose(pieces, out, progress)

    def export(self, prediction: Prediction, path: Path) -> None:
        finding = read_finding(prediction.folder)

        def called(probabilities: list[float]) -> dict[str, object]:
            shares = dict(zip(finding.classes, probabilities, strict=True))
            return {"class": max(shares, key=shares.__getitem__), "probabilities": shares}

        described = called(finding.probabilities) | {
            "uncertain": finding.uncertain,
            "close_call": finding.close_call,
            "unlike_training": finding.unlike_training,
            "calibrated": finding.calibrated,
            "slices": [{**each, **called(each["probabilities"])} for each in finding.slices],
            "regions": finding.regions,
            "version": prediction.version.number,
            "synthetic": prediction.version.synthetic,
        }
        path.write_text(json.dumps(described, indent=2))


def _references(project: Project) -> dict[UUID, str]:
    """The class of each slide that has one, and tissue."""
    with_tissue = Slice.objects.filter(slide__project=project).values("slide")
    slides = project.slides.filter(case__diagnosis__melanocytic=True, pk__in=with_tissue)
    rows = slides.values_list("pk", "case__diagnosis__mpath_1", "case__diagnosis__mpath_2")
    return {slide: found for slide, first, second in rows if (found := class_of(first, second))}


def _pieces(slide: Slide) -> list[Piece]:
    source = source_of(slide)
    return [Piece(str(slide.pk), each.number, source, each.outline) for each in slide.slices.all()]


KIND = Diagnosis()
