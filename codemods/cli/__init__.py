"""This package holds the Typer commands. Each imports what it needs when it runs, so that `--help` stays quick."""

import gc
import os
import signal
import sys

from codemods.ui import streams


def main() -> None:
    # Syntax trees are many small objects without cycles; collecting as they grow doubles the run.
    gc.set_threshold(3_000_000, 50, 100)
    sys.set_int_max_str_digits(100_000)  # A key that a test writes in hex can be too long for `repr`.
    streams.set_up()
    try:
        try:
            from codemods.cli.commands import app

            app(prog_name="codemods")
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # The reader has seen enough.
        streams.discard(sys.stdout)
        sys.exit(1)
    except Exception as error:
        if os.environ.get("CODEMODS_DEBUG"):
            raise
        from codemods.model import CodemodsError
        from codemods.ui.console import fail

        if isinstance(error, CodemodsError | OSError):
            fail(str(error))
        else:
            fail(f"a bug in codemods: {type(error).__name__}: {error}. Set CODEMODS_DEBUG=1 to see where.")
        streams.discard(sys.stdout)  # If it is full, Python's last flush would change the exit status.
        sys.exit(2)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Nothing is left to interrupt but the clean-up.
        gc.freeze()  # This spares a last collection at exit.
