from tests.roles import TRAINEE

ROUTES = {
    "api-track-events": ("track", {"POST": TRAINEE}),
}
