"""Messages and progress bars. They go to standard error, and users' text is never markup."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")

_console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str) -> None:
    _console.print(message)


def progress(items: Sequence[T], description: str) -> Iterable[T]:
    """Iterate under a bar, where there is a terminal to draw it on."""
    if not _console.is_terminal:
        return items
    return track(items, description, console=_console, transient=True)


def brief(setting: object) -> str:
    return f"{setting:.3g}" if isinstance(setting, float) else str(setting)


def tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{reason}: {count:,}" for reason, count in counts.items()) or "none"
