"""Courses, trainees and answers for the tests of teaching."""

from django.urls import reverse

from tutoring import attempts
from tutoring.teaching import building, joining
from workspace import accounts


def course_of(cases, **settings):
    usual = {"title": "Atypia", "is_open": True}
    return building.create_course(cases[0].project, None, [case.pk for case in cases], **usual | settings)


def trainee_in(course, name):
    return joining.join(course, accounts.find_or_create_user(name)).user


def answer(exercise, user, diagnosis):
    attempt = attempts.start(exercise, user)
    attempts.answer(attempt, exercise.project.diagnoses.get(name=diagnosis).pk, None)
    return attempt


def call(client, method, route, target, body=None):
    return getattr(client, method)(reverse(route, args=[target.pk]), body or {}, "application/json")
