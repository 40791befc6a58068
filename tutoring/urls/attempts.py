from django.urls import path

from tutoring import api, pages

urlpatterns = [
    path("projects/<uuid:pk>/practice/", pages.practice, name="practice"),
    path("courses/<uuid:pk>/begin/", pages.begin_exam, name="begin-exam"),
    path("exercises/<uuid:pk>/start/", pages.start, name="start-attempt"),
    path("attempts/<uuid:pk>/", pages.attempt, name="attempt"),
    path("attempts/<uuid:pk>/review/", pages.review, name="review-attempt"),
    path("attempts/<uuid:pk>/look-alike/", pages.look_alike, name="look-alike"),
    path("api/projects/<uuid:pk>/exercises/", api.ExercisesApi.as_view(), name="api-exercises"),
    path("api/exercises/<uuid:pk>/attempts/", api.StartAttemptApi.as_view(), name="api-start-attempt"),
    path("api/attempts/<uuid:pk>/", api.AttemptApi.as_view(), name="api-attempt"),
    path("api/attempts/<uuid:pk>/answer/", api.AnswerApi.as_view(), name="api-answer"),
    path("api/attempts/<uuid:pk>/hints/", api.HintApi.as_view(), name="api-hint"),
    path("api/courses/<uuid:pk>/drafts/", api.DraftsApi.as_view(), name="api-drafts"),
    path("api/courses/<uuid:pk>/hand-in/", api.HandInApi.as_view(), name="api-hand-in"),
]
