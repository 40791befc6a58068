"""The groups of roles that the tables in `routes` name."""

from workspace.models import Role

ADMIN = {"admin"}
STAFF = {"admin", "expert"}
LEARNERS = {"admin", "expert", "trainee"}
MEMBERS = set(Role.values)
TRAINEE = {"trainee"}
EXPERT = {"expert"}
READER = {"reader"}
