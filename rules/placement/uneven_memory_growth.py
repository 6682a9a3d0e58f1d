from collections.abc import Iterator

from devlint.rule_api import Help, NoRepair, Problem, Repair, Severity, intents, rule

from ..libraries.common.locked_settings import GrowthOnOneCard

_LOOP = "set it on every card, in a loop over the list of GPUs"


@rule("DEV404", "uneven-memory-growth", Severity.ERROR)
def uneven_memory_growth(growth: GrowthOnOneCard) -> Iterator[Problem]:
    """Memory growth is set on one GPU while several are known to be visible.

    TensorFlow raises "Memory growth cannot differ between GPU devices" when its runtime starts. The rule
    needs the program's own mask to know that there are several cards.

    ## Bad

    ```python
    import os

    os.environ["CUDA_VISIBLE_DEVICES"] = "0,1"

    import tensorflow as tf

    cards = tf.config.list_physical_devices("GPU")
    tf.config.experimental.set_memory_growth(cards[0], True)
    ```

    ## Good

    ```python
    import os

    os.environ["CUDA_VISIBLE_DEVICES"] = "0,1"

    import tensorflow as tf

    cards = tf.config.list_physical_devices("GPU")
    for card in cards:
        tf.config.experimental.set_memory_growth(card, True)
    ```

    ## Fix

    Unsafe: the call becomes a loop over all the cards. Hiding the others may be what was meant.
    """
    fix: Repair | NoRepair = NoRepair("the card is not picked from its list here")
    if growth.item and growth.item.text.endswith("]"):
        fix = Repair(_LOOP, (intents.LoopOver(growth.item.span, "gpu"),), safe=False)
    message = (
        f"memory growth is set on only some of the {growth.visible} visible GPUs, which TensorFlow rejects"
    )
    yield Problem(growth.site, message, Help(_LOOP), growth.trace, fix, kind="some cards")
