"""Recording a command, and making a call of that record again after a restart."""

import time
from dataclasses import replace

from actors.common.runtime.actor import Shared
from actors.common.storage.commands import StoredCommand
from actors.messages import NOTIFIER, Call, Turn
from actors.shell.orders import RunCommand


def stored(shared: Shared, shell_id: str, order: RunCommand, first_number: int) -> StoredCommand:
    call, text = order.call, shared.redact.strictly(order.heading or order.text)
    return StoredCommand(
        id=call.id,
        chat=call.chat,
        shell=shell_id,
        host=call.host or "",
        folder=call.cwd,
        text=text,
        is_exact=text == order.text,
        origin=call.origin,
        turn=Turn(call.turn.id, call.turn.message, call.turn.sent_at),
        reply_to=call.reply_to,
        run_id=shared.hosts.run_id,
        started_at=time.time(),
        first_number=first_number,
        is_typed=order.is_typed,
        in_background=order.in_background,
        watched=call.watched,
    )


def taken_up(shared: Shared, command: StoredCommand) -> RunCommand:
    """If the model or trigger that ran it is gone, it has become the owner's job."""
    args = {"command": command.text}
    call = Call("shell", args, command.origin, command.chat, command.turn, command.reply_to, command.id)
    call = replace(call, host=command.host, cwd=command.folder, watched=command.watched)
    if command.reply_to == NOTIFIER or command.run_id == shared.hosts.run_id:
        return RunCommand(
            call, command.text, command.text, in_background=command.in_background, is_typed=command.is_typed
        )
    return RunCommand(replace(call, reply_to=NOTIFIER, turn=Turn(command.id)), command.text, in_background=True)
