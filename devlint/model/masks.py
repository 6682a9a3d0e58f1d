"""How a value of `CUDA_VISIBLE_DEVICES` is read.

This follows torch's parser (2.14.1), which imitates the driver's. The driver's own was not measured.
"""

import re

MASK = "CUDA_VISIBLE_DEVICES"


def visible_cards(mask: str) -> list[str]:
    """The list ends at the first entry that is not a card, and a card named twice empties it."""
    prefix = mask[:4] if mask.startswith(("GPU-", "MIG-")) else None
    cards: list[str] = []
    for entry in mask.split(","):
        number = re.match(r"\s*\+?([0-9]{1,9})", entry)
        card = (entry if entry.startswith(prefix) else None) if prefix else number and str(int(number[1]))
        if not card:
            break
        if card in cards:
            return []
        cards.append(card)
    return cards
