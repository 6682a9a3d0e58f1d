from collections.abc import Iterator

from devlint.rule_api import (
    MASK,
    Help,
    MaskInContainer,
    NoRepair,
    Problem,
    Repair,
    Severity,
    intents,
    rule,
    visible_cards,
)


@rule("DEV110", "container-mask", Severity.WARNING)
def container_mask(event: MaskInContainer) -> Iterator[Problem]:
    """A mask names the host's card number inside a container that has renumbered its cards.

    A container that is given some of the host's cards numbers them from 0. With only the host's card 1, the
    mask `1` hides the one card there is, and the program fails or falls back on the CPU. With cards 1 and 2,
    the mask `1,2` shows only one of them. So one variable cannot both choose the cards and be the mask.

    The cards are read from `docker run --gpus`, compose's `device_ids` and `count`, `NVIDIA_VISIBLE_DEVICES`
    under NVIDIA's runtime, and a Pod's limit on `nvidia.com/gpu`. A container that has all cards, or is
    privileged, is left alone. Docker Desktop may show a container every card, so this is a warning.

    ## Bad

    ```bash
    docker run --gpus device=1 -e CUDA_VISIBLE_DEVICES=1 trainer python train.py
    ```

    ## Good

    ```bash
    docker run --gpus device=1 -e CUDA_VISIBLE_DEVICES=0 trainer python train.py
    ```

    ## Fix

    Unsafe: a mask that lists just the cards that the container is given gets their numbers inside it.
    """
    help_ = Help("count the container's cards from 0", "; or drop the mask")
    fix: Repair | NoRepair = NoRepair("it is not plain which of the container's cards are meant")
    if not event.cards:
        message = f"{MASK} repeats the value that chooses this container's cards, which it numbers from 0"
        yield Problem(event.site, message, help_, event.trace, fix)
        return
    named, count = visible_cards(event.mask), len(event.cards)
    if not named or not all(map(str.isdigit, named)):
        return
    hides_all, is_from_host = int(named[0]) >= count, set(named) <= set(event.cards)
    if not hides_all and not (is_from_host and max(map(int, named)) >= count):
        return
    inside = "its only card is number 0" if count == 1 else f"its cards are numbered 0 to {count - 1}"
    effect = "every card" if hides_all else "a card that it names"
    message = f"{MASK}={','.join(named)} hides {effect} in this container, where {inside}"
    if event.value_site and len(named) == count and is_from_host:
        meant = ",".join(map(str, range(count)))
        fix = Repair(help_.action, (intents.ReplaceString(event.value_site.span, meant),), safe=False)
    yield Problem(event.site, message, help_, event.trace, fix, kind=f"{named} among {count}")
