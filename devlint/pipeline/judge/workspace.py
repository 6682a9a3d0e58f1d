"""The walker's access to files.

It keeps summaries for the next walk, and records what each walk looked at.
"""

import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from devlint.ir import nodes
from devlint.ir.module import ModuleSummary
from devlint.ir.outline import Outline
from devlint.ir.pieces import Piece
from devlint.ir.resolver import FOLDER, Found, locate
from devlint.model.configs import Config, ConfigFile, UnreadableConfig
from devlint.model.cuts import Cut
from devlint.model.entries import LaunchFormat, Reading
from devlint.model.findings import Edit
from devlint.model.paths import label_of, spelled_from
from devlint.model.project import Project
from devlint.model.sites import Parsed
from devlint.pipeline.disk import EVERY_NAME, Disk, digest
from devlint.pipeline.survey.site_search import Sites
from devlint.signals import interrupted
from devlint.sources.project.config_files import parse_config
from devlint.sources.project.config_text import decode_config
from devlint.sources.text.launch_files import is_bash, launch_format
from devlint.sources.text.source import Source, load_source
from devlint.sources.text.unreadable import UnreadableFile

_KEPT_ALONE = 4_000_000
"""Characters of source whose summaries are kept between walks. Each costs about 5 bytes."""
_KEPT_BY_A_WORKER = 2_000_000
"""Less would not hold what one long walk reads."""
_KEPT_FOR_THE_INDEX = 4_000_000
"""Characters of the files that only the effect index has read, which are far more than the walks read."""
_MAX_TEXT_BYTES = 2**20
_KEPT_CONFIGS = 256


class _Loaded(NamedTuple):
    summary: ModuleSummary | None
    fault: UnreadableFile | None
    state: str

    @property
    def size(self) -> int:
        return len(self.summary.source.code) if self.summary else 0


class _Folder(NamedTuple):
    dependency: str
    state: str
    modules: dict[str, tuple[Found, dict[str, str] | None] | None]
    """Once it is asked for: each module, and for a folder the listings that showed what it is."""


class _Recording:
    """Sends what a workspace looks at to another record for the length of a `with`."""

    __slots__ = ("_other", "_workspace")

    def __init__(self, workspace: "Workspace", seen: dict[str, str]) -> None:
        self._workspace, self._other = workspace, seen

    def __enter__(self) -> None:
        self._workspace.looked_at, self._other = self._other, self._workspace.looked_at

    def __exit__(self, *_: object) -> None:
        self._workspace.looked_at = self._other


class Workspace:
    def __init__(
        self,
        project: Project,
        disk: Disk,
        find_sites: Callable[[ModuleSummary], Sites],
        *,
        use_outline: bool,
        processes: int,
    ) -> None:
        self._kept = _KEPT_ALONE if processes == 1 else _KEPT_BY_A_WORKER
        self._project = project
        self._root = project.root
        self._disk = disk
        self._find_sites = find_sites
        self.use_outline = use_outline
        self._loaded: dict[Path, _Loaded] = {}
        self._only_indexed: dict[Path, _Loaded] = {}
        self._indexed_size = 0
        self._folders: dict[Path, _Folder] = {}
        self._edited: dict[Path, _Loaded] = {}
        self._trial: tuple[tuple[Edit, ...], dict[Path, _Loaded]] = (), {}
        self._size = 0
        self.looked_at: dict[str, str] = {}
        """Each file and folder that the current job depends on, with the state that it saw."""
        self.readings: set[Reading] = set()
        self._read: set[Parsed] = set()
        """The texts that define the functions whose bodies the job's walk has read."""
        self._configs: dict[tuple[str, str, str], Config | str | None] = {}
        """By file, syntax and state: the content, or why it cannot be read."""
        self.warnings: set[str] = set()
        self.cuts: list[Cut] = []
        """The launch files that the job could not read at all."""
        self.unreadable: set[Path] = set()
        """The files whose first syntax error the job is to report, if they have one."""

    def start_job(self, edits: tuple[Edit, ...]) -> None:
        """Forget the last job, and see the files as they would be after some edits."""
        self.looked_at, self.unreadable, self._edited = {}, set(), {}
        self.warnings, self.cuts, self.readings = set(), [], set()
        self._read = set()
        self.trim()
        paths = {edit.path for edit in edits}
        if edits != self._trial[0]:  # Several entry points in a row see the same edits.
            for loaded in self._trial[1].values():
                if loaded.summary:
                    loaded.summary.release()
            self._trial = edits, {path: self._with_edits(path, edits) for path in paths}
        self._edited = self._trial[1]
        self.unreadable |= paths

    def trim(self) -> None:
        """Drop the summaries that were used longest ago. No walk may be running."""
        while self._size > self._kept:
            if oldest := self._loaded.pop(next(iter(self._loaded))).summary:
                self._size -= len(oldest.source.code)
                oldest.release()

    def forget_indexed(self) -> None:
        self._only_indexed, self._indexed_size = {}, 0

    def summary(self, path: Path) -> ModuleSummary | None:
        loaded = self._load(path)
        if loaded.fault:
            self.unreadable.add(path)
        return loaded.summary

    def code(self, path: Path) -> str:
        summary = self._for_index(path)
        return summary.source.code if summary else ""

    def outline(self, path: Path) -> Outline | None:
        summary = self._for_index(path)
        return summary.outline if summary else None

    def sites(self, path: Path) -> Sites:
        summary = self._for_index(path)
        return self._find_sites(summary) if summary and not self._project.installed_in(path) else ()

    def modules_in(self, folder: Path) -> Collection[str]:
        return self._folder(folder).modules.keys()

    def _folder(self, path: Path) -> _Folder:
        if (folder := self._folders.get(path)) is None:
            listing = self._listing(str(path), seen := dict[str, str]())
            names = (name.removesuffix(FOLDER).removesuffix(".py") for name in listing)
            folder = self._folders[path] = _Folder(*seen.popitem(), dict.fromkeys(names))
        self.looked_at[folder.dependency] = folder.state
        return folder

    def recording(self, seen: dict[str, str]) -> "_Recording":
        return _Recording(self, seen)

    def depend_on(self, seen: Mapping[str, str]) -> None:
        self.looked_at.update(seen)

    def note_readings(self, readings: Iterable[Reading]) -> None:
        self.readings.update(readings)

    def note_global(self, name: str, path: Path | None = None) -> None:
        self.readings.add(Reading(str(path or ""), name=name))

    def _depend_on_all_of(self, name: str, state: str) -> None:
        self.looked_at[name] = state
        self.readings.add(Reading(name))

    def parsed_functions(self) -> Iterator[Reading]:
        """All that a walk can have read of its files, besides their top levels and what the index says."""
        for name in self.looked_at:
            if not name.endswith(FOLDER) and (loaded := self._loaded.get(path := Path(name))):
                is_whole = not loaded.summary or path in self.unreadable
                functions = loaded.summary.parsed_functions() if loaded.summary and not is_whole else [()]
                yield from (Reading(name, each) for each in functions)
        for piece in self._read:
            if isinstance(piece, Piece) and (holder := self._loaded.get(piece.path)) and holder.summary:
                read = holder.summary.functions_in(piece.start, piece.end)
                yield from (Reading(str(piece.path), each) for each in read)

    def body_of(self, function: nodes.FunctionDef) -> nodes.Code | None:
        self._read.add(function.piece)
        return function.code

    def source(self, path: Path) -> Source:
        """Raises UnreadableFile."""
        loaded = self._load(path)
        if loaded.summary is None:
            raise loaded.fault or UnreadableFile("it is missing")
        return loaded.summary.source

    def fault(self, path: Path) -> UnreadableFile | None:
        loaded = self._load(path)
        if launch_format(path.name) or (loaded.summary and loaded.summary.source.launch_format):
            return None
        return loaded.fault or (loaded.summary.fault if loaded.summary else None)

    def launch_file(self, path: Path, format: LaunchFormat) -> str | None:
        summary, fault, _ = self._load(path)
        if fault and launch_format(path.name) == format and self._disk.tree.is_file(path):
            cause = fault.cause.replace("Python", "bash" if format == "shell" else "devlint")
            self.cuts.append(Cut(path, None, 1, f"this launch file cannot be read: {cause}"))
        source = summary.source if summary and summary.source.launch_format == format else None
        return source.code if source and is_bash(source.code) else None

    def launch_format(self, path: Path) -> LaunchFormat:
        return launch_format(path.name) or "shell"

    def note_unreadable(self, path: Path) -> None:
        self.unreadable.add(path)

    def is_file(self, path: Path) -> bool:
        return path.name in self._listing(os.path.dirname(path), self.looked_at)

    def names_in(self, folder: Path) -> list[str]:
        name = self._name_in_project(folder)
        if name is None or not self._disk.tree.is_dir(name):
            self.text(folder)  # Which notes that it is missing.
            return []
        self.looked_at[name + EVERY_NAME] = self._disk.state(name + EVERY_NAME)
        return self._disk.names_in(name)

    def module_in(self, folder: Path, name: str) -> Found | None:
        modules = self._folder(folder).modules
        if name not in modules:
            return None
        if (known := modules[name]) is None:
            seen: dict[str, str] = {}
            file, inner = locate(lambda each: self._listing(each, seen), str(folder), name)
            found = Found(Path(file) if file else None, (Path(inner),) if inner else ())
            known = modules[name] = found, seen if len(seen) > 1 else None
        if known[1]:
            self.looked_at.update(known[1])
        return known[0]

    def _name_in_project(self, path: Path) -> str | None:
        name = os.path.normpath(spelled_from(self._root, path))
        return name if "\0" not in name and Path(name).is_relative_to(self._root) else None

    def text(self, path: Path) -> str | None:
        if (name := self._name_in_project(path)) is None:
            return None
        try:
            data = self._disk.read(name)
        except UnreadableFile:
            # The name may be a value from a command line, so a missing folder stands for all that it lacks.
            while not self._disk.tree.exists(folder := os.path.dirname(name)) and folder != name:
                name = folder
            self.looked_at[name] = self._disk.state(name)
            return None
        self._depend_on_all_of(name, digest(data))
        return decode_config(data) if len(data) <= _MAX_TEXT_BYTES else None

    def config(self, path: Path, syntax: str) -> Config | None:
        if (name := self._name_in_project(path)) is None:
            return None
        self._depend_on_all_of(name, state := self._disk.state(name))
        if (key := (name, syntax, state)) not in self._configs:
            if len(self._configs) >= _KEPT_CONFIGS:
                del self._configs[next(iter(self._configs))]
            try:
                self._configs[key] = self._parse_config(name, syntax)
            except (UnreadableConfig, UnreadableFile) as fault:
                self._configs[key] = fault.cause if isinstance(fault, UnreadableFile) else str(fault)
        found = self._configs[key]
        if isinstance(found, str):
            self.warnings.add(f"{name}: its settings are unknown, because {found}")
            return None
        return found

    def _parse_config(self, name: str, syntax: str) -> Config | None:
        if name not in self._disk.overlay and not self._disk.tree.is_file(name):
            return None
        data = self._disk.read(name)
        if len(data) > _MAX_TEXT_BYTES:
            raise UnreadableConfig("it is larger than 1 MiB")
        label = Path(name).relative_to(self._root).as_posix()
        return parse_config(ConfigFile(Path(name), label, decode_config(data).removeprefix("\ufeff")), syntax)

    def check_interrupt(self) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt

    def _listing(self, folder: str, seen: dict[str, str]) -> frozenset[str]:
        seen[sys.intern(folder + FOLDER)] = self._disk.state(folder + FOLDER)
        return self._disk.listing(folder)

    def _load(self, path: Path) -> _Loaded:
        if path not in self._edited:
            return self._load_unedited(path)
        self.looked_at[str(path)] = self._edited[path].state
        return self._edited[path]

    def _load_unedited(self, path: Path) -> _Loaded:
        self.check_interrupt()
        loaded = self._loaded.pop(path, None)
        if loaded is None:
            loaded = self._take_or_read(path)
            self._size += loaded.size
        self._loaded[path] = loaded
        self.looked_at[str(path)] = loaded.state
        return loaded

    def _for_index(self, path: Path) -> ModuleSummary | None:
        """No walk holds on to such a file, so it can be dropped at any time."""
        loaded = self._loaded.get(path)
        if loaded is None:
            self.check_interrupt()
            loaded = self._take_or_read(path)
            while self._indexed_size > _KEPT_FOR_THE_INDEX:
                self._take_or_read(next(iter(self._only_indexed)))
            self._only_indexed[path] = loaded
            self._indexed_size += loaded.size
        self.looked_at[str(path)] = loaded.state
        return loaded.summary

    def _take_or_read(self, path: Path) -> _Loaded:
        if loaded := self._only_indexed.pop(path, None):
            self._indexed_size -= loaded.size
            return loaded
        try:
            return self._parse(path, self._disk.read(str(path)))
        except UnreadableFile as fault:
            return _Loaded(None, fault, self._disk.state(str(path)))

    def _with_edits(self, path: Path, edits: tuple[Edit, ...]) -> _Loaded:
        original = self._load(path)
        edited = self._parse(path, self.source(path).edited(edit for edit in edits if edit.path == path))
        if edited.summary:
            edited.summary.original = original.summary
        return edited._replace(state=original.state)

    def _parse(self, path: Path, data: bytes) -> _Loaded:
        source: Source | None
        try:
            source, fault = load_source(path, data), None
        except UnreadableFile as error:
            source, fault = error.salvaged, error
        label = label_of(path, self._project.installed_in(path) or self._root)
        return _Loaded(
            ModuleSummary(source, label, use_outline=self.use_outline) if source else None,
            fault,
            digest(data),
        )
