"""Drop the findings that hold only for code that nothing uses, where another file does use it."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from devlint.ir.resolver import PACKAGE_FILE
from devlint.model.entries import Proviso, is_among_tests
from devlint.pipeline.records import Job, Outcome
from devlint.pipeline.survey.callers import Mentions, Question
from devlint.pipeline.survey.import_graph import ImportGraph


def without_used(
    outcomes: Mapping[Job, Outcome], graph: ImportGraph, mentions: Mentions, root: Path
) -> dict[Job, Outcome]:
    """The outcomes that change. This comes before the merge, where such a finding would hide others."""
    provisos = (each for outcome in outcomes.values() for draft in outcome.drafts for each in draft.provisos)
    used: set[Proviso] = set()
    asked: list[tuple[Proviso, Question]] = []
    for proviso in sorted({each for each in provisos if each.kind == "unused"}):
        for user, alias in graph.users(proviso.path, proviso.name):
            if user == proviso.path or is_among_tests(Path(user), root):
                continue
            if alias.startswith(".") or Path(user).name == PACKAGE_FILE:  # Its import shows no use.
                asked.append((proviso, (user, alias, "")))
            else:
                used.add(proviso)
    asked = [each for each in asked if each[0] not in used]
    found = mentions([question for _, question in asked]) if asked else []
    used.update(proviso for (proviso, _), users in zip(asked, found, strict=True) if users)
    return {
        job: replace(outcome, drafts=tuple(each for each in outcome.drafts if used.isdisjoint(each.provisos)))
        for job, outcome in outcomes.items()
        if used and outcome.drafts
    }
