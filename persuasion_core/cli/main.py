"""The `persuasion` command. The commands' imports are lazy, so that `--help` is quick."""

import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from persuasion_core.cli import demo, export, history, incidents, inspect, look, run, simulate, study
from persuasion_core.cli.console import errors, shown
from persuasion_core.errors import PersuasionError
from persuasion_core.pipeline.failures import PANDAS_WARNING, plain_errors
from persuasion_core.version import __version__

app = typer.Typer(
    help="How much of each item's star rating is its own quality, and how much is following earlier reviews.",
    epilog="New here? Run `persuasion demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for panel, commands in {
    "Fit": (inspect.inspect, run.run, demo.demo),
    "Look": (look.report, look.show, incidents.incidents, export.export),
    "Study": (study.forecast, study.backtest, simulate.simulate),
    "Operate": (history.runs, history.rollback, history.prune),
}.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"persuasion {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _told(error: PersuasionError) -> str:
    """The message with its notes. One that ends in a setting still does, so that it can be pasted."""
    message, notes = str(error), getattr(error, "__notes__", [])
    return " ".join([message, *notes] if message.endswith((".", "?")) else [*notes, message])


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit: 0 done, 1 failed, 2 bad input, 3 not published."""
    signals: list[int] = []

    def stop(number: int, _: object) -> None:
        # An exception lets the run clean up. After any other kind, py4j would give each later call to the JVM
        # the answer to the one before.
        signals.append(number)
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):  # Ctrl-C, and a scheduler's way to stop a task
        signal.signal(number, stop)
    # py4j logs a trace whenever a call is cut short. The error reaches us as well.
    logging.getLogger().addHandler(logging.NullHandler())
    warnings.filterwarnings("ignore", PANDAS_WARNING)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        with plain_errors():
            app(arguments, prog_name="persuasion")
    except PersuasionError as error:
        if os.environ.get("PERSUASION_DEBUG"):
            raise
        if not signals:  # or the error is only the signal's echo
            errors.print(shown(_told(error), keep="\n"), style="red")
        sys.exit(error.exit_code)
    finally:
        if signals:
            sys.exit(128 + signals[0])
