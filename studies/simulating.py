"""A finished study of simulated readers, with a known effect. It says nothing about real readers."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np
import shapely
from django.db import transaction
from django.utils import timezone
from shapely.geometry.base import BaseGeometry

from annotations.geometry import write_geometry
from annotations.shapes import reference_rois
from slides.models import Slide
from studies import tracks
from studies.models import Participant, Reading, Study, StudyCase, Track
from studies.running import allocation
from studies.running.enrolling import planned_readings
from studies.running.references import answer_list
from studies.schemes import ORDERS, Scheme, class_of
from studies.simulated_viewing import Scene, wander
from studies.viewing import Floats
from workspace.models import Project

# The model of the log odds of a correct reading, beside the planted effect of each minute of viewing.
BASELINE, PER_YEAR, IF_CERTIFIED, IF_AIDED = -0.8, 0.03, 0.4, 0.5
CASE_SD = 0.8
_CLASSES = ORDERS[Scheme.FOUR]


class _Specimen(NamedTuple):
    slide: Slide | None
    category: str
    scene: Scene
    rois: dict[str, list[dict[str, object]]]


@transaction.atomic
def simulate(
    project: Project,
    *,
    readers: int = 32,
    cases: int = 180,
    sets: int = 5,
    readings: int | None = None,
    events: int | None = None,
    effect: float = 0.5,
    reader_sd: float = 0.4,
    seed: int = 1,
    design: str = Study.Design.SINGLE,
    slides: Sequence[Slide] = (),
    title: str = "Simulated study",
) -> Study:
    """`effect` is the log odds ratio for a minute more of total time. Correct readings also favour the ROI.

    Without `readings`, every reader finishes. `events` is their total, by default 100 a reading. The cases
    borrow `slides` in turn, which need a scale, an ROI and a melanocytic reference, or else have no slide.
    """
    rng, now = np.random.default_rng(seed), timezone.now()
    study = project.studies.create(
        title=title,
        origin=Study.Origin.SIMULATED,
        scheme=Scheme.FOUR,
        design=design,
        set_count=sets,
        seed=seed,
    )
    study.aid_name = "A simulated model" if design == Study.Design.AIDED else ""
    study.diagnoses, study.opened_at, study.closed_at = answer_list(study), now - timedelta(days=1), now
    study.save()
    names = {option["category"]: option["name"] for option in study.diagnoses}
    stock = [_borrowed(slide, rng) for slide in slides] or [_invented(name, rng) for name in _CLASSES]
    specimens = _add_cases(study, cases, stock, names)
    planned = _add_readers(study, readers, list(specimens), rng)
    if readings is not None and readings > len(planned):
        raise ValueError(f"That design has only {len(planned)} readings.")
    # Readers who fall short stop early.
    done = sorted(planned, key=lambda reading: (reading.round, reading.position))[:readings]
    each, extra = divmod(100 * len(done) if events is None else events, len(done))

    ease = {case: rng.normal(0, CASE_SD) for case in specimens}
    skill = defaultdict[Participant, float](lambda: rng.normal(0, reader_sd))
    viewed = []
    for at, reading in enumerate(done):
        reader, case = reading.participant, reading.study_case
        seconds = float(np.clip(rng.lognormal(np.log(80), 0.5), 10, 400))
        log_odds = BASELINE + effect * seconds / 60 + PER_YEAR * (reader.years or 0) + skill[reader]
        log_odds += IF_CERTIFIED * bool(reader.certified) + IF_AIDED * reading.aided + ease[case]
        correct = rng.logistic() < log_odds
        reading.category = case.category if correct else _neighbour(case.category, rng)
        reading.diagnosis = names.get(reading.category, reading.category)
        reading.confidence = int(np.clip(round(rng.normal(2.5 + 0.5 * correct, 0.8)), 1, 4))
        reading.started_at, reading.submitted_at = now - timedelta(seconds=seconds), now
        specimen = specimens[case]
        reading.track = Track(project=project, mpp=None if specimen.slide else specimen.scene.mpp)
        viewed.append(
            (reading.track, specimen, seconds, rng.beta(2.4 if correct else 2, 4), each + (at < extra))
        )
    Track.objects.bulk_create([track for track, *_ in viewed])
    Reading.objects.bulk_create(planned)
    for track, specimen, seconds, attention, count in viewed:
        path = wander(rng, specimen.scene, seconds, attention, max(3, count))
        tracks.record(
            track, [tracks.Visit(specimen.slide.pk if specimen.slide else None, path)], specimen.rois
        )
    return study


def _add_cases(
    study: Study, count: int, stock: list[_Specimen], names: dict[str, str]
) -> dict[StudyCase, _Specimen]:
    drawn = {number: stock[number % len(stock)] for number in range(1, count + 1)}
    sets = allocation.deal(
        {number: each.category for number, each in drawn.items()}, study.set_count, study.seed
    )
    made = {
        StudyCase(
            project=study.project,
            study=study,
            number=number,
            set_number=sets[number],
            reference=names.get(specimen.category, specimen.category),
            category=specimen.category,
            slides=[str(specimen.slide.pk)] if specimen.slide else [],
            rois=specimen.rois,
        ): specimen
        for number, specimen in drawn.items()
    }
    StudyCase.objects.bulk_create(made)
    return made


def _add_readers(study: Study, count: int, cases: list[StudyCase], rng: np.random.Generator) -> list[Reading]:
    readers, planned = [], []
    for at in range(count):
        earlier, set_index = divmod(at, study.set_count)
        expert = rng.random() < 0.7
        reader = Participant(
            project=study.project,
            study=study,
            number=at + 1,
            set_number=set_index + 1,
            level=Participant.Level.EXPERT if expert else Participant.Level.TRAINEE,
            years=int(rng.integers(3, 30) if expert else rng.integers(0, 4)),
            certified=bool(expert and rng.random() < 0.6),
        )
        readers.append(reader)
        planned += planned_readings(reader, [c for c in cases if c.set_number == reader.set_number], earlier)
    Participant.objects.bulk_create(readers)
    return planned


def _neighbour(category: str, rng: np.random.Generator) -> str:
    """A wrong class, and most often the next one."""
    distance = np.abs(np.arange(len(_CLASSES)) - _CLASSES.index(category))
    weights = (distance > 0) * 0.2**distance
    return _CLASSES[rng.choice(len(_CLASSES), p=weights / weights.sum())]


def _points_in(area: BaseGeometry, rng: np.random.Generator) -> Floats:
    left, top, right, bottom = area.bounds
    points = rng.uniform((left, top), (right, bottom), (2000, 2))
    inside = points[shapely.contains_xy(area, *points.T)]
    return np.vstack([inside, shapely.get_coordinates(area.representative_point())])


def _invented(category: str, rng: np.random.Generator) -> _Specimen:
    tissue, roi = shapely.box(2000, 4000, 58_000, 26_000), shapely.box(20_000, 5000, 26_000, 9000)
    scene = Scene(0.25, (0, 0, 60_000, 30_000), _points_in(tissue, rng), _points_in(roi, rng))
    return _Specimen(None, category, scene, {"": [write_geometry(roi)]})


def _borrowed(slide: Slide, rng: np.random.Generator) -> _Specimen:
    rois, diagnosis = [roi.geometry for roi in reference_rois(slide)], slide.case.diagnosis
    category = diagnosis and class_of(Scheme.FOUR, diagnosis.name, diagnosis.mpath_1, diagnosis.mpath_2)
    if not (rois and category and slide.mpp_x):
        raise ValueError(f"{slide} lacks a scale, an ROI or a melanocytic reference.")
    roi = shapely.union_all([shapely.geometry.shape(each) for each in rois])
    tissue = shapely.union_all([roi, *(piece.outline for piece in slide.slices.all())])
    scene = Scene(slide.mpp_x, tuple(slide.bounds), _points_in(tissue, rng), _points_in(roi, rng))
    return _Specimen(slide, category, scene, {str(slide.pk): rois})
