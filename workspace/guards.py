"""Every view fetches its object through one of these guards, which ask the access rule.

A URL names its object as `<uuid:pk>`. The view receives the object itself, and a method
without a stated action is not served.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import RequestDataTooBig
from django.db.models import Model
from django.http import HttpRequest, HttpResponseBase, HttpResponseNotAllowed
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView, exception_handler

from workspace import access
from workspace.access import Action
from workspace.errors import explain, is_disk_full
from workspace.models import Project, Role, User

View = Callable[..., HttpResponseBase]


class PageRequest(HttpRequest):
    """A request that has passed a guard."""

    user: User
    role: Role
    project_id: UUID


def page(model: type[Model], **actions: Action) -> Callable[[View], View]:
    """Guard a page, as in `@page(Slide, GET=Action.VIEW_FINDINGS, POST=Action.CURATE)`."""

    def guard(view: View) -> View:
        @signed_in
        @wraps(view)
        def guarded(request: PageRequest, pk: UUID, **kwargs: Any) -> HttpResponseBase:
            if request.method not in actions:
                return HttpResponseNotAllowed(actions)
            target: Any = get_object_or_404(model, pk=pk)
            request.role = access.require(request.user, actions[request.method], target)
            request.project_id = target.project_id
            return view(request, target, **kwargs)

        # As on a `GuardedApi`, so that a test can try every route with every row.
        vars(guarded).update(model=model, actions=actions)
        return guarded

    return guard


def signed_in(view: View) -> View:
    """Guard a page that belongs to no project. A `UserError` becomes a message on the page."""

    @login_required
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            return view(request, **kwargs)
        except Exception as error:
            message = explain(error)
            if message is None:
                raise
            back = request.headers.get("Referer", "")
            if request.method == "POST" and url_has_allowed_host_and_scheme(back, {request.get_host()}):
                messages.error(request, message)
                return redirect(back)
            return render(request, "problem.html", {"problem": message}, status=400)

    return guarded


def project_context(request: HttpRequest) -> dict[str, Any]:
    """Give the navigation its project, and `can.train` and the like to hide what would be refused."""
    role = getattr(request, "role", None)
    if role is None:
        return {}
    return {
        "project": Project.objects.get(pk=request.project_id),  # type: ignore[attr-defined]
        "can": dict.fromkeys(access.ROLE_ACTIONS[role], True),
    }


class SignedInApi(APIView):
    """An endpoint that belongs to no project."""

    @property
    def user(self) -> User:
        assert isinstance(self.request.user, User)
        return self.request.user


class GuardedApi(SignedInApi):
    """An endpoint whose handlers are `get(self, request, target)`."""

    model: type[Model]
    actions: dict[str, Action]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        method = request.method or ""
        if method not in self.actions:
            raise MethodNotAllowed(method)
        target = get_object_or_404(self.model, pk=kwargs["pk"])
        self.role = access.require(self.user, self.actions[method], target)
        handler = getattr(self, method.lower())
        setattr(self, method.lower(), lambda request, pk, **rest: handler(request, target, **rest))


def api_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RequestDataTooBig):
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20
        return Response({"detail": f"The request is larger than {limit} MB."}, status=400)
    if isinstance(error, RecursionError):
        return Response({"detail": "The request is nested too deeply."}, status=400)
    if message := explain(error):
        return Response({"detail": message}, status=507 if is_disk_full(error) else 400)
    return exception_handler(error, context)
