from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from tutoring.classroom import leading
from tutoring.classroom.admission import classes_open_to
from tutoring.models import Classroom, Course, Poll
from workspace.access import Action, require
from workspace.api import validated
from workspace.guards import GuardedApi
from workspace.models import Project


class ClassSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(help_text="Its socket is /ws/classes/{id}/.")
    course = serializers.UUIDField(source="course_id")
    title = serializers.CharField(source="course.title")
    teacher = serializers.CharField(source="user.username")


class ShowSerializer(serializers.Serializer[Any]):
    slide = serializers.UUIDField()


class PollSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(read_only=True)
    asks = serializers.ChoiceField(Poll.Asks.choices)
    prompt = serializers.CharField(max_length=200, allow_blank=True, default="")
    with_reference = serializers.BooleanField(default=True)


class VoteSerializer(serializers.Serializer[Any]):
    poll = serializers.UUIDField()
    point = serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2, required=False)
    choice = serializers.CharField(max_length=200, trim_whitespace=False, default="")


class ClassesApi(GuardedApi):
    model = Project
    actions = {"GET": Action.PRACTISE}

    @extend_schema(responses=ClassSerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """The running classes that you can join."""
        return Response(ClassSerializer(classes_open_to(self.user, project), many=True).data)


class StartClassApi(GuardedApi):
    model = Course
    actions = {"POST": Action.TEACH}

    @extend_schema(request=None, responses=ClassSerializer)
    def post(self, request: Request, course: Course) -> Response:
        """Begin a class, or return the one that you are leading on this course."""
        return Response(ClassSerializer(leading.start(course, self.user)).data)


class LeaderApi(GuardedApi):
    """For the one who began the class, while they may still teach."""

    model = Classroom

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        require(self.user, Action.OWN, Classroom.objects.get(pk=kwargs["pk"]))


class ClassSlideApi(LeaderApi):
    actions = {"PUT": Action.TEACH}

    @extend_schema(request=ShowSerializer, responses={204: None})
    def put(self, request: Request, classroom: Classroom) -> Response:
        """Take the class to another slide of its course."""
        leading.show(classroom, validated(ShowSerializer, request.data)["slide"])
        return Response(status=204)


class PollApi(LeaderApi):
    actions = {"POST": Action.TEACH, "DELETE": Action.TEACH}

    @extend_schema(request=PollSerializer, responses=PollSerializer)
    def post(self, request: Request, classroom: Classroom) -> Response:
        """Ask the class a question, in place of the one before."""
        poll = leading.ask(classroom, **validated(PollSerializer, request.data))
        return Response(PollSerializer(poll).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, classroom: Classroom) -> Response:
        """Take the question off the screen."""
        leading.close_poll(classroom)
        return Response(status=204)


class RevealPollApi(LeaderApi):
    actions = {"POST": Action.TEACH}

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, classroom: Classroom) -> Response:
        """Stop the answering, and show everyone all the answers."""
        leading.reveal(classroom)
        return Response(status=204)


class VoteApi(GuardedApi):
    model = Classroom
    actions = {"PUT": Action.PRACTISE}

    @extend_schema(request=VoteSerializer, responses={204: None})
    def put(self, request: Request, classroom: Classroom) -> Response:
        """Give or change your answer: a point in slide pixels, or the name of a choice."""
        data = validated(VoteSerializer, request.data)
        leading.vote(classroom, self.user, data["poll"], data.get("point", data["choice"]))
        return Response(status=204)
