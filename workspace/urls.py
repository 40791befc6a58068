from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularAPIView

from workspace import api
from workspace.forms import SignInForm
from workspace.pages import account, entry, projects

sign_in = LoginView.as_view(template_name="workspace/sign_in.html", authentication_form=SignInForm)

urlpatterns = [
    path("health", entry.health, name="health"),
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-in/<slug:secret>/", entry.sign_in_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("join/<slug:secret>/", entry.invitation, name="invitation"),
    path("", projects.projects, name="projects"),
    path("account/", account.account, name="account"),
    path("projects/<uuid:pk>/", projects.project, name="project"),
    path("projects/<uuid:pk>/people/", projects.people, name="people"),
    path("projects/<uuid:pk>/jobs/", projects.jobs, name="jobs"),
    path("memberships/<uuid:pk>/", projects.membership, name="membership"),
    path("invitations/<uuid:pk>/withdraw/", projects.withdraw_invitation, name="withdraw-invitation"),
    path("api/schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path("api/docs/", TemplateView.as_view(template_name="workspace/api_docs.html"), name="api-docs"),
    path("api/projects/", api.ProjectsApi.as_view(), name="api-projects"),
    path("api/projects/<uuid:pk>/invitations/", api.InvitationsApi.as_view(), name="api-invitations"),
    path("api/projects/<uuid:pk>/jobs/", api.JobsApi.as_view(), name="api-jobs"),
    path("api/jobs/<uuid:pk>/", api.JobApi.as_view(), name="api-job"),
    path("api/jobs/<uuid:pk>/cancel/", api.CancelJobApi.as_view(), name="api-cancel-job"),
]
