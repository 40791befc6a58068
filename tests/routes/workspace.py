from tests.roles import ADMIN, MEMBERS, STAFF
from workspace import accounts
from workspace.models import Role

ROUTES = {
    "project": ("project", {"GET": MEMBERS}),
    "people": ("project", {"GET": ADMIN}),
    "jobs": ("project", {"GET": STAFF}),
    "membership": ("membership", {"POST": ADMIN}),
    "withdraw-invitation": ("invitation", {"POST": ADMIN}),
    "api-invitations": ("project", {"POST": STAFF}),
    "api-jobs": ("project", {"GET": STAFF}),
    "api-job": ("job", {"GET": STAFF}),
    "api-cancel-job": ("job", {"POST": STAFF}),
}


def add_objects(objects):
    project, cast = objects.project, objects.cast
    accounts.invitation_path(project, Role.READER, cast.admin)
    objects.membership = cast.reader.memberships.get()
    objects.invitation = project.invitations.get(role=Role.READER)
    objects.job = project.jobs.create(kind="none", title="A job", user=cast.expert, queue="quick")
