"""Options, progress, errors and output that every command shares."""

import getpass
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from rich.console import Console
from rich.progress import Progress as ProgressBars
from rich.progress import TaskID

from liverrisk import logs, settings
from liverrisk.records.access import Actor, Role
from liverrisk.records.errors import RefusedError, StorageError
from liverrisk.records.progress import Progress
from liverrisk.reports import terminal


def day_option(name: str, description: str) -> Any:
    return typer.Option(name, formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=description)


Db = Annotated[Path | None, typer.Option(envvar=settings.REGISTRY_VARIABLE, help="The registry.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
AsOf = Annotated[datetime | None, day_option("--as-of", "Use only records up to this day.")]
Activate = Annotated[bool, typer.Option("--activate", help="Use it, if it passes.")]
By = Annotated[str | None, typer.Option(help="Who activates it.")]


def check_activation(activate: bool, by: str | None) -> None:
    if activate and not (by or "").strip():
        raise typer.BadParameter("--activate needs --by NAME.")


def operator(name: str | None = None) -> Actor:
    """Whoever can open the file can do anything to it, so a command checks no role."""
    return Actor(getpass.getuser() if name is None else name.strip(), Role.ADMINISTRATOR)


def existing(db: Path | None) -> Any:
    from liverrisk.registry.database import Registry

    return Registry(db or settings.registry_path(), create=False)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    tasks: dict[str, TaskID] = {}
    console = Console(stderr=True)
    with ProgressBars(
        console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    ) as bars:

        def report(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
                if not console.is_terminal:
                    console.print(f"{stage}...")
            bars.update(tasks[stage], completed=done, total=total)

        yield report


@contextmanager
def refusals(as_json: bool) -> Iterator[None]:
    try:
        yield
    except (RefusedError, StorageError, OSError) as error:
        if as_json:
            print(json.dumps({"error": str(error)}))
        else:
            print(terminal.printable(str(error)), file=sys.stderr)
        raise typer.Exit(1) from error
    except Exception as error:
        if as_json:  # Its message is left out, since it may quote a patient's record.
            print(json.dumps({"error": f"LiverRisk failed with {type(error).__name__}."}))
        print(logs.described(error), file=sys.stderr)
        raise typer.Exit(1) from error


def finish(
    document: Any, as_json: bool, as_text: Callable[[Any], str], *, incomplete: bool = False
) -> NoReturn:
    if as_json:
        print(json.dumps(document, indent=1, default=date.isoformat, allow_nan=False))
    else:
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
        print(terminal.printable(as_text(document)))
    raise typer.Exit(int(incomplete))
