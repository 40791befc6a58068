from importlib import import_module

from django.apps import AppConfig


class SkinappConfig(AppConfig):
    name = "skinapp"

    def ready(self) -> None:
        import_module("skinapp.demo")
