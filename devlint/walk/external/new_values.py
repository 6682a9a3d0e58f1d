"""The values that a model can make, and give to the program."""

from collections import abc
from typing import TYPE_CHECKING

from devlint.model.configs import Config, Setting
from devlint.model.intents import DeclaredOption
from devlint.model.ranks import quantity
from devlint.model.shell import CommandLine, GivenWord, is_known
from devlint.model.sites import Site, Step
from devlint.model.values import NONE, Const, Unknown, Value
from devlint.walk.core import containers
from devlint.walk.core.computing import MAX_ITEMS, concatenate, from_plain, sequence, with_default
from devlint.walk.core.keys import key_of
from devlint.walk.core.slots import OPEN
from devlint.walk.external import config_values
from devlint.walk.launches import command_line
from devlint.walk.ranks import local_rank

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_SCALARS = (str, int, float, bool)


class NewValues:
    """A model has one as `call.new`."""

    def __init__(self, walker: "Walker", site: Site) -> None:
        self._w = walker
        self._site = site

    def constant(self, value: object) -> Value:
        """None, a number, a string, or lists, tuples and dicts of these and of `Value`s."""
        if isinstance(value, Value):
            return value
        if isinstance(value, dict):
            return self.mapping({key: self.constant(item) for key, item in value.items()})
        if isinstance(value, (list, tuple)):
            return sequence(self._w, type(value).__name__, map(self.constant, value), origin=self._site)
        return from_plain(self._w, value, self._site)

    def unknown(self, type: str | None = None, *, same_as: Value | None = None) -> Value:
        """A value of which only the built-in type is known, or nothing, or only that it equals another."""
        return self._w.unknown(type, None if same_as is None else key_of(same_as))

    def sequence(self, items: abc.Iterable[Value], *, kind: str = "list", complete: bool = True) -> Value:
        """A list or a tuple. Unless it is `complete`, the items are samples and its length is unknown."""
        return sequence(self._w, kind, items, complete, self._site)

    def mapping(self, entries: abc.Mapping[object, Value], *, complete: bool = True) -> Value:
        """A dict. Unless it is `complete`, it has other entries too."""
        made = containers.new_mapping(self._w, self._site)
        made.slots.update(entries)
        if not complete:
            made.slots[OPEN] = Const(True)
        return made

    def option(
        self,
        name: str,
        default: Value | None = None,
        *,
        type: str | None = None,
        item_type: str | None = None,
        may_be_none: bool = True,
        flags: tuple[str, ...] = (),
    ) -> Value:
        """A value that the user chooses. A constant default is one that the program really runs with.

        Options of one name and default are equal. With `type="list"`, `item_type` is that of its items.
        `flags` set it on a command line, so under a launch line it has the one value that it gets there.
        """
        line = self.command_line()
        is_local_rank = self._is_for_launcher(name)
        if line and not is_local_rank:
            if (given := line.after(flags)) is not None:
                return self.given(given, type, item_type)
            if line.may_set(name) or any(each.startswith(flags) for each in line.flags if each[1] != "-"):
                default, may_be_none = None, may_be_none or default is NONE
            elif flags and isinstance(default, Const):
                return default
        made = self._w.unknown(key=hash(("option", name, key_of(default or NONE))))
        made.type, made.optional = type, may_be_none
        if is_local_rank:
            self._w.formulas[made.key] = quantity("local rank", is_text=type == "str")
        if type == "list" or item_type:
            made.element = self._w.unknown(item_type)
        return made if default is None else with_default(self._w, made, default)

    def command_line(self) -> CommandLine | None:
        """The program's arguments, if a launch line started it."""
        return command_line.command_line(self._w)

    def given(self, words: abc.Sequence[str], type: str | None, item_type: str | None = None) -> Value:
        """The value of an option, from the words after its flag. With no type, it is read as a literal."""
        w = self._w
        if type == "list" and item_type and all(map(is_known, words)):
            return self.sequence(command_line.word_value(w, word, item_type) for word in words)
        if not words:
            return Const(True) if type == "bool" else w.unknown(type)
        return command_line.word_value(w, words[0], type)

    def as_launched(self, name: str, option: Value, given: Value | None, *, is_sure: bool) -> Value:
        """An option under a launch line: what it is given, or else its default if that `is_sure` to stand."""
        formula = self._w.formulas.get(key_of(option))
        if self._is_for_launcher(name) or (formula and formula.varies):
            return option
        if given is not None or not isinstance(option, Unknown) or option.example is None:
            return given or option
        return self.constant(option.example.value) if is_sure else self._w.unknown(key=option.key)

    def without_launcher(self, option: Value) -> Value:
        """An option that only the command line sets. A local rank that is not passed keeps its default."""
        formula = self._w.formulas.get(key_of(option))
        if not (formula and formula.quantity == "local rank" and isinstance(option, Unknown)):
            return option
        declared = option.declaration and option.declaration.declaration
        site = declared if isinstance(declared, Site) else self._site
        is_default = option.example is not None and local_rank.lacks_argument(self._w, site)
        return self.constant(option.example.value) if is_default and option.example else option

    def _is_for_launcher(self, name: str) -> bool:
        return self._w.catalog.looks_like("local_rank_option", name)

    def setting(self, name: str, setting: Setting) -> Value:
        """The option that a configuration file sets. Traces show its line."""
        value, site = setting.value, setting.site
        if isinstance(value, GivenWord):
            return self.given([value.text], None)
        if type(value) in _SCALARS:
            made = self.option(name, self.constant(value), type=type(value).__name__, may_be_none=False)
        elif isinstance(value, (list, tuple)):
            kinds = set(map(type, value))
            is_plain = kinds.issubset(_SCALARS)
            made = self.option(
                name,
                self.constant(value[: MAX_ITEMS + 1]) if is_plain else None,
                type=type(value).__name__,
                item_type=kinds.pop().__name__ if is_plain and len(kinds) == 1 else None,
                may_be_none=False,
            )
        else:  # Null and unread settings have no type. Those of different lines may differ.
            unread = self._w.unknown(key=hash(("setting", setting.file and setting.file.label, setting.line)))
            made = self.option(name, NONE if value is None else unread)
        if site:
            self._w.given_at[key_of(made)] = Step(site, f"sets {name}")
        return made

    def config(
        self,
        content: Config,
        read: config_values.Read | None = None,
        read_copy: config_values.Read | None = None,
    ) -> Value:
        """An object whose items and attributes are options. `read` makes each, in place of `setting`.

        With `read_copy`, every copy of it is deep, and makes its options with that.
        """
        now = self._w.store.epoch
        return config_values.ConfigTable(
            self._w, content, read or self.setting, read_copy, "", now
        ).new_value(now)

    def instance_of(self, made: Value, class_name: str) -> Value:
        """Make `isinstance` true of a new value and a library's class of this name."""
        if isinstance(made, Unknown):
            made.class_name = class_name
        return made

    def text(self, parts: abc.Iterable[Value]) -> Value:
        """The parts joined, as in an f-string."""
        return concatenate(self._w, list(parts), None)

    def declare(self, option: Value, declaration: DeclaredOption) -> None:
        """Say how an option is declared, so that a fix can parse it sooner."""
        if isinstance(option, Unknown):
            option.declaration = declaration

    def declaration_of(self, option: Value) -> DeclaredOption | None:
        return option.declaration if isinstance(option, Unknown) else None

    def one_of(self, name: str, values: abc.Iterable[Value]) -> Value:
        """One of several values, which the user chooses. Choices of one name go together."""
        options = (each for value in values for _, each in self._w.store.options(value))
        return containers.any_of(self._w, tuple(options), hash(("choice", name)))

    def namespace(self, attributes: abc.Mapping[str, Value], *, made_like: Value | None = None) -> Value:
        """The object that holds a program's options. `built_with` takes it for `made_like`."""
        made = self._w.unknown("object", hash(("options",)))
        made.slots.update(attributes.items())
        made.made_by = made_like.made_by if isinstance(made_like, Unknown) else None
        return made
