from django.urls import include, path

from inference import api, overlay_api, views

urlpatterns = [
    path("", include("inference.assist.urls")),
    path("projects/<uuid:pk>/models/", views.models_page, name="models"),
    path("models/<uuid:pk>/make-current/", views.make_version_current, name="model-make-current"),
    path("models/<uuid:pk>/predict-all/", views.predict_all, name="model-predict-all"),
    path("api/projects/<uuid:pk>/train/", api.TrainApi.as_view(), name="api-train"),
    path("api/projects/<uuid:pk>/models/", api.VersionsApi.as_view(), name="api-models"),
    path("api/models/<uuid:pk>/make-current/", api.MakeCurrentApi.as_view(), name="api-model-make-current"),
    path("api/slides/<uuid:pk>/predictions/", overlay_api.PredictionsApi.as_view(), name="api-predictions"),
]
