from django.urls import path

from inference.live import api

urlpatterns = [
    path("api/slides/<uuid:pk>/live/", api.LiveViewApi.as_view(), name="api-live"),
    path("api/slides/<uuid:pk>/where-next/", api.WhereNextApi.as_view(), name="api-where-next"),
]
