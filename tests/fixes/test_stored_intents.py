"""An intent waits in the cache as text."""

from pathlib import Path

from devlint.fixes.stored import restore, store
from devlint.model import intents
from devlint.model.shell import ShellSpan
from devlint.model.spans import Span

AT = Span(Path("/project/a.py"), 1, 2, 3, 4)


def test_it_comes_back_as_it_was():
    spawn = intents.UseSpawn(AT, None, "context", shared=((AT, "Queue"), (AT._replace(line=2), "Lock")))
    assert restore(store(spawn)) == spawn
    in_shell = restore(store(intents.Replace(ShellSpan(*AT), 'é\\"\n')))
    assert (type(in_shell.at), in_shell.text) == (ShellSpan, 'é\\"\n')


def test_its_size_grows_in_step_with_a_parsers_options():
    def write_early(count):
        others = tuple(intents.DeclaredOption(AT, f"o{n}", (f"--o{n}",)) for n in range(count))
        options = tuple((f"args.{each.name}", each._replace(parser=AT, others=others)) for each in others)
        return intents.WriteEarly(AT, AT, options, True, False)

    assert restore(store(write_early(10))) == write_early(10)
    assert len(store(write_early(100)).text) < 12 * len(store(write_early(10)).text)
