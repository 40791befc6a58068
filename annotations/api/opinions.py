from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.models import Opinion
from annotations.opinions import FINDING, opinions_seen_by, save_opinion
from slides.models import Case
from workspace.access import Action
from workspace.api import validated
from workspace.guards import GuardedApi

MAX_COMMENT = 10_000


class OpinionSerializer(serializers.ModelSerializer[Opinion]):
    expert = serializers.CharField(source="user.username", read_only=True)

    class Meta:
        model = Opinion
        fields = ["expert", *FINDING, "changed_at"]
        extra_kwargs = {"comment": {"max_length": MAX_COMMENT}, "diagnosis": {"required": False}}


class OpinionsApi(GuardedApi):
    model = Case
    actions = {"GET": Action.VIEW_FINDINGS, "POST": Action.ANNOTATE}

    @extend_schema(responses=OpinionSerializer(many=True))
    def get(self, request: Request, case: Case) -> Response:
        """Each expert's own diagnosis. During your independent reading, only yours."""
        return Response(OpinionSerializer(opinions_seen_by(self.user, case), many=True).data)

    @extend_schema(request=OpinionSerializer, responses=OpinionSerializer)
    def post(self, request: Request, case: Case) -> Response:
        """Change the named fields of your own opinion. The class follows the diagnosis unless you give it."""
        changes = validated(OpinionSerializer, request.data, partial=True)
        return Response(OpinionSerializer(save_opinion(self.user, case, changes)).data)
