from importlib import import_module

from django.apps import AppConfig
from django.db.models.signals import post_delete


class InferenceConfig(AppConfig):
    name = "inference"

    def ready(self) -> None:
        from inference import aiding, batches, overlays, resuming, retraining, storage, versions
        from inference.assist.accepting import register_source
        from inference.experiments.running import revive_experiments
        from inference.live.accepting import open_live
        from inference.live.storing import remove_features
        from inference.models import BatchSlide, ModelVersion, Prediction
        from slides.aids import register_aids
        from slides.models import Slide
        from slides.removing import register_derived, register_objection
        from slides.tiles.layers import register_layer
        from workspace.access import Action
        from workspace.jobs.recovery import chores

        import_module("inference.training")  # Registers the jobs.
        import_module("inference.assist.services")
        register_layer(overlays.PREFIX, Action.VIEW_PREDICTION, overlays.open_layer)
        register_source("live", open_live)
        post_delete.connect(remove_features, Slide)
        register_aids(aiding.ModelAids())
        register_derived(Prediction)
        register_derived(BatchSlide)
        chores.extend([batches.revive_batches, resuming.clear_abandoned, retraining.retrain_where_due])
        chores.append(revive_experiments)
        register_objection(versions.use_in_training)
        for model in (ModelVersion, Prediction):
            post_delete.connect(storage.remove_folder, model)
