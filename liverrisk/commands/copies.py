"""`liverrisk backup`, `restore` and `export`."""

from pathlib import Path
from typing import Annotated

import typer

from liverrisk import settings
from liverrisk.commands.common import (
    AsJson,
    Db,
    existing,
    finish,
    operator,
    progress_bars,
    refusals,
)

copies = typer.Typer()


@copies.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A file that does not exist yet.")],
    db: Db = None,
    as_json: AsJson = False,
) -> None:
    """Copy the registry, and verify the copy by reopening it."""
    from liverrisk.workflows.backups import back_up

    with refusals(as_json), existing(db) as registry:
        back_up(registry, operator(), file)
    document = {"file": str(file), "bytes": file.stat().st_size}
    finish(document, as_json, lambda _: f"Backed up to {file}, and verified.")


@copies.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A backup.")], db: Db = None, as_json: AsJson = False
) -> None:
    """Make a backup the registry. One that is there already is kept among the backups."""
    from liverrisk.workflows import backups

    with refusals(as_json):
        path = db or settings.registry_path()
        kept = backups.restore(file, path, operator())
    text = f"Restored to {path}." + f" The registry that was there is now {kept}." * bool(kept)
    finish({"db": str(path), "replaced_kept_as": kept and str(kept)}, as_json, lambda _: text)


@copies.command()
def export(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    db: Db = None,
    as_json: AsJson = False,
) -> None:
    """Write every table as Parquet, with the original files."""
    from liverrisk.workflows import backups

    with refusals(as_json), existing(db) as registry, progress_bars() as progress:
        rows, files = backups.export(registry, operator(), folder, progress)
    document = {"folder": str(folder), "tables": rows, "files": files}
    finish(
        document | {"simulated": registry.simulated},
        as_json,
        lambda _: f"{len(rows)} tables and {files:,} files are in {folder}.",
    )
