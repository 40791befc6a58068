from django.urls import path

from tutoring.teaching import pages
from tutoring.teaching.api import content, courses, results

urlpatterns = [
    path("projects/<uuid:pk>/teaching/", pages.teaching, name="teaching"),
    path("projects/<uuid:pk>/teaching/new/", pages.new_course, name="new-course"),
    path("projects/<uuid:pk>/teaching/dashboard/", pages.dashboard, name="teaching-dashboard"),
    path("projects/<uuid:pk>/teaching/checklist/", pages.edit_checklist, name="checklist"),
    path("courses/<uuid:pk>/cases/", pages.course_cases, name="course-cases"),
    path("courses/<uuid:pk>/cases/add/", pages.add_cases, name="add-course-cases"),
    path("courses/<uuid:pk>/settings/", pages.course_settings, name="course-settings"),
    path("courses/<uuid:pk>/results/", pages.course_results, name="course-results"),
    path("courses/<uuid:course_id>/join/<str:secret>/", pages.join, name="join-course"),
    path("exercises/<uuid:pk>/edit/", pages.edit_exercise, name="edit-exercise"),
    path("exercises/<uuid:pk>/viewing/", pages.class_viewing, name="class-viewing"),
    path("api/cases/<uuid:pk>/teach/", courses.OfferCaseApi.as_view(), name="api-offer-case"),
    path("api/projects/<uuid:pk>/courses/", courses.CoursesApi.as_view(), name="api-courses"),
    path("api/projects/<uuid:pk>/checklist/", content.ChecklistApi.as_view(), name="api-checklist"),
    path("api/projects/<uuid:pk>/dashboard/", results.DashboardApi.as_view(), name="api-dashboard"),
    path("api/courses/<uuid:pk>/", courses.CourseApi.as_view(), name="api-course"),
    path("api/courses/<uuid:pk>/cases/", courses.CourseCasesApi.as_view(), name="api-course-cases"),
    path("api/courses/<uuid:pk>/copy/", courses.CopyApi.as_view(), name="api-copy-course"),
    path("api/courses/<uuid:pk>/release/", courses.ReleaseApi.as_view(), name="api-release-feedback"),
    path("api/courses/<uuid:pk>/link/", courses.LinkApi.as_view(), name="api-course-link"),
    path("api/courses/<uuid:pk>/preview/", courses.PreviewApi.as_view(), name="api-reset-preview"),
    path("api/courses/<uuid:pk>/enrolments/", courses.EnrolmentsApi.as_view(), name="api-enrolments"),
    path("api/courses/<uuid:pk>/results/", results.CourseResultsApi.as_view(), name="api-course-results"),
    path("api/courses/<uuid:pk>/gradebook/", results.GradebookApi.as_view(), name="api-gradebook"),
    path("api/enrolments/<uuid:pk>/", courses.EnrolmentApi.as_view(), name="api-enrolment"),
    path("api/exercises/<uuid:pk>/content/", content.ContentApi.as_view(), name="api-exercise-content"),
    path("api/exercises/<uuid:pk>/questions/", content.QuestionsApi.as_view(), name="api-questions"),
    path("api/exercises/<uuid:pk>/heatmaps/", results.ClassHeatmapsApi.as_view(), name="api-class-heatmaps"),
    path("api/questions/<uuid:pk>/", content.QuestionApi.as_view(), name="api-question"),
    path("api/findings/<uuid:pk>/", content.FindingApi.as_view(), name="api-finding"),
]
