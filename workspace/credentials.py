"""Who is asking: an API token or a session cookie, also outside Django's middleware."""

import hashlib
from importlib import import_module

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, parse_cookie
from drf_spectacular.authentication import TokenScheme
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed

from workspace.models import User


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def user_from_token(token: str) -> User | None:
    return User.objects.filter(tokens__digest=digest(token), is_active=True).first()


def user_from_headers(authorization: str, cookie: str) -> User | None:
    scheme, _, token = authorization.partition(" ")
    if scheme.lower() == "token":
        return user_from_token(token.strip())
    request = HttpRequest()
    session_key = parse_cookie(cookie).get(settings.SESSION_COOKIE_NAME)
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
    user = auth.get_user(request)
    return user if isinstance(user, User) else None


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        user = user_from_token(key)
        if user is None:
            raise AuthenticationFailed("This token is unknown or has been revoked.")
        return user, None


class TokenSchema(TokenScheme):  # type: ignore[no-untyped-call]
    target_class = "workspace.credentials.TokenAuthentication"
