"""Designing, opening and watching a study."""

from typing import Any

from django.core.exceptions import PermissionDenied
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from slides.api.case_list import CaseQuerySerializer
from slides.searching import CaseQuery
from studies.models import Participant, Study, StudyCase
from studies.running import designing, enrolling
from studies.running.progress import standings
from studies.running.reader_api import QuestionSerializer, StandingSerializer
from workspace.access import Action
from workspace.accounts import absolute_url
from workspace.api import Pages, paginated, validated
from workspace.bodies import BoundedList
from workspace.errors import UserError
from workspace.guards import GuardedApi
from workspace.models import Project, User

MAX_QUESTIONS = 30
MAX_SETS = 100
MAX_WASHOUT_DAYS = 730


class StudySerializer(serializers.ModelSerializer[Study]):
    state = serializers.ChoiceField(["draft", "open", "closed"], read_only=True)
    consent = serializers.CharField(max_length=20_000, required=False, allow_blank=True)
    questions = BoundedList(child=QuestionSerializer(), max_length=MAX_QUESTIONS, required=False)

    class Meta:
        model = Study
        read_only_fields = ["origin", "aid_name", "opened_at", "closed_at"]
        fields = [
            *("id", "title", "state", "consent", "scheme", "design", "washout_days", "aid", "set_count"),
            *("seed", "needs_roi", "questions", *read_only_fields),
        ]
        extra_kwargs = {
            "set_count": {"min_value": 1, "max_value": MAX_SETS},
            "washout_days": {"max_value": MAX_WASHOUT_DAYS},
            "seed": {"max_value": 10**9},
        }

    def validate_questions(self, questions: list[Any]) -> list[Any]:
        """A partial update would skip the defaults and the required fields of each."""
        return [validated(QuestionSerializer, question) for question in questions]


class StudyCaseSerializer(serializers.ModelSerializer[StudyCase]):
    """Until the opening, only `case` is settled."""

    class Meta:
        model = StudyCase
        fields = ["id", "case", "number", "set_number", "reference", "category", "slides", "rois"]


class CaseIdsSerializer(serializers.Serializer[Any]):
    cases = BoundedList(child=serializers.UUIDField(), max_length=designing.MAX_CASES)


class ChoosingSerializer(serializers.Serializer[Any]):
    cases = BoundedList(child=serializers.UUIDField(), max_length=designing.MAX_CASES, required=False)
    matching = CaseQuerySerializer(required=False, help_text="The case list's filters. `{}` is every case.")
    each = serializers.IntegerField(
        min_value=1, required=False, help_text="Draw this many of each category from them, by the seed."
    )


class AddedSerializer(serializers.Serializer[Any]):
    added = serializers.IntegerField()
    left_out = serializers.DictField(child=serializers.IntegerField(), help_text="How many, by the reason.")


class LinkSerializer(serializers.Serializer[Any]):
    url = serializers.URLField()


class ReaderSerializer(StandingSerializer):
    reader = serializers.CharField(source="participant")
    name = serializers.CharField(source="participant.user", allow_null=True)
    set = serializers.IntegerField(source="participant.set_number")
    years = serializers.FloatField(source="participant.years", allow_null=True)
    certified = serializers.BooleanField(source="participant.certified", allow_null=True)
    level = serializers.CharField(source="participant.level")


def require_owner(user: User, study: Study) -> None:
    if not designing.may_run(user, study):
        raise PermissionDenied("Only the study's owner or an admin can do that.")


class OwnedApi(GuardedApi):
    """Every expert can look at a study. Its owner and the admins run it."""

    model = Study
    actions = {"POST": Action.TEACH}

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if self.actions[request.method or ""] == Action.TEACH:
            require_owner(self.user, Study.objects.get(pk=kwargs["pk"]))


class StudiesApi(GuardedApi):
    model = Project
    actions = {"GET": Action.VIEW_FINDINGS, "POST": Action.TEACH}

    @extend_schema(responses=StudySerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """The project's reader studies, newest first."""
        return Response(StudySerializer(project.studies.all(), many=True).data)

    @extend_schema(request=StudySerializer, responses={201: StudySerializer})
    def post(self, request: Request, project: Project) -> Response:
        """Start a draft, which you own."""
        study = designing.create(project, self.user, **validated(StudySerializer, request.data))
        return Response(StudySerializer(study).data, status=201)


class StudyApi(OwnedApi):
    actions = {"GET": Action.VIEW_FINDINGS, "PATCH": Action.TEACH, "DELETE": Action.TEACH}

    @extend_schema(responses=StudySerializer)
    def get(self, request: Request, study: Study) -> Response:
        """A study's design and state."""
        return Response(StudySerializer(study).data)

    @extend_schema(request=StudySerializer, responses=StudySerializer)
    def patch(self, request: Request, study: Study) -> Response:
        """Change a draft. Once the study has opened, only its title can change."""
        changed = designing.change(study, validated(StudySerializer, request.data, partial=True))
        return Response(StudySerializer(changed).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, study: Study) -> Response:
        """Delete an imported or simulated study, or one in which nobody has begun to read."""
        designing.delete(study)
        return Response(status=204)


class StudyCasesApi(OwnedApi):
    actions = {"GET": Action.VIEW_FINDINGS, "POST": Action.TEACH}
    pagination_class = Pages

    @extend_schema(responses=StudyCaseSerializer(many=True))
    def get(self, request: Request, study: Study) -> Response:
        """The study's cases, with their sets and frozen references."""
        return paginated(self, study.cases.all(), StudyCaseSerializer)

    @extend_schema(request=ChoosingSerializer, responses=AddedSerializer)
    def post(self, request: Request, study: Study) -> Response:
        """Add `cases`, or those `matching` a search, to a draft. Those that cannot take part are left out."""
        data = validated(ChoosingSerializer, request.data)
        if "cases" not in data and "matching" not in data:
            raise UserError("Say which cases to add, with `cases` or `matching`.")
        found = designing.candidates(study, self.user, CaseQuery(**data.get("matching", {})))
        found = found.filter(pk__in=data["cases"]) if "cases" in data else found
        return Response(designing.add_cases(study, found, data.get("each")))


class RemoveCasesApi(OwnedApi):
    @extend_schema(request=CaseIdsSerializer, responses={204: None})
    def post(self, request: Request, study: Study) -> Response:
        """Take cases out of a draft."""
        designing.remove_cases(study, validated(CaseIdsSerializer, request.data)["cases"])
        return Response(status=204)


class PredictStudyApi(OwnedApi):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, study: Study) -> Response:
        """Run the study's model version on those of its slides that lack its prediction."""
        designing.predict(study, self.user)
        return Response(status=204)


class OpenStudyApi(OwnedApi):
    @extend_schema(request=None, responses=StudySerializer)
    def post(self, request: Request, study: Study) -> Response:
        """Freeze the design, the sets and the references, and let readers join."""
        return Response(StudySerializer(designing.open_study(study)).data)


class CloseStudyApi(OwnedApi):
    @extend_schema(request=None, responses=StudySerializer)
    def post(self, request: Request, study: Study) -> Response:
        """End the study for good. Unsubmitted readings do not count."""
        return Response(StudySerializer(designing.close(study)).data)


class StudyLinkApi(OwnedApi):
    actions = {"GET": Action.TEACH, "POST": Action.TEACH}

    @extend_schema(responses=LinkSerializer)
    def get(self, request: Request, study: Study) -> Response:
        """The link by which any number of readers join, while the study is open."""
        return Response({"url": absolute_url(request, enrolling.link_path(study))})

    @extend_schema(request=None, responses=LinkSerializer)
    def post(self, request: Request, study: Study) -> Response:
        """Replace the link. Readers who have joined stay."""
        enrolling.renew_link(study)
        return Response({"url": absolute_url(request, enrolling.link_path(study))})


class StudyReadersApi(GuardedApi):
    model = Study
    actions = {"GET": Action.VIEW_FINDINGS}

    @extend_schema(responses=ReaderSerializer(many=True))
    def get(self, request: Request, study: Study) -> Response:
        """Each reader's background and progress."""
        return Response(ReaderSerializer(standings(study.participants.all()), many=True).data)


class RemoveReaderApi(GuardedApi):
    model = Participant
    actions = {"POST": Action.TEACH}

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, participant: Participant) -> Response:
        """Withdraw a reader. Their readings are left out of the results."""
        require_owner(self.user, participant.study)
        enrolling.withdraw(participant)
        return Response(status=204)
