from studies.models.studies import Insider, Participant, Reading, Study, StudyCase
from studies.models.tracks import EventBatch, OrdinaryTracking, SlideViewing, Track

__all__ = [
    "EventBatch",
    "Insider",
    "OrdinaryTracking",
    "Participant",
    "Reading",
    "SlideViewing",
    "Study",
    "StudyCase",
    "Track",
]
