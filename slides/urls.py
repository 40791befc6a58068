from django.urls import path

from slides.api import catalogue, tus
from slides.pages import adding, cases

urlpatterns = [
    path("projects/<uuid:pk>/cases/", cases.cases, name="cases"),
    path("projects/<uuid:pk>/add-slides/", adding.add_slides, name="add-slides"),
    path("api/projects/<uuid:pk>/slides/", catalogue.SlidesApi.as_view(), name="api-slides"),
    path("api/projects/<uuid:pk>/diagnoses/", catalogue.DiagnosesApi.as_view(), name="api-diagnoses"),
    path("api/slides/<uuid:pk>/", catalogue.SlideApi.as_view(), name="api-slide"),
    path("api/cases/<uuid:pk>/", catalogue.CaseApi.as_view(), name="api-case"),
    path("api/projects/<uuid:pk>/uploads/", tus.UploadsApi.as_view(), name="api-uploads"),
    path("api/projects/<uuid:pk>/uploads/finish/", tus.FinishBatchApi.as_view(), name="api-finish-batch"),
    path("api/uploads/<uuid:pk>/", tus.UploadApi.as_view(), name="api-upload"),
]
