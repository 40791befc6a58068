from slides.models import Slide
from workspace.access import Action
from workspace.sockets import GuardedSocket


class SlideSocket(GuardedSocket):
    """The edits of one slide."""

    model = Slide
    action = Action.VIEW_FINDINGS
