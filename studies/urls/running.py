from django.urls import path

from studies.running import reader_api as reader
from studies.running import reader_pages, researcher_pages
from studies.running import researcher_api as researcher

urlpatterns = [
    path("projects/<uuid:pk>/studies/", researcher_pages.studies, name="studies"),
    path("studies/<uuid:pk>/", researcher_pages.study, name="study"),
    path("studies/<uuid:pk>/choose/", researcher_pages.choose_cases, name="choose-study-cases"),
    path("studies/<uuid:study_id>/join/<slug:secret>/", reader_pages.join, name="join-study"),
    path("projects/<uuid:pk>/my-studies/", reader_pages.my_studies, name="my-studies"),
    path("participants/<uuid:pk>/next/", reader_pages.next_reading, name="next-reading"),
    path("participants/<uuid:pk>/withdraw/", reader_pages.withdraw, name="leave-study"),
    path("study-readings/<uuid:pk>/", reader_pages.reading, name="study-reading"),
]
urlpatterns += [
    path(f"api/{route}", view.as_view(), name=f"api-{name}")
    for route, view, name in [
        ("projects/<uuid:pk>/studies/", researcher.StudiesApi, "studies"),
        ("studies/<uuid:pk>/", researcher.StudyApi, "study"),
        ("studies/<uuid:pk>/cases/", researcher.StudyCasesApi, "study-cases"),
        ("studies/<uuid:pk>/cases/remove/", researcher.RemoveCasesApi, "remove-study-cases"),
        ("studies/<uuid:pk>/predict/", researcher.PredictStudyApi, "predict-study"),
        ("studies/<uuid:pk>/open/", researcher.OpenStudyApi, "open-study"),
        ("studies/<uuid:pk>/close/", researcher.CloseStudyApi, "close-study"),
        ("studies/<uuid:pk>/link/", researcher.StudyLinkApi, "study-link"),
        ("studies/<uuid:pk>/readers/", researcher.StudyReadersApi, "study-readers"),
        ("participants/<uuid:pk>/remove/", researcher.RemoveReaderApi, "remove-reader"),
        ("studies/<uuid:pk>/join/", reader.JoinStudyApi, "join-study"),
        ("projects/<uuid:pk>/participations/", reader.ParticipationsApi, "participations"),
        ("participants/<uuid:pk>/next/", reader.NextReadingApi, "next-reading"),
        ("participants/<uuid:pk>/withdraw/", reader.WithdrawApi, "leave-study"),
        ("study-readings/<uuid:pk>/", reader.StudyReadingApi, "study-reading"),
        ("study-readings/<uuid:pk>/submit/", reader.SubmitReadingApi, "submit-reading"),
        ("study-readings/<uuid:pk>/overlays/<int:number>/", reader.ReadingOverlaysApi, "reading-overlays"),
    ]
]
