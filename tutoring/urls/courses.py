from django.urls import path

from tutoring.teaching import api, pages

urlpatterns = [
    path("projects/<uuid:pk>/teaching/", pages.teaching, name="teaching"),
    path("exercises/<uuid:pk>/withdraw/", pages.withdraw, name="withdraw-exercise"),
    path("api/cases/<uuid:pk>/teach/", api.OfferCaseApi.as_view(), name="api-offer-case"),
]
