from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.blinding import is_blinded
from annotations.models import Comment
from slides.models import Slide
from workspace import events
from workspace.access import Action
from workspace.api import validated
from workspace.errors import UserError
from workspace.guards import GuardedApi

MAX_LENGTH = 10_000


class CommentSerializer(serializers.Serializer[Comment]):
    id = serializers.UUIDField(help_text="Made by you. Sending the same comment again changes nothing.")
    shape = serializers.UUIDField()
    text = serializers.CharField(max_length=MAX_LENGTH, allow_blank=True, default="")
    resolves = serializers.BooleanField(default=False)
    author = serializers.CharField(source="user.username", read_only=True)
    created_at = serializers.DateTimeField(read_only=True)

    def validate(self, comment: dict[str, Any]) -> dict[str, Any]:
        if not (comment["text"] or comment["resolves"]):
            raise serializers.ValidationError("The comment is empty.")
        return comment


def _announce(comment: Comment) -> None:
    # With no content: each client fetches what it may see.
    events.publish(events.group_of(Slide, comment.slide_id), {"type": "comments"})


class CommentsApi(GuardedApi):
    model = Slide
    actions = {"GET": Action.VIEW_FINDINGS, "POST": Action.ANNOTATE}

    @extend_schema(responses=CommentSerializer(many=True))
    def get(self, request: Request, slide: Slide) -> Response:
        """The comments on the slide's shapes, oldest first."""
        comments = slide.comments.select_related("user")
        if is_blinded(self.user, slide.case_id):
            comments = comments.filter(user=self.user)
        return Response([CommentSerializer(comment).data for comment in comments])

    @extend_schema(request=CommentSerializer, responses=CommentSerializer)
    @transaction.atomic
    def post(self, request: Request, slide: Slide) -> Response:
        """Comment on a shape, or resolve its thread."""
        fields = validated(CommentSerializer, request.data)
        owners = {"project_id": slide.project_id, "slide": slide, "user": self.user}
        comment, _ = Comment.objects.get_or_create(id=fields.pop("id"), defaults=fields | owners)
        if (comment.slide_id, comment.user_id) != (slide.pk, self.user.pk):
            raise UserError("That comment id has been used before.")
        _announce(comment)
        return Response(CommentSerializer(comment).data)


class CommentApi(GuardedApi):
    model = Comment
    actions = {"DELETE": Action.OWN}

    @extend_schema(responses={204: None})
    @transaction.atomic
    def delete(self, request: Request, comment: Comment) -> Response:
        """Remove one of your own comments."""
        comment.delete()
        _announce(comment)
        return Response(status=204)
