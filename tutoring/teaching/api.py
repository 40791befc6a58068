from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from slides.models import Case
from tutoring import courses
from tutoring.models import Exercise
from workspace.access import Action
from workspace.guards import GuardedApi


class ExerciseSerializer(serializers.ModelSerializer[Exercise]):
    class Meta:
        model = Exercise
        fields = ["id", "course", "number"]


class OfferCaseApi(GuardedApi):
    model = Case
    actions = {"POST": Action.TEACH}

    @extend_schema(request=None, responses=ExerciseSerializer)
    def post(self, request: Request, case: Case) -> Response:
        """Open a diagnosed case to the project's trainees."""
        return Response(ExerciseSerializer(courses.offer_case(case, self.user)).data)
