"""The part of `dataclasses` that the agent uses, made to be quick to start.

`dataclasses` imports `inspect`, and compiles six methods for each class. That took a third of an agent's
start, at every connection. To msgspec and to `dataclasses` itself, these classes are dataclasses.
"""

from __future__ import annotations

from operator import attrgetter
from typing import TYPE_CHECKING, Any, Callable

__all__ = ["dataclass", "field", "replace"]

_REQUIRED = object()


class _Factory:
    def __init__(self, *, default_factory: Callable[[], object]) -> None:
        self.make = default_factory


class _AsInDataclasses:
    """An attribute by which others know a dataclass. It is taken from a real one, when first asked for."""

    def __init__(self, cls: type, name: str, defaults: dict[str, object], *, frozen: bool) -> None:
        self._cls, self._name, self._defaults, self._frozen = cls, name, defaults, frozen

    def __get__(self, *_: object) -> object:
        import dataclasses

        body = {
            name: dataclasses.field(default_factory=given.make) if isinstance(given, _Factory) else given
            for name, given in self._defaults.items()
            if given is not _REQUIRED
        }
        twin = type(self._cls.__name__, (), {**body, "__annotations__": self._cls.__annotations__})
        value = getattr(dataclasses.dataclass(frozen=self._frozen)(twin), self._name)
        setattr(self._cls, self._name, value)
        return value


def _dataclass(cls: Any = None, *, frozen: bool = False) -> Any:
    if cls is None:
        return lambda cls: _dataclass(cls, frozen=frozen)
    defaults = {name: vars(cls).get(name, _REQUIRED) for name in cls.__annotations__}
    for name in (name for name, given in defaults.items() if isinstance(given, _Factory)):
        delattr(cls, name)  # or msgspec would take the factory itself for a missing value
    values_of = attrgetter(*defaults)

    def equals(self: object, other: object) -> object:
        return values_of(self) == values_of(other) if type(other) is type(self) else NotImplemented

    cls.__init__, cls.__eq__, cls.__repr__ = _constructor(defaults), equals, _described
    cls.__hash__ = (lambda self: hash(values_of(self))) if frozen else None
    cls._fields = tuple(defaults)
    if frozen:
        cls.__setattr__ = cls.__delattr__ = _refuse
    for name in ("__dataclass_fields__", "__dataclass_params__"):
        setattr(cls, name, _AsInDataclasses(cls, name, defaults, frozen=frozen))
    return cls


def _constructor(defaults: dict[str, object]) -> Any:
    """The one method that is worth compiling, as each job makes a dozen records."""
    parameters = [name if given is _REQUIRED else f"{name}=_{name}" for name, given in defaults.items()]
    values = [
        f"{name!r}: {name}" + (f".make() if {name} is _{name} else {name}" if type(given) is _Factory else "")
        for name, given in defaults.items()
    ]
    names = {f"_{name}": given for name, given in defaults.items()}
    exec(f"def __init__(self, {', '.join(parameters)}): self.__dict__.update({{{', '.join(values)}}})", names)
    return names["__init__"]


def _replace(record: Any, /, **changes: object) -> Any:
    return type(record)(**{**{name: getattr(record, name) for name in record._fields}, **changes})


def _described(record: Any) -> str:
    values = (f"{name}={getattr(record, name)!r}" for name in record._fields)
    return f"{type(record).__qualname__}({', '.join(values)})"


def _refuse(record: object, name: str, *_: object) -> None:
    raise AttributeError(f"cannot change {name}: a {type(record).__name__} is frozen")


if TYPE_CHECKING:
    from dataclasses import dataclass, field, replace
else:
    dataclass, field, replace = _dataclass, _Factory, _replace
