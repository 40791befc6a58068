from django.urls import path

from studies import api
from studies.pages import importing, viewing

urlpatterns = [
    path("projects/<uuid:pk>/viewing/", viewing.overview, name="viewing"),
    path("projects/<uuid:pk>/studies/import/", importing.import_study, name="import-study"),
    path("slides/<uuid:pk>/viewing/", viewing.slide_viewing, name="slide-viewing"),
    path("study-cases/<uuid:pk>/viewing/", viewing.study_case_viewing, name="study-case-viewing"),
    path("tracks/<uuid:pk>/replay/", viewing.replay, name="replay"),
    path("study-readings/<uuid:pk>/replay/", viewing.replay_reading, name="replay-reading"),
    path("api/tracks/<uuid:pk>/events/", api.EventsApi.as_view(), name="api-track-events"),
    path("api/slides/<uuid:pk>/events/", api.OrdinaryEventsApi.as_view(), name="api-ordinary-events"),
]
