from tests.roles import STAFF

ROUTES = {"api-evidence": ("slide", {"GET": STAFF})}
