"""What the models can use. A variable's name is its column in the exported readings."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Record = dict[str, Any]
"""One submitted reading, by column name. A missing value is None."""


@dataclass(frozen=True)
class Variable:
    name: str
    label: str
    # An odds ratio is for a rise of `per`, and `unit` says so in words.
    unit: str = ""
    per: float = 1
    # For a choice: the words for each value. The first that occurs is the baseline.
    levels: Mapping[Any, str] = field(default_factory=dict)


_POINTS = ("per 10 percentage points", 10)
TOTAL_TIME = Variable("total_seconds", "Total time", "per minute", 60)
ROI_TIME = Variable("roi_percent", "ROI time", *_POINTS)
STRICT_ROI_TIME = Variable("strict_roi_percent", "Strict ROI time", *_POINTS)
MEASURES = (
    TOTAL_TIME,
    Variable("mean_zoom", "Mean zoom", "per 5x", 5),
    Variable("max_zoom", "Maximum zoom", "per 10x", 10),
    Variable("zoom_variance", "Zoom variance", "per 50 x²", 50),
    ROI_TIME,
    Variable("magnification_percent", "Magnification", *_POINTS),
    Variable("scanning_percent", "Scanning", *_POINTS),
)
ARM = Variable("arm", "Arm", levels={"unaided": "unaided", "aided": "aided"})
USUAL_COVARIATES = ("years_experience", "board_certified")
_PLAIN_NUMBER = re.compile(r"-?\d{1,9}(?:\.\d{1,9})?", re.ASCII)


def covariates(order: Sequence[str], questions: Sequence["Question"]) -> list[Variable]:
    classes = {name: name for name in (*order, "0", "other")}
    return [
        Variable("years_experience", "Experience", "per 10 years", 10),
        Variable("board_certified", "Certification", levels={0: "not certified", 1: "certified"}),
        Variable("level", "Career stage", levels={"trainee": "in training", "expert": "qualified"}),
        Variable("confidence", "Confidence", "per step"),
        Variable("position", "Place in the reading order", "per 10 cases", 10),
        TOTAL_TIME,
        *([Variable("reference_category", "Reference class", levels=classes)] if order else []),
        *(question.variable for question in questions if question.variable),
    ]


class Question:
    """One of the study's own questions. A model can use it if its answers are choices, or all numbers."""

    def __init__(self, number: int, text: str, choices: Sequence[str], answers: Sequence[str]) -> None:
        self.name, self.text = f"question_{number}", text
        possible = choices or set(filter(None, answers))
        self.variable: Variable | None = None
        self.values: dict[str, float] = {}
        if possible and all(map(_PLAIN_NUMBER.fullmatch, possible)):
            self.values = {answer: float(answer) for answer in possible}
            self.variable = Variable(f"{self.name}_value", text, "per 1")
        elif choices:
            self.values = {choice: place for place, choice in enumerate(choices, 1)}
            self.variable = Variable(f"{self.name}_value", text, levels=dict(enumerate(choices, 1)))


@dataclass
class StudyData:
    records: list[Record]
    questions: list[Question]
    # The ordered classes, from least to most severe. Empty where diagnoses are judged by name.
    order: Sequence[str]
    simulated: bool

    @property
    def first_unaided(self) -> list[Record]:
        return [each for each in self.records if each["round"] == 1 and each["arm"] == "unaided"]
