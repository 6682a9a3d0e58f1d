"""Holds the `[[operation]]` tables and the tensor rules to what torch did, as stored in tensors.tsv."""

import re
from collections import Counter

import pytest

import devlint
from devlint.facts.names import matches
from tests.facts.shipped import LIBRARIES, ROOT
from tests.oracle.gpu import calls, fixtures, programs, scripts
from tests.oracle.tensors.outcomes import FORMS, disagreements, stored
from tests.oracle.tensors.programs import FOR_A_FAKE_DEVICE, SEEDS
from tests.scratch import write

ROWS = [row.split("\t") for row in (ROOT / "tests/oracle/gpu/tensors.tsv").read_text("utf-8").splitlines()]
OPERATIONS = [fact for library in LIBRARIES for fact in library.operations]
PARTS = 8
READ_FROM_SOURCE = {
    "accelerate", "deepspeed", "diffusers", "einops", "host_arrays", "lightning", "peft", "timm",
    "torch_geometric", "torchmetrics", "transformers",
}  # fmt: skip
"""Some operations of these libraries rest on their source or docs alone."""
SIZES = (
    "embedding_dim", "hidden_size", "in_channels", "in_features", "num_embeddings", "num_features",
    "out_channels", "out_features",
)  # fmt: skip


def measured(group):
    return {case: result for name, case, result in ROWS if name == group}


TRIALS = {
    case.replace("\\n", "\n"): dict(each.split(":") for each in result.split())
    for case, result in measured("call").items()
    if re.fullmatch(r"((?:[hg]\d)*:(?:[hg]\d|-|raises) ?)+", result)
}
ON_A_GPU = measured("machine")["card"] != "none"
needs_gpu_results = pytest.mark.skipif(not ON_A_GPU, reason="the stored results are from the host alone")
NAMED = [(name, call) for name, call in calls.calls() if call in TRIALS or not ON_A_GPU]


def names_of(fact):
    methods = (f".{each}" for each in fact.methods)
    return [*fact.all_names, *methods, *(f"attribute {each}" for each in (*fact.attributes, *fact.run_by))]


def test_every_name_of_an_operation_has_a_call():
    """For a pattern, at least one name that matches it."""
    run = {name for name, _ in NAMED}
    others = {name: fact for fact in OPERATIONS for name in names_of(fact) if name not in run}
    not_run = {name: fact for name, fact in others.items() if not any(matches(name, each) for each in run)}
    assert all(any(each.kind != "measured" for each in fact.evidence) for fact in not_run.values())
    assert {name for name, fact in not_run.items() if fact.library not in READ_FROM_SOURCE} == {
        # They pass on modules or rows, and compute nothing.
        ".module.children",
        ".module.modules",
        ".module.named_children",
        ".module.named_modules",
        ".module.named_parameters",
        "torch.utils.data.random_split()[][]",
        # Only their subclasses do anything.
        "torch.jit.ScriptModule",
        "torch.nn.modules.loss._Loss",
        # They are a layer's sizes.
        *(f"attribute {each}" for each in SIZES),
        # They are read from the source, and have not run on a GPU.
        "torch.distributions.*().log_prob",
        "torch.distributions.*().rsample",
        "torch.distributions.*().sample",
        ".module.load_state_dict",
        ".module.register_forward_hook",
        "torch.distributed.**.FullyShardedDataParallel",
        "torch.distributed.**.fully_shard",
        "torch.distributed.**.parallelize_module",
        "torch.distributed.**.replicate",
        "torch.nn.utils.rnn.pad_packed_sequence",
        "torch.sparse.FloatTensor",
        "torchvision.transforms.Lambda()",
    }


def failing_lines(folder, texts):
    """For each program, what is reported of its places."""
    write(folder, {".git/": "", **{f"case_{at}.py": text for at, text in enumerate(texts)}})
    findings = devlint.lint([folder], devlint.Settings(select=("DEV701", "DEV703", "DEV705")))
    for at in range(len(texts)):
        yield [each.message for each in findings if each.path.stem == f"case_{at}"]


def working_use(outcome):
    """It works only if the result is where it was seen, and has no more dimensions than it had."""
    if outcome[0] == "g":
        return "result + torch.ones(3).cuda()\n"
    if outcome[0] == "h":
        return f"result.numpy()\nresult{'[0]' * int(outcome[1:])} + torch.ones(3).cuda()\n"
    return ""


def judge_calls(folder, chosen):
    """Each trial, whether it raised, and what devlint says of it."""
    trials = [(call, *each) for call in chosen for each in TRIALS[call].items()]
    texts = [calls.program(call, trial) + working_use(outcome) for call, trial, outcome in trials]
    for (call, trial, outcome), said in zip(trials, failing_lines(folder, texts), strict=True):
        yield call, trial, outcome == "raises", said


@pytest.mark.parametrize("part", range(PARTS))
def test_no_call_that_worked_is_reported(tmp_path, part):
    verdicts = list(judge_calls(tmp_path, list(TRIALS)[part::PARTS]))
    assert [(call, trial, said) for call, trial, raised, said in verdicts if said and not raised] == []
    found = Counter(bool(said) for _, _, raised, said in verdicts if raised)
    assert found[True] >= 0.7 * found.total()


def judge_scripts(folder, seeds):
    """Each seed, the lines at which its script failed, and the findings."""
    outcomes = measured("script")
    write(folder, {".git/": "", **{f"seed_{seed}.py": scripts.script(seed) for seed in seeds}})
    findings = devlint.lint([folder], devlint.Settings(select=("DEV7",)))
    for seed in seeds:
        failed_at = set(map(int, re.findall(r"\d+", outcomes[scripts.label(seed)])))
        yield seed, failed_at, [each for each in findings if each.path.stem == f"seed_{seed}"]


def test_no_way_of_writing_a_part_is_reported_and_most_slips_are(tmp_path, monkeypatch):
    def script_with(part, text):
        monkeypatch.setattr(
            scripts, "_pick", lambda _, p: text if p == part else scripts._PARTS[p]["ways"][0]
        )
        return scripts.script(1)

    listed = [(part, kind, text) for part, t in scripts._PARTS.items() for kind in t for text in t[kind]]
    write(tmp_path, {".git/": "", **{f"{at}.py": script_with(p, t) for at, (p, _, t) in enumerate(listed)}})
    found = {int(each.path.stem) for each in devlint.lint([tmp_path], devlint.Settings(select=("DEV7",)))}
    assert [text for at, (_, kind, text) in enumerate(listed) if kind == "ways" and at in found] == []
    assert len(found) >= 0.8 * sum(kind == "slips" for _, kind, _ in listed)


def test_scripts_without_slips_get_no_finding(tmp_path, monkeypatch):
    monkeypatch.setattr(scripts, "_SLIP_RATE", 0)
    write(tmp_path, {".git/": "", **{f"seed_{seed}.py": scripts.script(seed) for seed in range(100)}})
    findings = devlint.lint([tmp_path], devlint.Settings(select=("DEV7",)))
    assert [(each.path.name, each.message) for each in findings] == []


@needs_gpu_results
def test_every_script_ran_as_it_is_generated_now():
    outcomes = measured("script")
    assert list(outcomes) == [scripts.label(seed) for seed in scripts.SEEDS]
    assert all(re.fullmatch(r"works|fails at [\d ]+", each) for each in outcomes.values())


@needs_gpu_results
def test_no_script_that_worked_is_reported(tmp_path):
    verdicts = list(judge_scripts(tmp_path, scripts.SEEDS[:200]))
    assert [(seed, found[0].message) for seed, failed_at, found in verdicts if found and not failed_at] == []
    caught = Counter(bool(found) for _, failed_at, found in verdicts if failed_at)
    assert caught[True] > 0.7 * caught.total()


@needs_gpu_results
def test_the_card_agrees_with_the_fake_device_and_the_rules(tmp_path):
    rows = measured("program")
    outcomes = {seed: dict(zip(FORMS, rows[programs.label(seed)].split(), strict=True)) for seed in SEEDS}
    assert [seed for seed, _, faked in stored() if faked != outcomes[seed]] == []
    found = disagreements(tmp_path, {seed: outcomes[seed] for seed in SEEDS[len(FOR_A_FAKE_DEVICE) :]})
    assert [each for each in found if each.fault == "false alarm"] == []


@needs_gpu_results
def test_the_faulty_fixtures_failed_and_the_others_worked():
    outcomes = measured("fixture")
    assert outcomes.keys() <= fixtures.files().keys()
    for name, outcome in outcomes.items():
        if name.startswith("ok-") or name.endswith(".fixed"):
            assert outcome == "ok", name
        else:
            assert re.search("device|cuda|CPU", outcome), name
