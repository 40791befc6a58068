from django.urls import include, path

from inference import api, overlay_api, views
from inference.evidence.api import EvidenceApi

urlpatterns = [
    path("", include("inference.assist.urls")),
    path("", include("inference.experiments.urls")),
    path("", include("inference.live.urls")),
    path("api/slides/<uuid:pk>/evidence/", EvidenceApi.as_view(), name="api-evidence"),
    path("projects/<uuid:pk>/models/", views.models_page, name="models"),
    path("projects/<uuid:pk>/models/automatic/", views.switch_automatic, name="model-automatic"),
    path("projects/<uuid:pk>/models/import/", views.import_model, name="model-import"),
    path("slides/<uuid:pk>/place.jpeg", views.place_thumbnail, name="slide-place"),
    path("models/<uuid:pk>/", views.report, name="model-report"),
    path("models/<uuid:pk>/delete/", views.delete, name="model-delete"),
    path("models/<uuid:pk>/make-current/", views.make_version_current, name="model-make-current"),
    path("models/<uuid:pk>/predict-all/", views.predict_all, name="model-predict-all"),
    path("api/projects/<uuid:pk>/train/", api.TrainApi.as_view(), name="api-train"),
    path("api/projects/<uuid:pk>/models/", api.VersionsApi.as_view(), name="api-models"),
    path("api/jobs/<uuid:pk>/curves/", api.CurvesApi.as_view(), name="api-curves"),
    path("api/models/<uuid:pk>/", api.ReportApi.as_view(), name="api-model"),
    path("api/models/<uuid:pk>/export/", api.ExportApi.as_view(), name="api-model-export"),
    path("api/models/<uuid:pk>/batch/", api.BatchApi.as_view(), name="api-model-batch"),
    path("api/models/<uuid:pk>/make-current/", api.MakeCurrentApi.as_view(), name="api-model-make-current"),
    path("api/slides/<uuid:pk>/predictions/", overlay_api.PredictionsApi.as_view(), name="api-predictions"),
]
