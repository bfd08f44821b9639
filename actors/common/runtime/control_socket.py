"""Where the control socket is. The CLI imports this, so it stays light."""

import contextlib
from pathlib import Path

from supervisors.keeper.sockets import address_of

NAME = "control.sock"
LONGEST_LINE = 16 << 20


def address(data_dir: Path) -> contextlib.AbstractContextManager[str]:
    return address_of(str(data_dir / NAME))
