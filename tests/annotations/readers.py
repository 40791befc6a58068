"""Experts who work on a case through the API."""

from uuid import uuid4

import shapely
from django.test import Client
from django.urls import reverse

from workspace import accounts


class Expert:
    def __init__(self, slide, name, role="expert"):
        self.slide, self.user, self.client = slide, accounts.find_or_create_user(name), Client()
        accounts.set_role(slide.project, self.user, role)
        self.client.force_login(self.user)

    def call(self, method, route, target, body=None, status=(200, 204)):
        url = reverse(route, args=[target.pk])
        response = getattr(self.client, method)(url, body, content_type="application/json")
        assert response.status_code in (status if isinstance(status, tuple) else (status,)), response.text
        return response.json() if response.content else None

    @property
    def assignment(self):
        return self.user.assignments.get(review__case=self.slide.case_id)

    def assign(self, *experts, independent=True, **expected):
        body = {
            "cases": [self.slide.case_id],
            "experts": [e.user.pk for e in experts],
            "independent": independent,
        }
        return self.call("post", "api-assignments", self.slide.project, body, **expected)

    def change(self, uid, state, **expected):
        latest = self.slide.shapes.filter(uid=uid, latest=True).first()
        change = {"shape": uid, "base": latest and latest.operation_id, "state": state}
        return self.call(
            "post", "api-operations", self.slide, {"id": uuid4(), "changes": [change]}, **expected
        )

    def draw(self, code, *place, **more):
        """A box or a point with the label of that code, or with "ROI" a region of interest."""
        geometry = shapely.box(*place) if len(place) == 4 else shapely.Point(place)
        state = {"kind": "roi"} if code == "ROI" else {"label": self.slide.project.labels.get(code=code).pk}
        uid = uuid4()
        self.change(uid, {"geometry": shapely.geometry.mapping(geometry), **state, **more})
        return uid

    def diagnose(self, name=None, status=200, **fields):
        if name:
            fields["diagnosis"] = self.slide.project.diagnoses.get(name=name).pk
        return self.call("post", "api-opinions", self.slide.case, fields, status)

    def submit(self, **expected):
        return self.call("post", "api-submit", self.assignment, **expected)

    def readings(self, **expected):
        return self.call("get", "api-readings", self.slide.case, **expected)

    def settle(self, status=204, **decision):
        body = {"basis": self.readings()["basis"], "diagnosis": None, **decision}
        return self.call("post", "api-consensus", self.slide.case, body, status)
