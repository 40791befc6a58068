"""A kind that counts its steps in place of learning, to test the shared path without a network."""

import json

import numpy as np
from safetensors.numpy import save_file

from inference.kinds.base import Choice, Evaluation, Kind
from inference.kinds.segmentation.kind import Segmentation


class Toy(Segmentation):
    advice, guess_seconds = Kind.advice, Kind.guess_seconds

    def __init__(self):
        self.steps_taken, self.lessons = [], []
        self.before_step = lambda step: None
        self.score = lambda model, examples: 0.5
        self.offered, self.builds_on = [], []

    def choices(self, project):
        return self.offered

    def upstream(self, project, settings):
        return self.builds_on

    def fit(self, lesson):
        self.lessons.append(lesson)
        saved = lesson.checkpoints / "step.json"
        start = json.loads(saved.read_text()) if saved.exists() else 0
        for step in range(start + 1, lesson.model.settings["steps"] + 1):
            self.before_step(step)
            self.steps_taken.append(step)
            lesson.plot("Loss", step, 1 / step)
            if step % 2 == 0:
                saved.write_text(json.dumps(step))
        folder = lesson.model.folder
        save_file({"weights": np.arange(3.0)}, folder / "toy.safetensors")
        (folder / "cache.onnx").write_text("derived")
        (folder / "private").mkdir()
        (folder / "private" / "slides.json").write_text(
            json.dumps([each.slide.name for each in lesson.training])
        )

    def evaluate(self, model, examples, progress):
        worst = [
            {"slide": str(each.slide.pk), "box": (100, 200, 300, 300), "text": "Missed"} for each in examples
        ]
        scores = {name: self.score(model, examples) for each in examples for name in each.classes}
        return Evaluation(scores, "marked pixels", worst, {"remark": "<b>thin</b>"})

    def predict(self, model, slide, out, progress):
        progress(0.5)
        (out / "weights").write_bytes((model.folder / "toy.safetensors").read_bytes())


CHOICES = [
    Choice("scale", "Magnification", {"7.5": "7.5x", "10": "10x"}, "10"),
    Choice("masks", "Tissue masks", {"EP": "Epidermis", "EPN": "Epidermal nests"}, ["EPN"]),
]
