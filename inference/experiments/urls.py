from django.urls import path

from inference.experiments import api, pages

urlpatterns = [
    path("projects/<uuid:pk>/experiments/", pages.experiments, name="experiments"),
    path("experiments/<uuid:pk>/", pages.experiment, name="experiment"),
    path("experiments/<uuid:pk>/table.csv", pages.experiment_csv, name="experiment-csv"),
    path("api/projects/<uuid:pk>/experiments/", api.ExperimentsApi.as_view(), name="api-experiments"),
    path("api/experiments/<uuid:pk>/", api.ExperimentApi.as_view(), name="api-experiment"),
]
