from studies.models.studies import Participant, Reading, Study, StudyCase
from studies.models.tracks import EventBatch, Track

__all__ = ["EventBatch", "Participant", "Reading", "Study", "StudyCase", "Track"]
