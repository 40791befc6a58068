from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpResponse
from django.shortcuts import redirect, render

from workspace import accounts
from workspace.guards import PageRequest, signed_in
from workspace.models import ApiToken


@signed_in
def account(request: PageRequest) -> HttpResponse:
    user, task = request.user, request.POST.get("task")
    form_class = PasswordChangeForm if user.has_usable_password() else SetPasswordForm
    form = form_class(user, request.POST if task == "password" else None)
    new_token = None
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, f"Saved. Sign in as “{user.username}” with this password.")
        return redirect("account")
    if task == "token":
        new_token = accounts.issue_token(user, request.POST.get("name", "").strip()[:100] or "Token")
    elif task == "revoke":
        user.tokens.filter(pk=ApiToken.named(request.POST.get("token")).pk).delete()
        return redirect("account")
    return render(request, "workspace/account.html", {"form": form, "new_token": new_token})
