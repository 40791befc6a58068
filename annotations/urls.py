from django.urls import path

from annotations import api, pages

urlpatterns = [
    path("slides/<uuid:pk>/", pages.workbench, name="slide"),
    path("api/projects/<uuid:pk>/labels/", api.LabelsApi.as_view(), name="api-labels"),
    path("api/slides/<uuid:pk>/shapes/", api.ShapesApi.as_view(), name="api-shapes"),
    path("api/slides/<uuid:pk>/operations/", api.OperationsApi.as_view(), name="api-operations"),
]
