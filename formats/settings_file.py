"""Settings from YAML, with messages that name the setting at fault."""

import difflib
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from ..models.errors import InputError

Kind = TypeVar("Kind", bound=msgspec.Struct)

_PROBLEM = re.compile(r"(?P<problem>.*?)(?: - at `\$\.?(?P<path>.*)`)?", re.DOTALL)
_UNKNOWN_FIELD = re.compile(r"Object contains unknown field `(.*)`", re.DOTALL)


def read_settings(path: Path, kind: type[Kind]) -> Kind:
    """The settings in a YAML file. Whatever it leaves out keeps its default."""
    try:
        values = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:  # an impossible date is a ValueError
        cause = " ".join(str(error).split())
        if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
            cause = f"line {error.problem_mark.line + 1}: {error.problem}"
        raise InputError(f"{path} is not valid YAML: {cause}") from None
    return convert_settings({} if values is None else values, kind, str(path))


def convert_settings(values: Any, kind: type[Kind], source: str) -> Kind:
    """Validate nested mappings as settings. `source` tells the user where they came from."""
    if not isinstance(values, dict):
        raise InputError(f"{source}: expected sections of settings, such as `job: {{parallelism: 2}}`")
    # A section whose every line is commented out is null in YAML.
    sections = {name: value for name, value in values.items() if value is not None}
    try:
        # Not strict, because YAML 1.1 takes 1e-5 for a string.
        return msgspec.convert(sections, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{source}: {_explain(str(error), kind)}") from None


def _explain(message: str, kind: type[msgspec.Struct]) -> str:
    parts = _PROBLEM.fullmatch(message)
    assert parts is not None
    problem, path = parts["problem"], parts["path"]
    if unknown := _UNKNOWN_FIELD.fullmatch(problem):
        name = f"{path}.{unknown[1]}" if path else unknown[1]
        close = difflib.get_close_matches(name, _dotted_names(msgspec.to_builtins(kind())), n=1)
        return f"there is no setting {name}" + (f" (did you mean {close[0]}?)" if close else "")
    return f"{path}: {problem}" if path else problem


def _dotted_names(values: dict[str, Any]) -> list[str]:
    sections = {name: _dotted_names(value) for name, value in values.items() if isinstance(value, dict)}
    return [*values, *(f"{section}.{name}" for section, names in sections.items() for name in names)]
