"""Progress on stderr: one live line on a terminal, and a few plain lines in a log."""

from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

_LOGGED_STEPS = 5


class Status:
    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._progress = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[detail]}", markup=False),
            TimeElapsedColumn(),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            disable=not self._console.is_interactive,
        )
        self._task = self._progress.add_task("", total=None, detail="")
        self._share = 0.0

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._progress.disable:
            self._progress.stop()

    def begin(self, activity: str) -> None:
        self._progress.remove_task(self._task)
        self._task = self._progress.add_task(activity, total=None, detail="")
        self._share = 0.0
        if self._progress.disable:
            self._console.print(activity)

    def count(self, posts: int) -> None:
        """For an activity of unknown length."""
        self.detail(f"{posts:,}")

    def detail(self, text: str) -> None:
        self._progress.update(self._task, detail=text)

    def say(self, line: str) -> None:
        """It stays, on a terminal too."""
        self._console.print(line)

    def advance_to(self, share: float) -> None:
        """Never goes back, though subtasks report out of order and a restart repeats some batches."""
        if self._progress.disable and int(share * _LOGGED_STEPS) > int(self._share * _LOGGED_STEPS):
            self._console.print(f"  {share:.0%}")
        self._share = max(share, self._share)
        # The bar's clock would stop at the total, and the last batch is still being worked on then.
        self._progress.update(self._task, total=1.01, completed=self._share, detail=f"{self._share:.0%}")
