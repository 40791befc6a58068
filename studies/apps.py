from django.apps import AppConfig


class StudiesConfig(AppConfig):
    name = "studies"

    def ready(self) -> None:
        from annotations.additions import workbench_additions
        from studies.importing import job  # noqa: F401 (it registers itself)
        from studies.ordinary import workbench_addition
        from studies.running.rules import register_study_rules

        register_study_rules()
        workbench_additions.append(workbench_addition)
