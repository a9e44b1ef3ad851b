"""These caches live as long as what they are about."""

import sys
from collections.abc import Callable, Hashable
from functools import wraps
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, TypeVarTuple

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property as cached_property
else:

    class cached_property:
        """As in Python 3.12, this has no lock, which costs more than most facts about a function do."""

        def __init__(self, compute: Callable[[Any], object]) -> None:
            self._compute, self._name = compute, compute.__name__

        def __get__(self, holder: object, kind: object = None) -> object:
            if holder is None:
                return self
            value = holder.__dict__[self._name] = self._compute(holder)
            return value


class Memo(dict[Hashable, Any]):
    """Unlike a plain `dict`, it can be referred to weakly."""

    __slots__ = ("__weakref__",)


class _HasMemo(Protocol):
    @property
    def memo(self) -> Memo: ...


class _HasText(Protocol):
    @property
    def text_memo(self) -> Memo: ...


Holder = TypeVar("Holder", bound=_HasMemo)
Code = TypeVar("Code", bound=_HasText)
Others = TypeVarTuple("Others")
Result = TypeVar("Result")
_UNKNOWN: Any = object()


def remembered(compute: Callable[[Holder, *Others], Result]) -> Callable[[Holder, *Others], Result]:
    """This keeps each result with the first argument: a project, or a module or a part of one.

    A module outlasts its project, so what is kept with it must depend on no other file.
    """

    @wraps(compute)
    def recall(holder: Holder, /, *others: *Others) -> Result:
        memo, key = holder.memo, (compute, others) if others else compute
        result: Result = memo.get(key, _UNKNOWN)
        if result is _UNKNOWN:
            result = memo[key] = compute(holder, *others)
        return result

    return recall


def by_text(compute: Callable[[Code, *Others], Result]) -> Callable[[Code, *Others], Result]:
    """The result is worked out once for all functions with the same text, in any file and any version of it.

    The result must follow from that text alone, and hold no node.
    """

    @wraps(compute)
    def recall(function: Code, /, *others: *Others) -> Result:
        memo, key = function.text_memo, (compute, others) if others else compute
        result: Result = memo.get(key, _UNKNOWN)
        if result is _UNKNOWN:
            result = memo[key] = compute(function, *others)
        return result

    return recall
