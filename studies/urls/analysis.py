from django.urls import path

from studies.analysis import api, pages

urlpatterns = [
    path("studies/<uuid:pk>/results/", pages.study_results, name="study-results"),
    path("studies/<uuid:pk>/measures/", pages.study_measures, name="study-measures"),
    path("studies/<uuid:pk>/results/model/", pages.study_model_read, name="study-model-read"),
    path("api/studies/<uuid:pk>/results/", api.ResultsApi.as_view(), name="api-study-results"),
    path("api/studies/<uuid:pk>/measures/", api.MeasuresApi.as_view(), name="api-study-measures"),
    path("api/studies/<uuid:pk>/export/", api.ExportApi.as_view(), name="api-study-export"),
]
