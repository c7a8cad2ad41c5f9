"""Before each batch, a worker takes up the calibration, policy and adapter that are in force."""

from sourcedesk.db.calibrations.activation import in_force
from sourcedesk.db.calibrations.adapters import options_in_force
from sourcedesk.worker.hooks import Hooks, WorkerContext


def follow_activations(context: WorkerContext) -> None:
    from sourcedesk.core.verify.verifier import Verifier

    force = in_force(context.database, context.settings)
    calibration = force.calibration if force.activated else None
    options = options_in_force(context.database, context.settings, force, context.settings.home)
    loaded = context.verifier.options
    if (options.adapter, options.calibration) != (loaded.adapter, loaded.calibration):
        # An adapter is merged into the model's weights, so another one needs the model loaded afresh.
        verifier = Verifier(options, calibration=calibration)
        verifier.load()
        context.verifier = verifier
    context.verifier.use(calibration, force.policy)


HOOKS = Hooks(before_batch=follow_activations)
