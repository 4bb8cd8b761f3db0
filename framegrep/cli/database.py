"""`framegrep sources`, `framegrep backup` and `framegrep check`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
lazy from rich.console import Console
lazy from rich.table import Column, Table

import framegrep
from framegrep.cli import options, output
from framegrep.timing import clock

sources = typer.Typer()


@sources.callback(invoke_without_command=True)
def list_sources(context: typer.Context, db: options.Db = None, as_json: options.Json = False) -> None:
    """List what has been indexed."""
    context.obj = db, as_json
    if context.invoked_subcommand:
        return
    with framegrep.open(db) as library:
        found = library.sources()
    if as_json:
        for source in found:
            output.print_json(source._asdict())
    elif not found:
        output.say("nothing has been indexed yet: run `framegrep index PATH`")
    elif sys.stdout.isatty():
        _print_table(found)
    else:
        for source in found:
            print(*_fields(source), sep="\t")


def _fields(source: framegrep.SourceInfo) -> list[str]:
    state = f"{source.state} {source.progress:.0%}" if source.progress < 1 else source.state
    length = clock(source.duration) if source.duration or source.began else "image"
    fields = source.name, state + ", damaged" * bool(source.damage), length, str(source.sightings), source.model
    return [*map(output.printable, fields), source.preset]


def _print_table(found: list[framegrep.SourceInfo]) -> None:
    numbers = Column("length", justify="right"), Column("sightings", justify="right")
    table = Table(Column("source", overflow="fold"), "state", *numbers, "model", "preset", box=None, pad_edge=False)
    for source in found:
        table.add_row(*_fields(source._replace(name=output.short(source.name))))
    Console(markup=False, emoji=False, highlight=False).print(table)


@sources.command()
def remove(
    context: typer.Context,
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="Sources, or folders that hold them.")],
    purge: Annotated[bool, typer.Option("--purge", help="Delete a live source's history too.")] = False,
    db: options.Db = None,
    as_json: options.Json = False,
) -> None:
    """Forget the sightings of files, and stop live sources. Your files are left alone."""
    outer_db, outer_json = context.obj
    with framegrep.open(db or outer_db, create=False) as library:
        removed = library.remove(names, purge=purge)
        kept = {each.name for each in library.sources() if each.began}
    for name in removed:
        if as_json or outer_json:
            output.print_json({"source": name, "status": "stopped" if name in kept else "removed"})
        else:
            output.say(f"stopped {name}; --purge deletes its history too" if name in kept else f"removed {name}")


def backup(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, which is then a database itself.")],
    db: options.Db = None,
    as_json: options.Json = False,
) -> None:
    """Copy the database as it is now, also while it is being served or indexed."""
    with framegrep.open(db, create=False) as library:
        library.backup(folder)
    if as_json:
        output.print_json({"backup": str(folder)})


def check(
    repair: Annotated[bool, typer.Option("--repair", help="Rebuild the postings, and forget damaged files.")] = False,
    db: options.Db = None,
    as_json: options.Json = False,
) -> None:
    """Check that the database is whole."""
    with framegrep.open(db, create=False) as library:
        problems = library.check(repair=repair)
        found = [] if problems else library.sources()
    if as_json:
        output.print_json({"ok": not problems, "problems": problems})
    elif problems:
        print(*map(output.printable, problems), sep="\n")
        last_resort = "restore it from a backup, or index into a new one"
        output.say(f"the database is damaged: {last_resort if repair else 'try `framegrep check --repair`'}")
    else:
        print(f"ok: {len(found)} source(s), {sum(source.sightings for source in found)} sighting(s)")
    raise typer.Exit(2 if problems else 0)
