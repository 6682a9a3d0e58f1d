from collections.abc import Iterator

from devlint.rule_api import NoRepair, Problem, Severity, rule

from ..libraries.common.locked_settings import LateSetting


@rule("DEV403", "config-after-init", Severity.ERROR)
def config_after_init(late: LateSetting) -> Iterator[Problem]:
    """A device setting is made after its framework has locked its settings.

    TensorFlow 2 locks `tf.config` at its first tensor, model or strategy, which may be a constant at the top
    of an imported module. In TensorFlow 1, `list_local_devices` makes the devices with default options, so a
    later session's GPU options are ignored; `list_physical_devices` does not. JAX fixes its platform at its
    first computation, and `jax.distributed.initialize` must come before that.

    ## Bad

    ```python
    import tensorflow as tf

    SCALE = tf.constant(2.0)
    for card in tf.config.list_physical_devices("GPU"):
        tf.config.experimental.set_memory_growth(card, True)
    ```

    ## Good

    ```python
    import tensorflow as tf

    for card in tf.config.list_physical_devices("GPU"):
        tf.config.experimental.set_memory_growth(card, True)
    SCALE = tf.constant(2.0)
    ```

    ## Fix

    None: either statement may be the one to move.
    """
    where = late.locked_by.site.seen_from(late.site)
    yield Problem(
        late.site,
        f"{late.setting} {late.outcome}: {late.framework} locked its device settings at {where}",
        f"make the setting before {where} runs, or delay that line",
        late.locked_by.trace + late.trace,
        NoRepair("either statement may be the one to move"),
    )
