"""The `plastica` command: this process becomes the compiled program that the wheel carries."""

import os
import signal
import sys
from typing import NoReturn

from plastica._native import built_file


def main() -> NoReturn:
    for number in signal.SIGPIPE, signal.SIGXFSZ:  # Python ignores these, and exec would too
        signal.signal(number, signal.SIG_DFL)
    command = str(built_file("plastica"))
    os.execv(command, [command, *sys.argv[1:]])


if __name__ == "__main__":
    main()
