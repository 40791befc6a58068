from tests.roles import STAFF

ROUTES = {
    "teaching": ("project", {"GET": STAFF}),
    "withdraw-exercise": ("exercise", {"POST": STAFF}),
    "api-offer-case": ("case", {"POST": STAFF}),
}
