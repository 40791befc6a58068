from django.urls import path

from inference.experiments import pages

urlpatterns = [
    path("projects/<uuid:pk>/experiments/", pages.experiments, name="experiments"),
    path("experiments/<uuid:pk>/", pages.experiment, name="experiment"),
    path("experiments/<uuid:pk>/table.csv", pages.experiment_csv, name="experiment-csv"),
]
