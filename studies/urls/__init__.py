from studies.urls import analysis, running, tracking

urlpatterns = [*running.urlpatterns, *tracking.urlpatterns, *analysis.urlpatterns]
