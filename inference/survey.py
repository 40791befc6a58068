"""Which slides a training would use, which it would leave out, and what stands in its way."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.template.defaultfilters import pluralize

from inference.kinds.base import Category, Kind
from slides.models import H_AND_E, Slide, Split
from workspace.errors import UserError
from workspace.models import Project

NAMES_SHOWN = 3


def obstacle(slide: Slide, stain: str) -> str | None:
    """Why a model of this stain can neither learn from the slide nor predict it."""
    if not slide.ready:
        return "is still being prepared"
    if not slide.mpp:
        return "has no scale (set its microns per pixel)"
    if slide.stain.casefold() != stain.casefold():
        return f"is stained with {slide.stain}, and the model is for {stain}"
    return None


class Survey:
    def __init__(self, project: Project, kind: Kind[Any], stain: str = "", *, place: bool = False) -> None:
        """Without a stain, take H&E, or else the commonest. With `place`, patients get their splits."""
        self.kind, self._project = kind, project
        self.classes = kind.classes(project)
        self._tally = kind.tally(project)
        everything = project.slides.select_related("case__patient", "case__diagnosis").order_by("name", "pk")
        marked = [slide for slide in everything if slide.pk in self._tally]
        self.stains = [name for name, _ in Counter(slide.stain for slide in marked).most_common()]
        stain = stain or kind.stain
        self.stain = stain or (self.stains[0] if self.stains and H_AND_E not in self.stains else H_AND_E)
        self._left_out: defaultdict[str, list[Slide]] = defaultdict(list)
        usable: list[Slide] = []
        for slide in marked:
            reason = obstacle(slide, self.stain)
            (self._left_out[reason] if reason else usable).append(slide)
        if place:
            kind.place([slide.case.patient for slide in usable])
        real = not all(slide.synthetic for slide in usable)
        twins = _held_out_twins(usable)
        self.slides = []
        for slide in usable:
            if slide.case.patient_id in twins:
                self._left_out[
                    "is held out, but the model learns from a file of its patient under another name"
                ].append(slide)
            elif real and slide.synthetic and _held_out(slide):
                self._left_out[
                    "is synthetic and held out, so it cannot judge a model for real tissue"
                ].append(slide)
            else:
                self.slides.append(slide)

    def counts(self, *, held_out: bool) -> Counter[str]:
        """Examples of each class. A patient with no place yet counts as training."""
        tallies = (self._tally[slide.pk] for slide in self.slides if _held_out(slide) == held_out)
        return sum(tallies, Counter())

    def among_classes(self, ids: Iterable[str]) -> list[Category]:
        wanted = set(ids)
        return [each for each in self.classes if each["id"] in wanted]

    @property
    def notes(self) -> list[str]:
        return [f"Left out: {_names(slides)} {reason}." for reason, slides in self._left_out.items()]

    def check(self) -> None:
        if not self.slides:
            if not self._left_out:
                raise UserError(self.kind.nothing_to_learn)
            raise UserError(" ".join([f"No slide with {self.kind.examples_are} can be used.", *self.notes]))
        training = self.counts(held_out=False)
        if not training:
            raise UserError(
                f"All {self.kind.examples_are} are on patients who are held out to check models and "
                "never train them. Add some on a slide of another patient."
            )
        self.kind.check(self.among_classes(training))
        self.kind.outputs(self._project, self.among_classes(training))


def survey_for(project: Project, kind: Kind[Any], stain: str, *, place: bool) -> Survey:
    """A remembered stain gives way once no marked slide has it, as after a correction."""
    survey = Survey(project, kind, stain, place=place)
    known = stain.casefold() in map(str.casefold, survey.stains)
    return survey if known or not stain else Survey(project, kind, place=place)


def count_splits(slides: Iterable[Slide]) -> dict[str, dict[str, int]]:
    """The numbers of slides and patients in each split. Patients with no place yet are under ""."""
    patients = defaultdict(list)
    for slide in slides:
        patients[slide.case.patient.split].append(slide.case.patient_id)
    return {
        split: {"slides": len(patients[split]), "patients": len(set(patients[split]))}
        for split in [*Split.values, ""]
        if split in patients
    }


def _held_out(slide: Slide) -> bool:
    return slide.case.patient.split in (Split.VALIDATION, Split.TEST)


def _held_out_twins(slides: list[Slide]) -> set[UUID]:
    """Patients who share a file with one in an earlier split, and so are the same person."""
    seen, twins = set[str](), set[UUID]()
    for split in (Split.TRAIN, Split.VALIDATION, Split.TEST):
        own = [slide for slide in slides if slide.case.patient.split == split]
        twins |= {slide.case.patient_id for slide in own if slide.fingerprint in seen}
        seen |= {slide.fingerprint for slide in own}
    return twins


def _names(slides: list[Slide]) -> str:
    """A subject in the singular, to go before a reason."""
    names = [f"“{slide.name}”" for slide in slides[:NAMES_SHOWN]]
    if more := len(slides) - len(names):
        names.append(f"{more} more slide{pluralize(more)}")
    return names[0] if len(names) == 1 else f"each of {', '.join(names[:-1])} and {names[-1]}"
