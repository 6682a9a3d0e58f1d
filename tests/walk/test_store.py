"""The heap: branches are undone, and their results come back as guarded choices."""

import pytest

from devlint.model.values import MISSING, TRUTH, Assumption, Cell, Choice, Const, Held, Unknown
from devlint.model.values import Test as Question
from devlint.walk.core.slots import Note, Slot, is_program_key
from devlint.walk.core.store import Junction, PathEnd, Store

YES = Assumption(1, TRUTH, True)
NO = YES.negated()


@pytest.fixture
def store():
    return Store()


@pytest.fixture
def cell(store):
    made = Cell(store.epoch)
    store.tick()
    return made


def branch(store, *arms, exact=False):
    """Each arm is a guard and the writes made under it."""
    junction = Junction(store)
    for guard, writes in arms:
        start = store.tick()
        store.path.assume(guard)
        for write in writes:
            store.set(*write)
        junction.arrive(own_since=start)
        store.undo(junction.mark, start)
    junction.join(exact=exact)


def constants(store, value):
    return [getattr(option, "value", option) for _, option in store.options(value)]


def test_undo_restores_slots_and_assumptions(store, cell):
    store.set(cell, "kept", first := Const(1))
    mark = store.mark()
    store.set(cell, "kept", Const(2))
    store.set(cell, "new", Const(3))
    store.path.assume([YES])
    store.undo(mark)
    assert cell.slots == {"kept": first}
    assert store.path.possible((NO,))


def test_a_cell_that_is_born_in_a_branch_keeps_its_content(store):
    mark, start = store.mark(), store.tick()
    young = Cell(store.epoch)
    store.tick()
    store.set(young, "x", Const(1))
    store.undo(mark, keep_born_since=start)
    assert "x" in young.slots


def test_branches_come_back_as_a_choice_that_each_path_narrows(store, cell):
    branch(store, ([YES], [(cell, "x", Const("a"))]), ([NO], [(cell, "x", Const("b"))]))
    assert constants(store, store.get(cell, "x")) == ["a", "b"]
    store.path.assume([NO])
    assert store.get(cell, "x").value == "b"


def test_a_slot_that_one_branch_sets_is_missing_on_the_other(store, cell):
    branch(store, ([YES], [(cell, "x", Const("a"))]), ([NO], []))
    assert constants(store, store.get(cell, "x")) == ["a", MISSING]
    assert store.present(cell, "x").value == "a"
    store.path.assume([NO])
    assert store.present(cell, "x") is MISSING


def test_equal_constants_merge_but_true_is_not_one(store):
    assert store.merge([((YES,), Const(1)), ((NO,), Const(1))]).value == 1
    assert type(store.merge([((YES,), Const(1)), ((NO,), Const(True))])) is Choice


def test_choices_are_flattened_without_the_options_that_their_path_denies(store):
    inner = store.merge([((YES,), Const("a")), ((NO,), Const("b"))])
    assert constants(store, store.merge([((YES,), inner), ((NO,), Const("c"))])) == ["a", "c"]


def test_many_values_become_unknown_but_the_walk_s_own_notes_do_not(store):
    guards = [(Assumption(1, Question("==", n), True),) for n in range(20)]
    assert type(store.merge([(guard, Const(n)) for n, guard in enumerate(guards)])) is Unknown
    notes = store.merge([(guard, Held(n)) for n, guard in enumerate(guards)])
    assert {type(option) for _, option in notes.options} == {Held}


def test_an_exact_join_remembers_which_paths_arrived(store):
    other = Assumption(2, TRUTH, True)
    branch(store, ([YES], []), ([NO, other], []), exact=True)
    assert not store.path.possible((NO, other.negated()))


def test_a_junction_that_no_path_reached_ends_the_path(store):
    with pytest.raises(PathEnd):
        Junction(store).join()


def test_notes_follow_branches_and_are_no_keys_of_the_program(store, cell):
    note = Note[str]("note")
    branch(store, ([YES], [(cell, note.at("k"), Held("a"))]), ([NO], []))
    assert (note.kept(store, cell, "k"), note.kept(store, cell), note.keys_in(cell)) == (["a"], [], ["k"])
    store.path.assume([NO])
    assert note.kept(store, cell, "k") == []
    assert Slot("note").at("k") not in cell.slots
    assert list(map(is_program_key, ["note", ("note", "k"), note, note.at("k")])) == [
        True,
        True,
        False,
        False,
    ]


def test_a_condition_has_the_same_guards_when_values_are_coarse(store):
    second = Assumption(2, TRUTH, True)
    arms = [((YES,), Const(True)), ((NO, second), Const(True)), ((NO, second.negated()), Const(False))]
    exact = store.merge(arms)
    store.is_coarse = True
    assert store.merge(arms).options == exact.options
