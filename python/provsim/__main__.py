"""The commands that the package installs. Each hands its process over to the driver."""

import os
import signal
import sys
from pathlib import Path

from provsim._driver import driver_path


def _become(program: Path) -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the driver would inherit that
    os.execv(program, [str(program), *sys.argv[1:]])


def main() -> None:
    _become(driver_path())


def kubectl_plugin() -> None:
    _become(driver_path().with_name("kubectl-provsim"))


if __name__ == "__main__":
    main()
