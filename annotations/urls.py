from django.urls import path

from annotations.api import shapes
from annotations.pages import workbench

urlpatterns = [
    path("slides/<uuid:pk>/", workbench.workbench, name="slide"),
    path("api/projects/<uuid:pk>/labels/", shapes.LabelsApi.as_view(), name="api-labels"),
    path("api/slides/<uuid:pk>/shapes/", shapes.ShapesApi.as_view(), name="api-shapes"),
    path("api/slides/<uuid:pk>/operations/", shapes.OperationsApi.as_view(), name="api-operations"),
]
