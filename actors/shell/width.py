"""Fitting a full-screen program to a phone."""

from actors.messages import TERMINAL, Button
from actors.shell import views
from actors.shell.command import Command
from actors.shell.session import Session
from supervisors.keeper.bash import COLUMNS

PHONE_COLUMNS = 44


class Width:
    def __init__(self) -> None:
        # The command whose width is settled, by FRIDAY or by the owner.
        self._settled_for = ""

    def choose(self, session: Session, command: Command, *, is_wide: bool) -> None:
        self._settled_for = command.call.id
        session.order("resize", command=command.call.id, columns=COLUMNS if is_wide else PHONE_COLUMNS)

    def fit(self, session: Session, command: Command) -> None:
        """A dialog keeps its width, which a narrower screen would cut. It is told by its margin."""
        text, capture = command.progress.text, command.capture
        if not capture.on_own_screen:
            if capture.columns != COLUMNS and self._settled_for:
                self.choose(session, command, is_wide=True)
            self._settled_for = ""
            return
        is_open = self._settled_for != command.call.id and command.call.chat != TERMINAL
        if is_open and views.width_of(text) > PHONE_COLUMNS and not command.progress.is_dialog:
            self.choose(session, command, is_wide=False)

    @staticmethod
    def buttons(command: Command) -> tuple[Button, ...]:
        if not command.progress.on_screen or command.call.chat == TERMINAL:
            return ()
        wanted = "narrow" if command.capture.columns == COLUMNS else "wide"
        return (Button(f"↔ {wanted.title()}", "press_key", f"{command.display.choice}:{wanted}"),)
