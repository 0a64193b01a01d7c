"""The command line: one file for each command, which imports what it needs only when it runs."""

import atexit
import gc
import io
import os
import sys
import warnings
from importlib import import_module
from typing import Any

import click

_BY_READER = {
    "To review an audit": ("trace", "validate", "derive", "analyze"),
    "To write and publish a card": ("init", "import", "migrate", "render", "export"),
    "To run an audit": ("run", "score"),
    "To gate a release": ("diff", "outputs", "compare"),
    "To look something up": ("explain", "schema"),
}
_COMMANDS = [name for names in _BY_READER.values() for name in names]
CANNOT_RUN = 2

# jsonschema imports these if they are installed, for formats that cards do not use. The first takes a second.
_UNUSED = ("rfc3987_syntax", "isoduration", "rfc3986_validator")
_UNUSED_BY_DECODER = ("soupsieve", "charset_normalizer", "chardet", "lxml", "html5lib")
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command: click.Command | None = None
        if cmd_name in _COMMANDS:
            command = import_module(_module(cmd_name)).command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for reader, names in _BY_READER.items():
            with formatter.section(reader):
                formatter.write_dl(
                    [(x.ljust(width), import_module(_module(x)).command.short_help) for x in names]
                )

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as error:  # noqa: BLE001 - a user gets a message, never a traceback
            if os.environ.get("FAIRNESS_CARD_TRACEBACK"):
                _raise_unless_expected(error)
            from fairness_card.cli.output import complain

            complain(error)
            ctx.exit(CANNOT_RUN)


def _raise_unless_expected(error: Exception) -> None:
    from fairness_card.findings import CannotRunError

    if not isinstance(error, CannotRunError):
        raise error


def _module(command: str) -> str:
    return f"{__name__}.{'import_' if command == 'import' else command}"


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="fairness-card")
@click.pass_context
def main(context: click.Context) -> None:
    """Check a Fairness Card: its disclosures, and every number against its tables.

    Exit codes: 0 passed, 1 the input has errors, 2 the command could not run.
    """
    trim(context.invoked_subcommand)


def trim(command: str | None) -> None:
    """Skips work that a short-lived process need not do. The Python functions never call this."""
    for name in _UNUSED:
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]
    if command in ("validate", "derive") and "numpy" not in sys.modules:
        # They multiply no matrices, and OpenBLAS would start a spinning thread for each core.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Of beautifulsoup4 they use only its decoder, and they have no use for pydantic's plug-ins.
        sys.modules.update(dict.fromkeys(_UNUSED_BY_DECODER))  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "The soupsieve package")
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
        # Imports make many objects and no garbage, and nothing needs collecting at the exit.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
