from django.urls import path

from inference.assist import api

urlpatterns = [
    path("api/slides/<uuid:pk>/outline/", api.OutlineApi.as_view(), name="api-outline"),
    path("api/slides/<uuid:pk>/outline/view/", api.OutlineViewApi.as_view(), name="api-outline-view"),
    path(
        "api/slides/<uuid:pk>/predicted-region/",
        api.PredictedRegionApi.as_view(),
        name="api-predicted-region",
    ),
]
