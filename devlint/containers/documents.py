"""A YAML document whose every value knows its place in the file."""

import re
from collections.abc import Iterator
from functools import cached_property

import yaml
from msgspec.structs import replace

from devlint.shell.embedded import Embedded
from devlint.sources.project.config_files import yaml_tree

_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*(?:[|>].*\n|[\"'])?")
"""What stands before a scalar's first character."""
_ESCAPE = re.compile(r"\\(?:x..|u....|U........|.)", re.DOTALL)


def parse(text: Embedded) -> "Item":
    """Raises UnreadableConfig."""
    return Item(text, yaml_tree(text.text), None)


class Item:
    """A node. One that is missing, or of another kind than is asked for, holds nothing."""

    def __init__(
        self, document: Embedded, node: yaml.Node | None, key: yaml.Node | None, in_flow: bool = False
    ):
        self._document, self._node, self._key = document, node, key
        self._in_flow = in_flow or bool(getattr(node, "flow_style", False))

    def __bool__(self) -> bool:
        return self._node is not None and not self._node.tag.endswith((":null", "!reset"))

    def __getitem__(self, key: str) -> "Item":
        return self.entries.get(key) or Item(self._document, None, None)

    def __iter__(self) -> Iterator["Item"]:
        nodes = self._node.value if isinstance(self._node, yaml.SequenceNode) else ()
        return (Item(self._document, each, None, self._in_flow) for each in nodes)

    @cached_property
    def entries(self) -> dict[str, "Item"]:
        pairs = self._node.value if isinstance(self._node, yaml.MappingNode) else ()
        return {
            key.value: Item(self._document, value, key, self._in_flow)
            for key, value in pairs
            if isinstance(key, yaml.ScalarNode)
        }

    @property
    def holds_template(self) -> bool:
        """To YAML, `{{ name }}` is a mapping whose key is a mapping."""
        pairs = self._node.value if isinstance(self._node, yaml.MappingNode) else ()
        has_action = any(isinstance(key, yaml.MappingNode) for key, _ in pairs)
        return has_action or any(each.holds_template for each in (*self.entries.values(), *self))

    @property
    def is_scalar(self) -> bool:
        return bool(self) and isinstance(self._node, yaml.ScalarNode)

    def replaces(self, key: str) -> bool:
        """Whether a tag tells compose to drop what earlier files have under this key."""
        node = self.entries[key]._node if key in self.entries else None
        return node is not None and node.tag in ("!reset", "!override")

    @property
    def is_quoted(self) -> bool:
        return getattr(self._node, "style", "") in ("'", '"')

    @property
    def may_hold_commas(self) -> bool:
        return self.is_quoted or not self._in_flow

    @property
    def plain(self) -> str:
        """A scalar's value."""
        return str(self._node.value) if self._node and self.is_scalar else ""

    @property
    def name(self) -> Embedded:
        """Its key, as it is written."""
        return self._written(self._key, self._key) if self._key else self.whole

    @property
    def whole(self) -> Embedded:
        """With its key. An alias stands for text that lies before that, so then it is the key alone."""
        node, key = self._node, self._key or self._node
        if node is None or key is None:
            return self._document[:0]
        while isinstance(node, yaml.CollectionNode) and not node.flow_style and node.value:
            node = node.value[-1] if isinstance(node, yaml.SequenceNode) else node.value[-1][1]
        return self._written(key, node if node.end_mark.index > key.end_mark.index else key)

    def _written(self, first: yaml.Node, last: yaml.Node) -> Embedded:
        found = self._document[first.start_mark.index : last.end_mark.index]
        return found[: len(found.text.rstrip())]

    @property
    def text(self) -> Embedded:
        """A scalar's value, with each character at its place, however the lines are folded or escaped."""
        if self._node is None or not self.is_scalar:
            return self.whole.replaced("")
        source, value = self._written(self._node, self._node), self.plain
        at = found.end() if (found := _PROPERTIES.match(source.text)) else 0
        if source.text.startswith(value, at):
            return source[at : at + len(value)]
        has_escapes, written = getattr(self._node, "style", "") == '"', source.text
        starts, ends = [], []
        for character in value:
            start, is_folded = at, character.isspace() and written[at : at + 1] != character
            while at < len(written) and not is_folded:
                escape = _ESCAPE.match(written, at) if has_escapes else None
                start, at = at, escape.end() if escape else at + 1
                if escape[0][1] not in "ntr \n" if escape else written[start] == character:
                    break
            starts.append(source.place[0] + start)
            ends.append(source.place[0] + at)
        return replace(source, text=value, starts=starts, ends=ends)[:]
