from studies.models.studies import Insider, Participant, Reading, Study, StudyCase
from studies.models.tracks import EventBatch, Track

__all__ = ["EventBatch", "Insider", "Participant", "Reading", "Study", "StudyCase", "Track"]
