"""Celery, on a folder in the home so that no outside service is needed."""

from functools import cache

from celery import Celery
from django.conf import settings

WAKE = "skinapp.wake"


@cache
def celery_app() -> Celery:
    messages = settings.HOME / "broker" / "messages"
    messages.mkdir(parents=True, exist_ok=True)
    app = Celery("skinapp", broker="filesystem://localhost")
    app.conf.update(
        broker_transport="workspace.jobs.transport:Transport",
        broker_transport_options={
            "data_folder_in": str(messages),
            "data_folder_out": str(messages),
            "control_folder": str(messages.with_name("control")),
            "polling_interval": 0.02,
        },
        broker_connection_retry_on_startup=True,
        task_ignore_result=True,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    return app


def wake(queue: str) -> None:
    celery_app().send_task(WAKE, [queue], queue=queue)
