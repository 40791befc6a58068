"""An encoder pretrained on the project's own tissue, for other models to start from."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from uuid import UUID

from inference.kinds.base import Category, Evaluation, Example, Kind, Lesson, Trained, source_of
from inference.kinds.encoder import patients as pretraining_patients
from inference.kinds.encoder.crops import TissueCrops
from inference.kinds.segmentation.marks import SYNTHETIC_WEIGHT
from inference.models import Length, Prediction
from inference.sources import Progress, Source
from slides.models import Patient, Slide
from workspace.errors import UserError
from workspace.models import Project

TISSUE = Category(id="tissue", name="Tissue", colour="#0072b2", background=False)
# Only the worker can tell whether it has a GPU.
AUTOMATIC = "automatic"
NO_PREDICTION = "An encoder predicts nothing by itself. Train another model that starts from it."


class PretrainedEncoder(Kind[Source]):
    name = "encoder"
    title = "Pretrained encoder"
    purpose = (
        "Learns what your tissue looks like, with no marks or diagnoses. Any other model can start from it."
    )
    metric = "Views matched"
    nothing_to_learn = "There is no tissue to learn from yet. Add some slides."
    examples_are = "slides"
    encoder = AUTOMATIC
    steps = {Length.QUICK: 100, Length.STANDARD: 1000, Length.THOROUGH: 10_000}
    export_suffix = ""
    label_kind = None
    duty = "is the current encoder"
    predicts = False

    def classes(self, project: Project) -> list[Category]:
        return [TISSUE]

    def tally(self, project: Project) -> dict[UUID, Counter[str]]:
        return {slide: Counter([TISSUE["id"]]) for slide in pretraining_patients.divide_slides(project)[0]}

    def revision(self, project: Project) -> str:
        slides = project.slides.filter(ready=True).order_by("pk")
        listed = list(slides.values_list("pk", "slices_version", "stain", "mpp_x", "mpp_y"))
        return hashlib.sha256(repr(listed).encode()).hexdigest()

    def check(self, classes: Sequence[Category]) -> None:
        """Any tissue will do."""

    def place(self, patients: Sequence[Patient]) -> None:
        pretraining_patients.place(patients)

    def advice(self, project: Project, classes: Sequence[Category]) -> list[str]:
        if kept_back := len(pretraining_patients.divide_slides(project)[1]):
            return [
                f"Slides kept back: {kept_back:,}. About half of the patients without a diagnosis are left "
                "unseen, so that they can check models later. Enter the diagnoses first where you have them."
            ]
        return []

    def guess_seconds(self, steps: int, slides: int) -> float:
        return 15 + 1.0 * steps

    def freeze(self, slide: Slide) -> Example[Source]:
        return Example(slide, source_of(slide), frozenset([TISSUE["id"]]), {})

    def fit(self, lesson: Lesson[Source]) -> None:
        from inference.devices import best_device
        from inference.encoders import fetch_encoder
        from inference.kinds.encoder.byol import RECIPES, pretrain

        settings, recipe = lesson.model.settings, RECIPES[best_device().type]
        start = recipe.encoder if settings["encoder"] == AUTOMATIC else settings["encoder"]
        weights = [SYNTHETIC_WEIGHT if each.slide.synthetic else 1 for each in lesson.training]
        origin = "an earlier version" if lesson.upstream else Path(start).name
        lesson.note(f"BYOL from {origin}, on {recipe.batch} crops of {recipe.side} px a step.")
        pretrain(
            fetch_encoder(start),
            lesson.model.folder,
            TissueCrops([each.data for each in lesson.training], weights).draw,
            recipe,
            steps=settings["steps"],
            seed=settings["seed"],
            checkpoints=lesson.checkpoints,
            progress=lesson.progress,
            plot=lesson.plot,
        )

    def evaluate(self, model: Trained, examples: Sequence[Example[Source]], progress: Progress) -> Evaluation:
        from inference.kinds.encoder.matching import views_matched

        crops = TissueCrops([each.data for each in examples], [1] * len(examples))
        after, before = views_matched(model.folder, crops.draw, progress)
        return Evaluation({TISSUE["id"]: after}, "crops", details={"before": before, "after": after})

    def predict(self, model: Trained, slide: Slide, out: Path, progress: Progress) -> None:
        raise UserError(NO_PREDICTION)

    def export(self, prediction: Prediction, path: Path) -> None:
        raise UserError(NO_PREDICTION)


KIND = PretrainedEncoder()
