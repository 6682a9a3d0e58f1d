from collections.abc import Iterator

from devlint.rule_api import NoRepair, Problem, Severity, Step, rule

from ..libraries.tensorflow.tensorflow_sessions import SaverOnGpu


@rule("DEV405", "saver-on-gpu", Severity.ERROR)
def saver_on_gpu(saver: SaverOnGpu) -> Iterator[Problem]:
    """A TensorFlow 1 `Saver` is built under a GPU `tf.device`, and run without soft placement.

    The block pins the saver's operations to the GPU, and they exist only for the CPU. The session fails with
    "Cannot assign a device for operation". A saver that is built outside the block can save GPU variables.

    ## Bad

    ```python
    import tensorflow as tf

    with tf.device("/gpu:0"):
        weights = tf.get_variable("weights", [8])
        saver = tf.train.Saver()
    with tf.Session() as session:
        saver.restore(session, "model.ckpt")
    ```

    ## Good

    ```python
    import tensorflow as tf

    with tf.device("/gpu:0"):
        weights = tf.get_variable("weights", [8])
    saver = tf.train.Saver()
    with tf.Session() as session:
        saver.restore(session, "model.ckpt")
    ```

    ## Fix

    None: moving the saver can change which variables it covers.
    """
    block = saver.block.seen_from(saver.site)
    yield Problem(
        saver.site,
        f"this Saver is pinned to the GPU by {block}, but it can run only on the CPU",
        "build it outside the tf.device block, "
        "or open the session with ConfigProto(allow_soft_placement=True)",
        (Step(saver.block, "pins what follows to the GPU"), *saver.trace, *saver.session),
        NoRepair("moving the saver can change which variables it covers"),
    )
