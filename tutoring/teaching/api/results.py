from typing import Any

from django.utils.text import slugify
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from tutoring.content import slides_of
from tutoring.models import Course, Exercise
from tutoring.teaching.gradebook import gradebook_csv
from tutoring.teaching.results import Results
from tutoring.teaching.viewing import GROUPS, class_heatmaps
from workspace.access import Action
from workspace.api import validated
from workspace.downloads import Download
from workspace.errors import UserError
from workspace.guards import GuardedApi
from workspace.models import Project


class CourseStandingSerializer(serializers.Serializer[Any]):
    trainee = serializers.CharField(source="user.username")
    course = serializers.UUIDField(source="course.pk")
    state = serializers.CharField()
    score = serializers.FloatField(help_text="A percentage of the whole course.")
    answered = serializers.IntegerField()
    total = serializers.IntegerField()
    correct = serializers.IntegerField()
    hints = serializers.IntegerField()
    late = serializers.IntegerField()


class DifficultySerializer(serializers.Serializer[Any]):
    exercise = serializers.UUIDField(source="exercise.pk")
    answered = serializers.IntegerField()
    correct = serializers.IntegerField()
    mistaken_for = serializers.CharField()
    error = serializers.CharField()


class ClassResultsSerializer(serializers.Serializer[Any]):
    standings = CourseStandingSerializer(many=True)
    hardest = DifficultySerializer(many=True)
    confusions = serializers.DictField(help_text="`classes` in order, and `cells` of counts.")


class HeatmapQuerySerializer(serializers.Serializer[Any]):
    slide = serializers.IntegerField(min_value=1, default=1, help_text="Its place in the case.")
    group = serializers.ChoiceField(list(GROUPS), default="all")


def _described(results: Results) -> Response:
    parts = {
        "standings": CourseStandingSerializer(results.standings.values(), many=True).data,
        "hardest": DifficultySerializer(results.hardest(), many=True).data,
        "confusions": results.confusions(),
    }
    return Response(parts)


class DashboardApi(GuardedApi):
    model = Project
    actions = {"GET": Action.TEACH}

    @extend_schema(responses=ClassResultsSerializer)
    def get(self, request: Request, project: Project) -> Response:
        """Each trainee in each course, the hardest cases, and the classes that are confused."""
        return _described(Results(self.user, project, list(project.courses.all())))


class CourseResultsApi(GuardedApi):
    model = Course
    actions = {"GET": Action.TEACH}

    @extend_schema(responses=ClassResultsSerializer)
    def get(self, request: Request, course: Course) -> Response:
        """The dashboard of one course."""
        return _described(Results(self.user, course.project, [course]))


class GradebookApi(GuardedApi):
    model = Course
    actions = {"GET": Action.TEACH}

    @extend_schema(responses={(200, "text/csv"): bytes})
    def get(self, request: Request, course: Course) -> Download:
        """One row for each trainee, and a column for each case."""
        table = gradebook_csv(Results(self.user, course.project, [course]))
        return Download([table], f"gradebook-{slugify(course.title)}.csv", "text/csv; charset=utf-8")


class ClassHeatmapsApi(GuardedApi):
    model = Exercise
    actions = {"GET": Action.TEACH}

    @extend_schema(parameters=[HeatmapQuerySerializer], responses=dict)
    def get(self, request: Request, exercise: Exercise) -> Response:
        """Where the class looked and where experts did, as two images on one scale."""
        asked = validated(HeatmapQuerySerializer, request.query_params)
        slides = list(slides_of(exercise.case))
        if asked["slide"] > len(slides):
            raise UserError("The case has no such slide that can be viewed.")
        return Response(class_heatmaps(exercise, slides[asked["slide"] - 1], asked["group"]))
