"""Who may use each route.

Each module's `ROUTES` gives, for a route's name, the object that its URL names and the roles for each method.
Its `add_objects` makes those objects, beside `project`, `cast`, `case` and `slide`.
"""

import pkgutil
from importlib import import_module

TABLES = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
ROUTES = {name: row for table in TABLES for name, row in table.ROUTES.items()}
