from collections.abc import Iterator

from devlint.rule_api import CollectiveMissed, Problem, Severity, Step, rule


@rule("DEV802", "collective-on-some-ranks", Severity.ERROR)
def collective_on_some_ranks(missed: CollectiveMissed) -> Iterator[Problem]:
    """Some ranks enter a collective that others never do.

    Those that enter wait until the group times out, which takes 10 minutes under NCCL and 30 otherwise, or
    fail when the others exit. Accelerate's `wait_for_everyone` and `gather` are collectives, and so are
    `new_group`, building a `DistributedDataParallel`, and calling one that has buffers.

    It is a fault in any function, whether or not a script is seen to call that. Whole sequences are
    compared, so a partner in the other branch or under a later test counts. Not reported
    for a sub-group, where code that devlint cannot see may hold the partner, or in a callee that may skip it:
    by a cache, a test of a class, or a flag that is neither an option nor about the job. If a rank misses
    collectives because it surely raises an exception, there is one finding, at the `raise`. A `break`
    that only some ranks can take is reported likewise, if its loop holds a collective.

    ## Bad

    ```python
    import torch.distributed as dist

    dist.init_process_group("gloo")
    if dist.get_rank() == 0:
        print("preparing the data")
        dist.barrier()
    ```

    ## Good

    ```python
    import torch.distributed as dist

    dist.init_process_group("gloo")
    if dist.get_rank() == 0:
        print("preparing the data")
    dist.barrier()
    ```

    ## Fix

    None: either every rank should make the call, or none.
    """
    waiting = f"rank {missed.entering} waits here for rank {missed.missing}"
    trace = (*filter(None, [missed.joined]), *missed.trace)
    if missed.waits_at and missed.leaves_loop:
        message = (
            f"only rank {missed.missing} can leave the loop here, so rank {missed.entering} waits in vain"
        )
        help_ = "broadcast the decision, and leave the loop on every rank"
        trace += (Step(missed.waits_at, f"rank {missed.entering} enters this collective"),)
    elif missed.waits_at:
        message = f"rank {missed.missing} raises here, so rank {missed.entering} waits for it in vain"
        help_ = "remove the cause of the exception, or raise it on every rank"
        trace += (Step(missed.waits_at, f"rank {missed.entering} enters this collective"),)
    elif missed.is_forward:
        message = f"{waiting}: the wrapped model sends its buffers to every rank when it is called"
        help_ = "call the model's `.module` on one rank, or call the model on all of them"
    else:
        message = f"{waiting}, which never enters a matching {missed.name}"
        help_ = "make the call on every rank, outside the test of the rank"
    yield Problem(missed.site, message, help_, trace, kind=missed.name)
