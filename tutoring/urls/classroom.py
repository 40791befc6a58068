from django.urls import path

from tutoring.adapting import views
from tutoring.classroom import api, pages

urlpatterns = [
    path("courses/<uuid:pk>/lead/", pages.start, name="start-class"),
    path("classes/<uuid:pk>/", pages.classroom, name="class"),
    path("classes/<uuid:pk>/end/", pages.end, name="end-class"),
    path("api/projects/<uuid:pk>/classes/", api.ClassesApi.as_view(), name="api-classes"),
    path("api/courses/<uuid:pk>/classes/", api.StartClassApi.as_view(), name="api-start-class"),
    path("api/classes/<uuid:pk>/slide/", api.ClassSlideApi.as_view(), name="api-class-slide"),
    path("api/classes/<uuid:pk>/poll/", api.PollApi.as_view(), name="api-poll"),
    path("api/classes/<uuid:pk>/reveal/", api.RevealPollApi.as_view(), name="api-reveal-poll"),
    path("api/classes/<uuid:pk>/answer/", api.VoteApi.as_view(), name="api-vote"),
    path("projects/<uuid:pk>/next-case/", views.next_case, name="next-case"),
    path("projects/<uuid:pk>/progress/", views.own_progress, name="progress"),
    path("members/<uuid:pk>/progress/", views.trainee_progress, name="trainee-progress"),
    path("api/projects/<uuid:pk>/next-case/", views.NextCaseApi.as_view(), name="api-next-case"),
]
