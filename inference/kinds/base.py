"""What a kind of model supplies. Everything else on the path is written once, outside its folder."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Generic, NotRequired, TypedDict, TypeVar
from uuid import UUID

import shapely

from annotations.models import Label
from inference.models import Length, ModelVersion, Prediction
from inference.sources import Progress, Source
from slides.models import Patient, Slide
from slides.reading import open_slide
from slides.splits import place_patients
from workspace.models import Project

Data = TypeVar("Data")


class Settings(TypedDict):
    length: str  # Empty when the steps were given as a number.
    steps: int
    seed: int
    encoder: str
    stain: str
    choices: NotRequired[dict[str, str | list[str]]]  # For each of the kind's `choices`, if it has any.


@dataclass(frozen=True)
class Choice:
    """A setting of a kind's own. The page, the API and the command all offer it."""

    name: str
    label: str
    options: Mapping[str, str]  # Each value, and what the user sees for it.
    default: str | list[str]  # With a list, any number of the options can be chosen.
    needed: bool = False  # Whether that number must be at least one.

    @property
    def several(self) -> bool:
        return isinstance(self.default, list)


class Category(TypedDict):
    """A class of a model. Its name and colour are copied, so a version outlives changes to labels."""

    id: str
    name: str
    colour: str
    background: bool
    code: NotRequired[str]  # A built-in label's, such as DMN.
    parent: NotRequired[str]  # The id of the class that it also counts as, or empty.


@dataclass(frozen=True)
class Example(Generic[Data]):
    """What one slide teaches, frozen so that edits during a run do not reach it."""

    slide: Slide
    data: Data
    classes: frozenset[str]
    record: dict[str, Any]  # JSON that says exactly what was used, kept with the version.


@dataclass(frozen=True)
class Trained:
    """A model on disk.

    An export takes the folder's safetensors and JSON files, apart from those under `private/`. They must name
    no patient or slide, and refer to a class by its position, since an import changes the ids.
    """

    folder: Path
    classes: Sequence[Category]
    settings: Settings


@dataclass(frozen=True)
class Lesson(Generic[Data]):
    """All that a fit gets. The test patients are not in it."""

    model: Trained  # Its folder is empty, and is to hold all that the model needs later.
    training: Sequence[Example[Data]]
    validation: Sequence[Example[Data]]
    # Outlasts a crash of the worker, for as long as the examples and settings stay the same.
    checkpoints: Path
    progress: Progress
    plot: Callable[[str, int, float], None]  # A curve's name, a step and its value.
    note: Callable[[str], None]  # A sentence for the report.
    # The models from `Kind.upstream`, in its order. Copy from their folders what predictions will need.
    upstream: Sequence[Trained] = ()


class Place(TypedDict):
    """Where a model did badly."""

    slide: str
    box: tuple[float, float, float, float]  # Left, top, right and bottom, in slide pixels.
    text: str


@dataclass(frozen=True)
class Evaluation:
    classes: dict[str, float]  # For each class id in the examples, including those that the model lacks.
    basis: str  # What was scored, such as "marked pixels".
    worst: list[Place] = field(default_factory=list)  # The very worst first.
    # JSON for the kind's own part of the report. It is exported, so it tells of no single case.
    # Its "figures" are drawn: each a `title`, Observable Plot `options`, and `marks` (type, data, options).
    details: dict[str, Any] = field(default_factory=dict)


class Kind(ABC, Generic[Data]):
    """The web process imports every kind, so import torch only inside fit, evaluate and predict.

    A template `report.html` beside its `kind.py` becomes part of each report. It gets the `details` of an
    evaluation and the `version`.
    """

    name: str
    title: str
    purpose: str
    metric: str  # Of the scores from `evaluate`, where higher is better.
    nothing_to_learn: str  # What to tell the user of a project without examples.
    examples_are: str
    encoder: str
    steps: Mapping[Length, int]
    export_suffix: str
    # Whether its overlay waits to be switched on in the workbench, as one that only explains a call does.
    overlay_on_request = False
    stain = ""  # The only one that it learns from unless another is asked for. Empty if any will do.
    # Whether its examples are reference diagnoses, so that counting them can give one away.
    learns_diagnoses = False
    # What an import adds for a class that the project lacks. None where the classes are not labels.
    label_kind: Label.Kind | None = Label.Kind.AREA
    duty = "makes the predictions"  # What its current version does.
    predicts = True  # False for a kind that only other models use.
    prefers_pretrained = False  # Whether it takes the project's newly pretrained encoder unasked.

    @abstractmethod
    def classes(self, project: Project) -> list[Category]:
        """All that the project could teach."""

    @abstractmethod
    def tally(self, project: Project) -> Mapping[UUID, Counter[str]]:
        """For each slide with examples, how many it has of each class. Quick enough for a page."""

    @abstractmethod
    def revision(self, project: Project) -> str:
        """Changes whenever an example is added, changed or removed."""

    @abstractmethod
    def check(self, classes: Sequence[Category]) -> None:
        """Raise a UserError unless a model can be made from training examples of these classes."""

    def place(self, patients: Sequence[Patient]) -> None:
        """Give a split to each of these patients, whose slides are about to be used."""
        place_patients(patients)

    def outputs(self, project: Project, marked: list[Category]) -> list[Category]:
        """A new model's classes, given those that have training examples."""
        return marked

    def advice(self, project: Project, classes: Sequence[Category]) -> list[str]:
        """Sentences on what is missing, given the classes that have training examples."""
        missing = ", ".join(each["name"] for each in self.classes(project) if each not in classes)
        advice = f"With no {self.examples_are} to learn from, these will not be found: {missing}."
        return [advice] if missing else []

    def choices(self, project: Project) -> Sequence[Choice]:
        return ()

    def remembered(self, last: ModelVersion) -> Mapping[str, str | list[str]]:
        """Those of the last training's choices that the next one keeps."""
        return dict(last.settings.get("choices", {}))

    def upstream(self, project: Project, settings: Settings) -> Sequence[ModelVersion]:
        """The versions that a training builds on. Whom they learned from, it has learned from too."""
        return ()

    def guess_seconds(self, steps: int, slides: int) -> float:
        """How long a fit takes on two cores, for want of an earlier one to go by."""
        return float(steps)

    @abstractmethod
    def freeze(self, slide: Slide) -> Example[Data]: ...

    @abstractmethod
    def fit(self, lesson: Lesson[Data]) -> None: ...

    @abstractmethod
    def evaluate(
        self, model: Trained, examples: Sequence[Example[Data]], progress: Progress
    ) -> Evaluation: ...

    @abstractmethod
    def predict(self, model: Trained, slide: Slide, out: Path, progress: Progress) -> None:
        """Write into the folder `out`. A `masks.MASK_FILE` there, whose values count the classes
        from 1, becomes an overlay."""

    @abstractmethod
    def export(self, prediction: Prediction, path: Path) -> None: ...


def trained(version: ModelVersion) -> Trained:
    return Trained(version.folder, version.classes, version.settings)


def source_of(slide: Slide) -> Source:
    assert slide.mpp, "Uncalibrated slides are turned away before this."
    tissue = shapely.union_all([piece.outline for piece in slide.slices.all()])
    return Source(partial(open_slide, slide.image_path), slide.width, slide.height, slide.mpp, tissue)
