from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations import reviewing
from annotations.models import Assignment
from annotations.reviewing import State
from slides.blinding import blinded_cases
from workspace.access import Action
from workspace.api import Pages, paginated, validated
from workspace.errors import UserError
from workspace.guards import GuardedApi
from workspace.models import Project, User

MAX_CASES = 1000
MAX_EXPERTS = 20


class ExpertSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField(source="username")


class AssignmentSerializer(serializers.ModelSerializer[Assignment]):
    case = serializers.UUIDField(source="review.case_id")
    independent = serializers.BooleanField(source="review.independent")
    expert = serializers.CharField(source="user.username")
    reviewer = serializers.CharField(source="reviewer.username", allow_null=True)

    class Meta:
        model = Assignment
        fields = ["id", "case", "expert", "independent", "state", "submitted_at", "reviewer", "reason"]


class AssignmentQuerySerializer(serializers.Serializer[Any]):
    case = serializers.UUIDField(source="review__case", required=False)
    expert = serializers.CharField(source="user__username", required=False)
    state = serializers.ChoiceField(State.choices, required=False)


class AssignSerializer(serializers.Serializer[Any]):
    cases = serializers.ListField(
        child=serializers.UUIDField(), min_length=1, max_length=MAX_CASES, write_only=True
    )
    experts = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=2**31 - 1),
        max_length=MAX_EXPERTS,
        write_only=True,
    )
    independent = serializers.BooleanField(default=False, write_only=True)
    assigned = serializers.IntegerField(read_only=True, help_text="The number of new assignments.")


class ReasonSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=2000, error_messages={"blank": "Say what should be changed."})


class ExpertsApi(GuardedApi):
    model = Project
    actions = {"GET": Action.VIEW_FINDINGS}

    @extend_schema(responses=ExpertSerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """Those to whom cases can be assigned."""
        experts: list[User] = list(reviewing.experts_of(project, self.user))
        return Response(ExpertSerializer(experts, many=True).data)


class AssignmentsApi(GuardedApi):
    model = Project
    actions = {"GET": Action.VIEW_FINDINGS, "POST": Action.CURATE}
    pagination_class = Pages

    @extend_schema(parameters=[AssignmentQuerySerializer], responses=AssignmentSerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """Assignments, oldest first. On a case that you are still reading independently, only your own."""
        found = project.assignments.filter(**validated(AssignmentQuerySerializer, request.query_params))
        hidden = found.filter(review__case__in=blinded_cases(self.user)).exclude(user=self.user)
        found = found.exclude(pk__in=hidden).select_related("review", "user", "reviewer")
        return paginated(self, found.order_by("created_at", "pk"), AssignmentSerializer)

    @extend_schema(request=AssignSerializer, responses=AssignSerializer)
    def post(self, request: Request, project: Project) -> Response:
        """Give each of the cases to each of the experts. Assignments that exist are left as they are."""
        asked = validated(AssignSerializer, request.data)
        cases = list(project.cases.filter(pk__in=asked["cases"]))
        experts = list(reviewing.experts_of(project, self.user).filter(pk__in=asked["experts"]))
        if len(cases) < len(set(asked["cases"])):
            raise UserError("One of those cases is not in this project.")
        if not experts or len(experts) < len(set(asked["experts"])):
            raise UserError("Choose at least one of this project's experts or admins, and nobody else.")
        return Response({"assigned": reviewing.assign(project, cases, experts, asked["independent"])})


class AssignmentApi(GuardedApi):
    model = Assignment
    actions = {"DELETE": Action.CURATE}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, assignment: Assignment) -> Response:
        """Take an expert off a case on which they have work to do."""
        reviewing.unassign(self.user, assignment)
        return Response(status=204)


class SubmitApi(GuardedApi):
    model = Assignment
    actions = {"POST": Action.OWN}

    @extend_schema(request=None, responses=AssignmentSerializer)
    def post(self, request: Request, assignment: Assignment) -> Response:
        """Hand in your own work as it stands. This ends your blinding."""
        reviewing.submit(assignment)
        return Response(AssignmentSerializer(assignment).data)


class ApproveApi(GuardedApi):
    model = Assignment
    actions = {"POST": Action.CURATE}

    @extend_schema(request=None, responses=AssignmentSerializer)
    def post(self, request: Request, assignment: Assignment) -> Response:
        """Accept submitted work. You can approve your own only if the project has no other expert."""
        reviewing.judge(self.user, assignment, State.APPROVED)
        return Response(AssignmentSerializer(assignment).data)


class ReturnApi(GuardedApi):
    model = Assignment
    actions = {"POST": Action.CURATE}

    @extend_schema(request=ReasonSerializer, responses=AssignmentSerializer)
    def post(self, request: Request, assignment: Assignment) -> Response:
        """Send submitted or approved work back to its expert."""
        reason = validated(ReasonSerializer, request.data)["reason"]
        reviewing.judge(self.user, assignment, State.RETURNED, reason)
        return Response(AssignmentSerializer(assignment).data)
