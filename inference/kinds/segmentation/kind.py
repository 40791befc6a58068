"""Tissue layers and nests, learned from sparse marks."""

from collections.abc import Sequence

from annotations.completeness import complete_rois
from inference.kinds.base import Category, Lesson, Trained
from inference.kinds.segmentation.crops import MPP
from inference.kinds.segmentation.marks import MarksKind, ids_of
from inference.kinds.segmentation.regions import MarkedSlide, marked_labels
from inference.kinds.segmentation.stages import learnable, stages_of, what_is_missing
from inference.models import Length
from inference.painting import calibration_images
from inference.sources import Source
from inference.sweep import Painter
from workspace.errors import UserError
from workspace.models import Project


class Segmentation(MarksKind):
    name = "segmentation"
    title = "Segmentation"
    purpose = "Finds the layers and nests of the skin, from a few strokes of each."
    steps = {Length.QUICK: 60, Length.STANDARD: 400, Length.THOROUGH: 2000}

    def advice(self, project: Project, classes: Sequence[Category]) -> list[str]:
        known, marked = self.classes(project), ids_of(classes)
        sentences = what_is_missing(known, marked)
        if len(stages_of(learnable(known, marked))) > 1 and not complete_rois(project).exists():
            sentences.append(
                "No ROI is complete. For truer outlines of nests, draw a small ROI, "
                "mark every nest in it, and tick Complete."
            )
        return sentences

    def outputs(self, project: Project, marked: list[Category]) -> list[Category]:
        classes = learnable(self.classes(project), ids_of(marked))
        if len(classes) < 2:
            layer = classes[0]["name"]
            raise UserError(
                f"All the marks are of parts of {layer}. Paint a few strokes of {layer} itself and of "
                "another layer, so that the model has something to tell them from."
            )
        return classes

    def guess_seconds(self, steps: int, slides: int) -> float:
        return 10 + 0.7 * steps

    def fit(self, lesson: Lesson[MarkedSlide]) -> None:
        from inference.kinds.segmentation.fitting import Fit

        model, slides = lesson.model, [each.data for each in lesson.training]
        for sentence in what_is_missing(
            self.classes(lesson.training[0].slide.project), marked_labels(slides)
        ):
            lesson.note(sentence)
        Fit(
            slides,
            ids_of(model.classes),
            model.folder,
            lesson.checkpoints,
            model.settings["encoder"],
            model.settings["steps"],
            model.settings["seed"],
            lesson.plot,
            lesson.note,
        ).run(stages_of(model.classes), lesson.progress)

    def painter(self, model: Trained, sources: Sequence[Source]) -> Painter:
        from inference.kinds.segmentation.cascade import load_painter

        return load_painter(model.folder, calibration_images(sources, MPP))


KIND = Segmentation()
