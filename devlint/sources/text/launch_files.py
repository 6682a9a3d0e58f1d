"""Tell a launch file from Python, and one format of launch file from another."""

import re

from devlint.model.entries import SCRIPT_SUFFIXES, LaunchFormat

_YAML_SUFFIXES = (".yaml", ".yml")
_ONLY_WHEN_GIVEN = (".zsh", ".ksh", ".pbs", ".env", ".envrc", ".bashrc", ".zshrc", ".profile")
_SHEBANG = re.compile(rb"(?:\xef\xbb\xbf)?#!.*?[/ ](\w*sh)\b")
_OTHER_LANGUAGE = re.compile(r"#!.*?[/ ](?:t?csh|fish|python[\d.]*|perl|expect)(?!\S)")
_MAKEFILE = re.compile(r"(?:GNUm|[Mm])akefile|.+\.mk")
_DOCKERFILE = re.compile(r"(?i)(?:docker|container)file(?:[-_.].*)?|.*[-_.](?:docker|container)file")
_ABOUT_A_DOCKERFILE = (".dockerignore", ".md", ".rst", ".json", ".pyc", ".pyi", ".bak", ".orig")
_SERVICES = re.compile(rb"""(?:^(?:\xef\xbb\xbf)?'?|[\r\n]'?|["{])services["']? *:""")
_CONTAINERS = re.compile(rb"""containers["']? *:""")


def launch_format(name: str, start: bytes = b"") -> LaunchFormat | None:
    """By its name or, if that is not Python's either, by its first line."""
    if name.lower().endswith((".py", ".ipynb")):
        return None
    if name.lower().endswith((*SCRIPT_SUFFIXES, *_ONLY_WHEN_GIVEN)):
        return "shell"
    return named_format(name) or ("shell" if _SHEBANG.match(start) else None)


def named_format(name: str) -> LaunchFormat | None:
    """The formats other than shell. Most YAML is no launch file: see `describes_containers`."""
    if name.lower().endswith(_YAML_SUFFIXES):
        return "yaml"
    if _MAKEFILE.fullmatch(name):
        return "make"
    is_dockerfile = _DOCKERFILE.fullmatch(name) and not name.lower().endswith(_ABOUT_A_DOCKERFILE)
    return "dockerfile" if is_dockerfile else None


def describes_containers(yaml: bytes) -> bool:
    """Whether it may be a compose file or a Kubernetes manifest. This spares other YAML from being parsed."""
    if b"services" in yaml and _SERVICES.search(yaml):
        return True
    return b"apiVersion" in yaml and _CONTAINERS.search(yaml) is not None


def is_bash(text: str) -> bool:
    return _OTHER_LANGUAGE.match(text) is None
