from django.urls import path

from tutoring import api, pages

urlpatterns = [
    path("projects/<uuid:pk>/practice/", pages.practice, name="practice"),
    path("exercises/<uuid:pk>/start/", pages.start, name="start-attempt"),
    path("attempts/<uuid:pk>/", pages.attempt, name="attempt"),
    path("attempts/<uuid:pk>/review/", pages.review, name="review-attempt"),
    path("api/projects/<uuid:pk>/exercises/", api.ExercisesApi.as_view(), name="api-exercises"),
    path("api/exercises/<uuid:pk>/attempts/", api.StartAttemptApi.as_view(), name="api-start-attempt"),
    path("api/attempts/<uuid:pk>/answer/", api.AnswerApi.as_view(), name="api-answer"),
]
