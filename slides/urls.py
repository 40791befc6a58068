from django.urls import path

from slides.api import case_list, catalogue, headers, scales, slices, tus
from slides.api.diagnoses import DiagnosesApi, DiagnosisApi
from slides.api.sheets import CaseSheetApi
from slides.pages import adding, cases, comparing, correcting, diagnoses, sheets

urlpatterns = [
    path("projects/<uuid:pk>/import-cases/", sheets.import_cases, name="import-cases"),
    path("projects/<uuid:pk>/diagnoses/", diagnoses.diagnoses, name="diagnoses"),
    path("projects/<uuid:pk>/diagnoses/add/", diagnoses.add_diagnosis, name="add-diagnosis"),
    path("diagnoses/<uuid:pk>/", diagnoses.diagnosis, name="diagnosis"),
    path("projects/<uuid:pk>/cases/", cases.cases, name="cases"),
    path("projects/<uuid:pk>/add-slides/", adding.add_slides, name="add-slides"),
    path("slides/<uuid:pk>/compare/", comparing.compare, name="compare"),
    path("api/projects/<uuid:pk>/slides/", catalogue.SlidesApi.as_view(), name="api-slides"),
    path("api/projects/<uuid:pk>/diagnoses/", DiagnosesApi.as_view(), name="api-diagnoses"),
    path("api/diagnoses/<uuid:pk>/", DiagnosisApi.as_view(), name="api-diagnosis"),
    path("api/projects/<uuid:pk>/import-cases/", CaseSheetApi.as_view(), name="api-import-cases"),
    path("api/slides/<uuid:pk>/", catalogue.SlideApi.as_view(), name="api-slide"),
    path("api/cases/<uuid:pk>/", catalogue.CaseApi.as_view(), name="api-case"),
    path("cases/<uuid:pk>/", cases.case, name="case"),
    path("slides/<uuid:pk>/calibrate/", correcting.calibrate, name="calibrate-slide"),
    path("slides/<uuid:pk>/slices/", correcting.slices, name="slices"),
    path("api/projects/<uuid:pk>/cases/", case_list.CasesApi.as_view(), name="api-cases"),
    path("api/projects/<uuid:pk>/scales/", scales.BulkScaleApi.as_view(), name="api-scales"),
    path("api/projects/<uuid:pk>/scales/undo/", scales.RestoreScalesApi.as_view(), name="api-restore-scales"),
    path("api/slides/<uuid:pk>/scale/", scales.ScaleApi.as_view(), name="api-scale"),
    path("api/slides/<uuid:pk>/move/", catalogue.MoveSlideApi.as_view(), name="api-move-slide"),
    path("api/slides/<uuid:pk>/prepare/", catalogue.PrepareSlideApi.as_view(), name="api-prepare-slide"),
    path("api/slides/<uuid:pk>/slices/", slices.SlicesApi.as_view(), name="api-slices"),
    path("api/slides/<uuid:pk>/header/", headers.HeaderApi.as_view(), name="api-slide-header"),
    path(
        "api/slides/<uuid:pk>/images/<str:name>/",
        headers.AssociatedImageApi.as_view(),
        name="api-slide-image",
    ),
    path("api/projects/<uuid:pk>/uploads/", tus.UploadsApi.as_view(), name="api-uploads"),
    path("api/projects/<uuid:pk>/uploads/finish/", tus.FinishBatchApi.as_view(), name="api-finish-batch"),
    path("api/uploads/<uuid:pk>/", tus.UploadApi.as_view(), name="api-upload"),
]
