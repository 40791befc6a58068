from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from inference.evidence.cards import cards_for
from slides.models import Slide
from workspace.access import Action, require
from workspace.downloads import NEVER_STORED
from workspace.guards import GuardedApi


class EvidenceApi(GuardedApi):
    model = Slide
    actions = {"GET": Action.VIEW_PREDICTION}

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slide: Slide) -> Response:
        """For each current model that gives a call: its probabilities, doubts, regions and similar cases."""
        # A trainee may be granted a slide's overlays, but this tells of other cases too.
        require(self.user, Action.VIEW_FINDINGS, slide)
        return Response({"models": cards_for(slide, self.user)}, headers=NEVER_STORED)
