"""The ranks of a job: what differs between them, their cards, and the collectives that they enter."""
