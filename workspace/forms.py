from django import forms
from django.contrib.auth.forms import AuthenticationForm, UserCreationForm

from workspace.accounts import OPERATOR_NAME
from workspace.models import Role, User


class SignInForm(AuthenticationForm):
    def clean_username(self) -> str:
        typed: str = self.cleaned_data["username"]
        user = User.objects.filter(username__iexact=typed).first()
        return user.username if user else typed


class JoinForm(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username"]
        labels = {"username": "Your name"}

    def clean_username(self) -> str:
        name: str = self.cleaned_data["username"]
        if name.lower() == OPERATOR_NAME or User.objects.filter(username__iexact=name).exists():
            raise forms.ValidationError("That name is taken. If it is yours, sign in below.")
        return name


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=Role)
