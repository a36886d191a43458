"""`client.py SOCKET python -m lstmcore steps ...`: let the step server run this command.

It ends as the step ended. If the server gives no answer, the command runs in this process instead.
It is started without site-packages, to be quick, so it can import only the standard library.
"""

import marshal
import os
import signal
import socket
import sys
from contextlib import suppress


def ask(address: str, command: list[str]) -> int | None:
    """Return the exit code, or minus the number of the signal that ended the step."""
    arguments = command[command.index("steps") :]
    request = os.getcwd(), dict(os.environ), arguments  # noqa: PTH109 (pathlib is slow to import)
    with suppress(OSError, EOFError), socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        connection.sendall(marshal.dumps(request))
        return marshal.load(connection.makefile("rb"))
    return None


def main(address: str, *command: str) -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    code = ask(address, list(command))
    if code is None:
        os.execv(command[0], command)
    if code < 0:
        signal.raise_signal(-code)
    sys.exit(code)


if __name__ == "__main__":
    main(*sys.argv[1:])
