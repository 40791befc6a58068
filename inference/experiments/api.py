from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from inference.experiments import reporting, running
from inference.models import Experiment, Length
from inference.planning import WOULD_TELL
from inference.versions import SCORES_WOULD_TELL
from slides.blinding import require_sight
from workspace.access import Action
from workspace.api import validated
from workspace.guards import GuardedApi
from workspace.models import Project

MAX_SETS = 64


def _sets(**options: Any) -> serializers.ListField:
    one = serializers.ListField(child=serializers.CharField(), max_length=MAX_SETS)
    return serializers.ListField(child=one, max_length=MAX_SETS, **options)


class NewExperimentSerializer(serializers.Serializer[Any]):
    masks = _sets(default=list, help_text="Sets of masks. The slide alone always takes part.")
    scales = _sets(help_text="Sets of magnifications.")
    seeds = serializers.IntegerField(default=5)
    baseline = serializers.BooleanField(default=True, help_text="Whether to add attention MIL.")
    length = serializers.ChoiceField(Length.choices, default=None, allow_null=True)


class ExperimentSerializer(serializers.ModelSerializer[Experiment]):
    progress = serializers.SerializerMethodField()

    class Meta:
        model = Experiment
        fields = ["id", "created_at", "settings", "splits", "synthetic", "progress"]
        read_only_fields = fields

    def get_progress(self, experiment: Experiment) -> dict[str, Any]:
        return reporting.progress_of(experiment, reporting.runs_of(experiment))


class ExperimentsApi(GuardedApi):
    model = Project
    actions = {"GET": Action.VIEW_FINDINGS, "POST": Action.TRAIN}

    @extend_schema(responses=ExperimentSerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """The project's experiments, newest first."""
        return Response(ExperimentSerializer(project.experiments.defer("slides"), many=True).data)

    @extend_schema(request=NewExperimentSerializer, responses={202: ExperimentSerializer})
    def post(self, request: Request, project: Project) -> Response:
        """Train the diagnosis model with each set of masks at each set of magnifications, from each seed."""
        require_sight(self.user, WOULD_TELL, project=project)
        asked = validated(NewExperimentSerializer, request.data)
        started = running.start_experiment(project, self.user, **asked)
        return Response(ExperimentSerializer(started).data, status=202)


class ExperimentApi(GuardedApi):
    model = Experiment
    actions = {"GET": Action.VIEW_FINDINGS, "POST": Action.TRAIN, "DELETE": Action.TRAIN}

    @extend_schema(responses=dict)
    def get(self, request: Request, experiment: Experiment) -> Response:
        """The experiment as it is listed, with the tables of the finished runs as `results`."""
        require_sight(self.user, SCORES_WOULD_TELL, project=experiment.project_id)
        results = reporting.results_of(reporting.runs_of(experiment))
        return Response({**ExperimentSerializer(experiment).data, "results": results})

    @extend_schema(request=None, responses={202: ExperimentSerializer})
    def post(self, request: Request, experiment: Experiment) -> Response:
        """Do the runs that were cancelled or failed."""
        running.resume_experiment(experiment)
        experiment.refresh_from_db()
        return Response(ExperimentSerializer(experiment).data, status=202)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, experiment: Experiment) -> Response:
        """Stop. The scores of finished runs stay."""
        running.stop_experiment(experiment)
        return Response(status=204)
