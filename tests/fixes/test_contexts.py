import pytest

from devlint.fixes import CannotFix
from devlint.model.intents import UseContext, UseSpawn
from tests.fixes.support import File

SPAWN = 'get_context("spawn")'
MP = "import multiprocessing as mp\n"
FROM = "from multiprocessing import "


@pytest.mark.parametrize(
    "head, callee, new_head, context",
    [
        (MP, "mp.Pool", None, f"mp.{SPAWN}"),
        (MP, 'mp.get_context("fork").Pool', None, f"mp.{SPAWN}"),
        ("import multiprocessing.pool\n", "multiprocessing.pool.Pool", None, f"multiprocessing.{SPAWN}"),
        ("import torch\n", "torch.multiprocessing.Pool", None, f"torch.multiprocessing.{SPAWN}"),
        ("from torch import multiprocessing as t\n", "t.Pool", None, f"t.{SPAWN}"),
        (f"{FROM}Pool\n", "Pool", f"{FROM}get_context\n", SPAWN),
        (f"{FROM}Pool, Queue\n", "Pool", f"{FROM}Queue, get_context\n", SPAWN),
        (f"{FROM}Pool, get_context\n", "Pool", f"{FROM}get_context\n", SPAWN),
        (f"{FROM}Pool\nx: Pool\n", "Pool", f"{FROM}Pool, get_context\nx: Pool\n", SPAWN),
        (f'{FROM}Pool\nx: "Pool"\n', "Pool", f'{FROM}Pool, get_context\nx: "Pool"\n', SPAWN),
        (f"{FROM}(\n  Pool,\n  Queue,\n)\n", "Pool", f"{FROM}(\n  Queue,\n  get_context,\n)\n", SPAWN),
        (f"{MP}{FROM}Pool\n", "Pool", MP, f"mp.{SPAWN}"),
        (
            "from torch.multiprocessing import Pool\n",
            "Pool",
            "from torch.multiprocessing import get_context\n",
            SPAWN,
        ),
        (
            "from multiprocessing.pool import Pool\n",
            "Pool",
            "import multiprocessing\n",
            f"multiprocessing.{SPAWN}",
        ),
        (f"{MP}ctx = mp.{SPAWN}\n", "mp.Pool", None, "ctx"),
        (f"{MP}ctx = mp.{SPAWN}\nctx = other\n", "mp.Pool", None, f"mp.{SPAWN}"),
        (f'{MP}ctx = mp.get_context("fork")\n', "ctx.Pool", None, f"mp.{SPAWN}"),
        (f"{MP}if x:\n  ctx = mp.{SPAWN}\n", "mp.Pool", None, f"mp.{SPAWN}"),
    ],
)
def test_pool(head, callee, new_head, context):
    file = File(f"{head}def f():\n  with {callee}(2) as p: pass\n")
    fixed = file.fixed(UseSpawn(file.at(f"{callee}(2)"), "Pool"))
    assert fixed == f"{new_head or head}def f():\n  with {context}.Pool(2) as p: pass\n"


def test_shared_objects_get_the_context_too():
    file = File(f"{FROM}Process, Queue\nq = Queue()\nProcess(args=(q, 'a'))\n")
    intent = UseSpawn(file.at("Process(args=(q, 'a'))"), "Process", shared=((file.at("Queue()"), "Queue"),))
    assert file.fixed(intent) == (
        f"{FROM}get_context\nq = get_context('spawn').Queue()\nget_context('spawn').Process(args=(q, 'a'))\n"
    )


def test_a_parameter_hides_a_context_variable():
    file = File(f"{MP}ctx = mp.{SPAWN}\ndef f(ctx):\n  mp.Queue()\n")
    assert file.fixed(UseContext(file.at("mp.Queue()"), "Queue", "spawn")).endswith(f"mp.{SPAWN}.Queue()\n")


def test_executor_gains_a_standard_import():
    file = File("import json\nfrom concurrent import futures\n\nimport torch\nfutures.Executor(2)\n")
    assert file.fixed(UseSpawn(file.at("futures.Executor(2)"), None, "mp_context")) == (
        "import json\nimport multiprocessing\nfrom concurrent import futures\n\nimport torch\n"
        f"futures.Executor(2, mp_context=multiprocessing.{SPAWN})\n"
    )


def test_a_copy_of_multiprocessing_keeps_its_own_contexts():
    file = File(f"{MP}from multiprocess import Pool\nPool()\n")
    fixed = file.fixed(UseSpawn(file.at("Pool()"), "Pool", module="multiprocess"))
    assert fixed == f"{MP}from multiprocess import get_context\n{SPAWN}.Pool()\n"


def test_loader_with_known_unpacked_options():
    file = File('kw = {"num_workers": 1} if cuda else {}\nLoader(data, **kw)\n')
    fixed = file.fixed(UseSpawn(file.at("Loader(data, **kw)"), None, "multiprocessing_context", "name"))
    assert fixed.endswith('Loader(data, **kw, multiprocessing_context="spawn")\n')


@pytest.mark.parametrize(
    "head, call",
    [
        (MP, "Executor(2, context)"),
        (MP, "Executor(*rest)"),
        (f"{MP}kw = {{}}\nkw.update(more)\n", "Executor(**kw)"),
        (f"{MP}kw = dict(mp_context=None)\n", "Executor(**kw)"),
        ("multiprocessing = True\n", "Executor()"),
    ],
)
def test_refusal(head, call):
    file = File(f"{head}{call}\n")
    with pytest.raises(CannotFix):
        file.fixed(UseSpawn(file.at(call), None, "mp_context"))


@pytest.mark.parametrize("head", ["", '"""Doc."""\n\n'])
def test_a_new_import_takes_the_place_of_the_dropped_one(head):
    file = File(f"{head}from multiprocessing.pool import Pool\n\n\nPool()\n")
    fixed = file.fixed(UseSpawn(file.at("Pool()"), "Pool"))
    assert fixed == f"{head}import multiprocessing\n\n\nmultiprocessing.{SPAWN}.Pool()\n"


def test_a_method_is_not_spawned_without_its_objects_queue():
    file = File("""
        import multiprocessing as mp

        class Writer:
            def __init__(self):
                self.results = mp.Queue()

            def start(self):
                mp.Process(target=self.update).start()
    """)
    process = file.at("mp.Process(target=self.update)")
    with pytest.raises(CannotFix, match=r"self\.results"):
        file.fixed(UseSpawn(process, "Process"))
    fixed = file.fixed(UseSpawn(process, "Process", shared=((file.at("mp.Queue()"), "Queue"),)))
    assert fixed.count('get_context("spawn")') == 2
