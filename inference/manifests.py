"""What an exported model says of itself. The same fields filter an export and check an import.

None can hold a slide's name or id, so the training set, the notes and the worst examples stay behind.
"""

from typing import Any

from rest_framework import serializers

from inference.choosing import MAX_SEED, MAX_STEPS
from inference.curves import MAX_POINTS
from workspace.bodies import BoundedList

MAX_CLASSES = 255
MAX_CURVES = 50


def _number() -> serializers.FloatField:
    return serializers.FloatField(min_value=-1e30, max_value=1e30)


def _count() -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=10**9)


class _Class(serializers.Serializer[Any]):
    id = serializers.CharField(max_length=100)
    name = serializers.CharField(max_length=100)
    colour = serializers.RegexField(r"\A#[0-9a-fA-F]{6}\Z")
    background = serializers.BooleanField()
    code = serializers.CharField(max_length=20, allow_blank=True, required=False)
    parent = serializers.CharField(max_length=100, allow_blank=True, required=False)  # type: ignore[assignment]


class _ChoiceValue(serializers.JSONField):
    def to_internal_value(self, data: Any) -> Any:
        text = serializers.CharField(max_length=200, allow_blank=True)
        return (BoundedList(child=text, max_length=100) if isinstance(data, list) else text).run_validation(
            data
        )


class _Settings(serializers.Serializer[Any]):
    length = serializers.CharField(max_length=20, allow_blank=True)
    steps = serializers.IntegerField(min_value=1, max_value=MAX_STEPS)
    seed = serializers.IntegerField(min_value=0, max_value=MAX_SEED)
    encoder = serializers.CharField(max_length=300, allow_blank=True)
    stain = serializers.CharField(max_length=50)
    choices = serializers.DictField(child=_ChoiceValue(), required=False)


class _Score(serializers.Serializer[Any]):
    mean = _number()
    classes = serializers.DictField(child=_number())
    patients = _count()
    synthetic = serializers.BooleanField()
    basis = serializers.CharField(max_length=30_000)


class _Scores(serializers.Serializer[Any]):
    validation = _Score(required=False)
    test = _Score(required=False)


class _SplitSize(serializers.Serializer[Any]):
    slides = _count()
    patients = _count()


class _Splits(serializers.Serializer[Any]):
    train = _SplitSize(required=False)
    validation = _SplitSize(required=False)
    test = _SplitSize(required=False)


class Manifest(serializers.Serializer[Any]):
    kind = serializers.CharField(max_length=30)
    # The version's own id and those that it builds on, which mean something if it ever comes home.
    upstream = BoundedList(child=serializers.UUIDField(), max_length=1000)
    settings = _Settings()
    classes = BoundedList(child=_Class(), min_length=1, max_length=MAX_CLASSES)
    splits = _Splits()
    scores = _Scores()
    curves = serializers.DictField(
        child=BoundedList(
            child=BoundedList(child=_number(), min_length=2, max_length=2), max_length=MAX_POINTS
        )
    )
    synthetic = serializers.BooleanField()
    training_seconds = serializers.FloatField(min_value=0, max_value=1e9)

    def validate_curves(self, curves: dict[str, Any]) -> dict[str, Any]:
        if len(curves) > MAX_CURVES:
            raise serializers.ValidationError("Too many.")
        return curves

    def validate_classes(self, classes: list[dict[str, Any]]) -> list[dict[str, Any]]:
        parents = {each["id"]: each.get("parent", "") for each in classes}
        if len(parents) < len(classes):
            raise serializers.ValidationError("A class is listed twice.")
        for ancestor in parents:
            for _ in classes:
                ancestor = parents.get(ancestor, "")
            if ancestor in parents:
                raise serializers.ValidationError("A class lies within itself.")
        return classes
