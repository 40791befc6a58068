"""What higher apps put in the workbench's top bar. They register it in `AppConfig.ready()`."""

from collections.abc import Callable

from slides.models import Slide

# Each gives a rendered template.
workbench_additions: list[Callable[[Slide], str]] = []
