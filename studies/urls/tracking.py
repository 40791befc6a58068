from django.urls import path

from studies import api

urlpatterns = [
    path("api/tracks/<uuid:pk>/events/", api.EventsApi.as_view(), name="api-track-events"),
]
