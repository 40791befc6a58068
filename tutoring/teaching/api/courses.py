from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from slides.models import Case
from tutoring import courses
from tutoring.models import Course, Enrolment, Exercise
from tutoring.teaching import building, joining
from tutoring.teaching.results import exercises_seen_by
from workspace.access import Action
from workspace.accounts import absolute_url
from workspace.api import validated
from workspace.bodies import BoundedList
from workspace.errors import UserError
from workspace.guards import GuardedApi
from workspace.models import Project, Role

MAX_MINUTES = 24 * 60


class CourseSerializer(serializers.ModelSerializer[Course]):
    link = serializers.SerializerMethodField(help_text="Anyone who has it can join while the course is open.")

    class Meta:
        model = Course
        fields = [
            *("id", "title", "introduction", "mode", "is_open", "for_everyone", "due_at", "minutes"),
            *("offers_hints", "same_class_credit", "released_at", "link"),
        ]
        read_only_fields = ["released_at"]
        extra_kwargs = {
            "minutes": {"min_value": 1, "max_value": MAX_MINUTES},
            "same_class_credit": {"max_value": 100},
        }

    def get_link(self, course: Course) -> str:
        return absolute_url(self.context["request"], joining.link_path(course))


class CaseChoiceSerializer(serializers.Serializer[Any]):
    cases = BoundedList(
        child=serializers.UUIDField(),
        max_length=building.MAX_CASES,
        default=None,
        help_text="Without it, all diagnosed cases that match `q`.",
    )
    q = serializers.CharField(max_length=200, allow_blank=True, default="")
    each = serializers.IntegerField(min_value=1, default=None, help_text="Draw so many of each diagnosis.")

    def validate(self, data: dict[str, Any]) -> dict[str, Any]:
        """Named cases may have come from several searches."""
        return data if data["cases"] is None else data | {"q": ""}


class NewCourseSerializer(CaseChoiceSerializer, CourseSerializer):
    class Meta(CourseSerializer.Meta):
        fields = [*CourseSerializer.Meta.fields, "cases", "q", "each"]


class TaughtCaseSerializer(serializers.ModelSerializer[Exercise]):
    class Meta:
        model = Exercise
        fields = ["id", "course", "case", "number", "withdrawn"]


class CopySerializer(serializers.Serializer[Any]):
    title = serializers.CharField(max_length=200)


class EnrolmentSerializer(serializers.ModelSerializer[Enrolment]):
    name = serializers.CharField(source="user.username", help_text="Of a trainee of the project.")

    class Meta:
        model = Enrolment
        fields = ["id", "name", "extra_minutes", "started_at", "ends_at"]
        read_only_fields = ["extra_minutes", "started_at", "ends_at"]


class ExtraTimeSerializer(serializers.Serializer[Any]):
    extra_minutes = serializers.IntegerField(min_value=0, max_value=MAX_MINUTES)


class TeacherApi(GuardedApi):
    model: Any = Course
    actions = {"POST": Action.TEACH}

    def described(self, course: Course, status: int = 200) -> Response:
        return Response(CourseSerializer(course, context={"request": self.request}).data, status)


class OfferCaseApi(TeacherApi):
    model = Case

    @extend_schema(request=None, responses=TaughtCaseSerializer)
    def post(self, request: Request, case: Case) -> Response:
        """Open a diagnosed case for practice to all of the project's trainees."""
        return Response(TaughtCaseSerializer(courses.offer_case(case, self.user)).data)


class CoursesApi(TeacherApi):
    model = Project
    actions = dict.fromkeys(["GET", "POST"], Action.TEACH)

    @extend_schema(responses=CourseSerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """The project's courses."""
        return Response(CourseSerializer(project.courses.all(), many=True, context={"request": request}).data)

    @extend_schema(request=NewCourseSerializer, responses={201: CourseSerializer})
    def post(self, request: Request, project: Project) -> Response:
        """Make a course from diagnosed cases. An exam starts closed."""
        data = validated(NewCourseSerializer, request.data)
        offered = building.teachable_cases(project, self.user, data.pop("q"))
        cases = building.choose_cases(offered, data.pop("cases"), data.pop("each"))
        return self.described(building.create_course(project, self.user, cases, **data), 201)


class CourseApi(TeacherApi):
    actions = dict.fromkeys(["GET", "PATCH", "DELETE"], Action.TEACH)

    @extend_schema(responses=CourseSerializer)
    def get(self, request: Request, course: Course) -> Response:
        """The course's settings and link."""
        return self.described(course)

    @extend_schema(request=CourseSerializer, responses=CourseSerializer)
    def patch(self, request: Request, course: Course) -> Response:
        """Change settings. The mode is fixed once a trainee has begun."""
        building.change_course(course, **validated(CourseSerializer, request.data, partial=True))
        return self.described(course)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, course: Course) -> Response:
        """Delete a course that no trainee has begun."""
        building.remove_course(course)
        return Response(status=204)


class CourseCasesApi(TeacherApi):
    actions = dict.fromkeys(["GET", "POST"], Action.TEACH)

    @extend_schema(responses=TaughtCaseSerializer(many=True))
    def get(self, request: Request, course: Course) -> Response:
        """The course's cases, in order."""
        exercises = exercises_seen_by(self.user, course.project).filter(course=course)
        return Response(TaughtCaseSerializer(exercises, many=True).data)

    @extend_schema(request=CaseChoiceSerializer, responses={201: TaughtCaseSerializer(many=True)})
    def post(self, request: Request, course: Course) -> Response:
        """Add diagnosed cases."""
        data = validated(CaseChoiceSerializer, request.data)
        offered = building.teachable_cases(course.project, self.user, data["q"]).exclude(
            exercises__course=course
        )
        added = building.add_cases(course, building.choose_cases(offered, data["cases"], data["each"]))
        return Response(TaughtCaseSerializer(added, many=True).data, 201)


class CopyApi(TeacherApi):
    @extend_schema(request=CopySerializer, responses={201: CourseSerializer})
    def post(self, request: Request, course: Course) -> Response:
        """Copy the course for another cohort. The copy starts closed."""
        title = validated(CopySerializer, request.data)["title"]
        return self.described(building.copy_course(course, self.user, title), 201)


class ReleaseApi(TeacherApi):
    @extend_schema(request=None, responses=CourseSerializer)
    def post(self, request: Request, course: Course) -> Response:
        """End an exam for everyone, and show them their feedback. This cannot be undone."""
        building.release_feedback(course)
        return self.described(course)


class LinkApi(TeacherApi):
    @extend_schema(request=None, responses=CourseSerializer)
    def post(self, request: Request, course: Course) -> Response:
        """Replace the link for joining. Those who have joined stay."""
        joining.renew_link(course)
        return self.described(course)


class PreviewApi(TeacherApi):
    @extend_schema(request=None, responses=CourseSerializer)
    def post(self, request: Request, course: Course) -> Response:
        """Forget your preview of the course, so that you meet it as a new trainee would."""
        building.reset_preview(course, self.user)
        return self.described(course)


class EnrolmentsApi(TeacherApi):
    actions = dict.fromkeys(["GET", "POST"], Action.TEACH)

    @extend_schema(responses=EnrolmentSerializer(many=True))
    def get(self, request: Request, course: Course) -> Response:
        """The trainees who are enrolled."""
        places = course.enrolments.filter(preview=False).select_related("user").order_by("created_at")
        return Response(EnrolmentSerializer(places, many=True).data)

    @extend_schema(request=EnrolmentSerializer, responses={201: EnrolmentSerializer})
    def post(self, request: Request, course: Course) -> Response:
        """Enrol someone who is a trainee of the project already."""
        name = validated(EnrolmentSerializer, request.data)["user"]["username"]
        member = course.project.memberships.filter(role=Role.TRAINEE, user__username__iexact=name).first()
        if member is None:
            raise UserError("The project has no trainee of that name. Send them the course's link.")
        return Response(EnrolmentSerializer(joining.join(course, member.user)).data, 201)


class EnrolmentApi(TeacherApi):
    model = Enrolment
    actions = dict.fromkeys(["PATCH", "DELETE"], Action.TEACH)

    @extend_schema(request=ExtraTimeSerializer, responses=EnrolmentSerializer)
    def patch(self, request: Request, place: Enrolment) -> Response:
        """Give a trainee more time in an exam, before or while they sit it."""
        joining.give_extra_time(place, validated(ExtraTimeSerializer, request.data)["extra_minutes"])
        return Response(EnrolmentSerializer(place).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, place: Enrolment) -> Response:
        """Take a trainee off the course. Their answers are kept."""
        joining.leave(place)
        return Response(status=204)
