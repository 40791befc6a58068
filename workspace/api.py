from datetime import timedelta
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from workspace import access, accounts, jobs
from workspace.access import Action
from workspace.guards import GuardedApi, SignedInApi
from workspace.jobs import JobSerializer
from workspace.models import Job, Project, Role


def validated(serializer: type[serializers.BaseSerializer[Any]], data: Any, **options: Any) -> Any:
    instance = serializer(data=data, **options)
    instance.is_valid(raise_exception=True)
    return instance.validated_data


class Pages(LimitOffsetPagination):
    default_limit = 100
    max_limit = 1000


def paginated(
    view: APIView, rows: QuerySet[Any], serializer: type[serializers.BaseSerializer[Any]]
) -> Response:
    """For a view with `pagination_class = Pages`, which is what the OpenAPI document reads."""
    pages = Pages()
    return pages.get_paginated_response(
        serializer(pages.paginate_queryset(rows, view.request), many=True).data
    )


class ProjectSerializer(serializers.Serializer[Project]):
    id = serializers.UUIDField(read_only=True)
    name = serializers.CharField(max_length=100)


class ProjectsApi(SignedInApi):
    @extend_schema(responses=ProjectSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The projects that you belong to."""
        return Response(ProjectSerializer(access.projects_of(self.user), many=True).data)  # type: ignore[arg-type]

    @extend_schema(request=ProjectSerializer, responses={201: ProjectSerializer})
    def post(self, request: Request) -> Response:
        """Start a project. You must be an admin of another."""
        if not access.may_create_projects(self.user):
            raise PermissionDenied("Only admins can start a project.")
        project = accounts.create_project(validated(ProjectSerializer, request.data)["name"], self.user)
        return Response(ProjectSerializer(project).data, status=201)


class InvitationSerializer(serializers.Serializer[Any]):
    role = serializers.ChoiceField(Role.choices)
    url = serializers.URLField(read_only=True)


class InvitationsApi(GuardedApi):
    model = Project
    actions = {"POST": Action.TEACH}

    @extend_schema(request=InvitationSerializer, responses={201: InvitationSerializer})
    def post(self, request: Request, project: Project) -> Response:
        """Make a link that lets one person join. Experts can invite trainees, and admins anyone."""
        role = Role(validated(InvitationSerializer, request.data)["role"])
        if role != Role.TRAINEE:
            access.require(self.user, Action.MANAGE, project)
        path = accounts.invitation_path(project, role, self.user)
        return Response({"role": role, "url": accounts.absolute_url(request, path)}, status=201)


class JobsApi(GuardedApi):
    model = Project
    actions = {"GET": Action.VIEW_FINDINGS}

    @extend_schema(responses=JobSerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """Running jobs, the next 50 that wait, and the last 20 that ended in the past ten minutes."""
        recent = timezone.now() - timedelta(minutes=10)
        shown = [
            *project.jobs.filter(finished_at__gt=recent).order_by("-finished_at")[:20],
            *project.jobs.filter(state=Job.State.RUNNING),
            *project.jobs.filter(state=Job.State.QUEUED).order_by("created_at")[:50],
        ]
        return Response(JobSerializer(shown, many=True).data)


class JobApi(GuardedApi):
    model = Job
    actions = {"GET": Action.VIEW_FINDINGS}

    @extend_schema(responses=JobSerializer)
    def get(self, request: Request, job: Job) -> Response:
        """One job, with its progress, result or failure."""
        return Response(JobSerializer(job).data)


class CancelJobApi(GuardedApi):
    model = Job
    actions = {"POST": Action.CURATE}

    @extend_schema(request=None, responses=JobSerializer)
    def post(self, request: Request, job: Job) -> Response:
        """Stop a job. Experts can stop their own, and admins any."""
        if job.user_id != self.user.pk:
            access.require(self.user, Action.MANAGE, job)
        jobs.cancel(job)
        return Response(JobSerializer(job).data)
