import pytest
from packaging.version import Version

from devlint.facts.catalog import Catalog
from devlint.facts.load import load_library

ACME = r"""
format = 1
distributions = ["acme", "Acme_GPU"]
newest = "2.5.0"
call = [
    { names = ["acme.**"], note = "anything" },
    { names = ["acme.nn.*"], note = "layer" },
    { names = ["acme.nn.Flat"], note = "exact" },
    { names = ["acme.nn.Flat"], methods = ["flat"], note = "also exact" },
    { names = ["acme.nn.Old"], releases = "<2", note = "old" },
]
import = [{ modules = ["acme.plug*"] }]
launcher = [{ names = ["acme.Loader"], methods = ["fan_out"], label = "Loader" }]
variable = [
    { names = ["ACME_OLD"], releases = "<2" },
    { names = ["ACME_THEIRS"], foreign = true },
]
release_hint = [{ pattern = 'ac\.Session', unless_pattern = "compat", release = "1.15" }]

[[alias]]
[alias.names]
"acme.v1" = "acme"
"acme.mp" = "multiprocessing"
"acme.mp.spawn" = "acme.mp.spawn"
"acme.grow" = "acme.grow.more"

[[alias]]
names = { copy_of_mp = "multiprocessing" }
own_start_method = true
"""


@pytest.fixture
def acme(tmp_path):
    (tmp_path / "acme.toml").write_text(ACME)
    return load_library(tmp_path / "acme.toml")


@pytest.mark.parametrize(
    ("pin", "release"),
    [
        ("==1.4.0", "1.4.0"),
        ("==2.1.0+cu118", "2.1.0"),
        ("==2.0.0rc1", "2.0.0"),
        ("==1.*", "1.999"),
        (">=1.12", "2.5.0"),
        (">=1.12,<2", "1.999"),
        ("<2.4.0", "2.3.999"),
        ("<=0.6.7.4", "0.6.7.4"),
        ("<0.6.7.5", "0.6.7.4.999"),
        ("~=1.15.2", "1.15.999"),
        ("!=2.5.0", "2.4.999"),
        (">=3,<9", "3"),
        (">2.5.0", "2.5.0.0.1"),
    ],
)
def test_a_pin_means_the_newest_release_that_it_admits(acme, pin, release):
    catalog = Catalog([acme], {"acme-gpu": pin})
    assert catalog.release("acme") == Version(release)


@pytest.mark.parametrize("pin", ["", "nonsense", "<1,>2", "===odd", "<0"])
def test_a_pin_that_names_no_release_is_no_pin(acme, pin):
    catalog = Catalog([acme], {"acme": pin})
    assert catalog.release("acme") == Version("2.5.0")
    assert catalog.with_hints("ac.Session()").release("acme").major == 1


@pytest.mark.parametrize(
    ("name", "notes"),
    [
        ("acme.nn.Flat", ["exact", "also exact"]),
        ("acme.nn.Dense", ["layer"]),
        ("acme.nn.Old", ["layer"]),
        ("acme.nn.Dense()", ["anything"]),
        ("acme.nn.init.zeros", ["anything"]),
        ("acmes.nn", []),
    ],
)
def test_the_best_match_wins(acme, name, notes):
    assert [fact.note for fact in Catalog([acme], {}).calls(name)] == notes


def test_look_ups(acme):
    catalog = Catalog([acme], {})
    assert catalog.imports("acme.plugins") == acme.imports
    assert catalog.imports("acme.plugins.x") == catalog.imports("acme") == ()
    assert [fact.note for fact in catalog.methods("flat")] == ["also exact"]
    assert catalog.launcher("acme.Loader") is catalog.launcher_method("fan_out") is acme.launchers[0]
    assert catalog.launcher("acme.Other") is catalog.syntax("acme") is None
    assert catalog.variable_names == {"ACME_OLD"}
    assert catalog.variable("ACME_OLD") == ()
    assert catalog.variable("ACME_THEIRS")[0].foreign
    assert [catalog.knows(name) for name in ("acme", "copy_of_mp", "os")] == [True, True, False]


@pytest.mark.parametrize(
    ("name", "canonical"),
    [
        ("acme.v1.nn.Flat", "acme.nn.Flat"),
        ("acme.v1.mp.Pool().map", "multiprocessing.Pool().map"),
        ("acme.mp.spawn", "acme.mp.spawn"),
        ("acme.v10", "acme.v10"),
        ("acme.grow", "acme.grow.more"),
        ("copy_of_mp.Pool", "copy_of_mp.Pool"),
    ],
)
def test_aliases(acme, name, canonical):
    assert Catalog([acme], {}).canonical(name) == canonical


def test_a_copy_of_multiprocessing(acme):
    catalog = Catalog([acme], {})
    assert catalog.own_multiprocessing("copy_of_mp.Pool") == ("acme", "multiprocessing.Pool")
    assert catalog.own_multiprocessing("acme.mp.Pool") is None


def test_hints(acme):
    catalog = Catalog([acme], {})
    old = catalog.with_hints("ac.Session()")
    assert [fact.note for fact in old.calls("acme.nn.Old")] == ["old"]
    assert catalog.release("acme") == Version("2.5.0")
    assert old is catalog.with_hints("s = ac.Session()") is old.with_hints("nothing")
    assert catalog is catalog.with_hints("nothing") is catalog.with_hints("compat; ac.Session()")


@pytest.mark.parametrize(("pin", "release"), [("==2.1", "2.1"), (">=2", "2.5.0"), (">=1.11", "1.15")])
def test_a_hint_counts_only_where_the_pin_admits_it(acme, pin, release):
    assert Catalog([acme], {"acme": pin}).with_hints("ac.Session()").release("acme") == Version(release)


def test_a_second_file_adds_to_a_library(acme, tmp_path):
    path = tmp_path / "more.toml"
    path.write_text('format = 1\nname = "acme"\ncall = [{ names = ["acme.nn.Flat"], note = "mine" }]')
    catalog = Catalog([acme, load_library(path)], {})
    assert [fact.note for fact in catalog.calls("acme.nn.Flat")] == ["exact", "also exact", "mine"]
    assert catalog.release("acme") == Version("2.5.0")
