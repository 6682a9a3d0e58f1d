import re
from collections.abc import Iterator

from devlint.rule_api import Help, NoRepair, Problem, Repair, Severity, intents, rule

from ..libraries.lightgbm.lightgbm_boosters import TrainingBesideBooster


@rule("DEV501", "booster-holds-device", Severity.WARNING)
def booster_holds_device(training: TrainingBesideBooster) -> Iterator[Problem]:
    """A LightGBM GPU training starts while a kept GPU booster is still alive.

    A booster from `keep_training_booster=True`, or from `Booster(params, train_set)`, holds its OpenCL
    context for as long as anything refers to it, also as the next training's `init_model`. Two contexts are
    legal on most machines, but a card in an exclusive compute mode refuses the second with "Invalid Device".
    `free_dataset()` does not release it.

    ## Bad

    ```python
    import lightgbm

    params = {"device": "gpu"}
    data = lightgbm.Dataset("train.bin")
    first = lightgbm.train(params, data, keep_training_booster=True)
    second = lightgbm.train(params, data, init_model=first)
    ```

    ## Good

    ```python
    import lightgbm

    params = {"device": "gpu"}
    data = lightgbm.Dataset("train.bin")
    first = lightgbm.train(params, data)
    second = lightgbm.train(params, data, init_model=first)
    ```

    ## Fix

    Unsafe: the first booster is reloaded from its own text just before the second training. That keeps its
    predictions, also with early stopping, but it can no longer be trained in place.
    """
    kept = training.kept
    assigned = re.match(r"([\w.]+)\s*=[^=]", kept.site.piece.text(kept.site.statement))
    name = assigned[1] if assigned else "booster"
    release = f"{name}.model_from_string({name}.model_to_string(num_iteration=-1))"
    advice = f"release it first with {release}"
    fix: Repair | NoRepair = NoRepair("the kept booster has no name here that is sure to be set")
    if assigned and kept.site is not training.site and kept.trace[:-1] == training.trace:
        fix = Repair(advice, (intents.InsertBefore(training.site.span, release),), safe=False)
    yield Problem(
        training.site,
        f"the booster kept at {kept.site.seen_from(training.site)} still holds the GPU "
        "when this training starts, which fails on a card in an exclusive mode",
        Help(advice),
        kept.trace + training.trace,
        fix,
        kind="kept booster",
    )
