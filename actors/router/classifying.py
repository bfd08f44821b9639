"""The router's side of the classifier: whether to ask it, how warily, and fetching its model."""

import re
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from actors.common.runtime.actor import FridayActor
from actors.common.runtime.models import embedding_folder
from actors.router.help import small_talk
from actors.router.meaning.guess import Guess
from actors.router.recipients import Scene
from actors.router.rules import Rules
from actors.router.talk import REMEMBERED_FOR

if TYPE_CHECKING:
    from actors.router.meaning.guesser import Guesser

# In the midst of questions about a document, or of a talk with the model, most messages are more of the same.
WARINESS_IN_CONTEXT = 0.15
_COULD_ASK_A_DOCUMENT = r"(?i)(?!.*\b(?:my|machine|server|box|computer|pc|now|today|tomorrow)\b)(?:wh|how |is there)"


class Classifying:
    def __init__(self, router: FridayActor) -> None:
        self._router = router
        self._guesser: Guesser | None = None
        self._starting = threading.Lock()

    def _started(self) -> "Guesser":
        from actors.router.meaning.guesser import Guesser

        with self._starting:
            router = self._router
            self._guesser = self._guesser or Guesser(router.settings, router.supervisor.timers, router.child_failed)
            return self._guesser

    @property
    def trouble(self) -> str | None:
        return self._guesser.trouble if self._guesser else None

    @property
    def pid(self) -> int | None:
        return self._guesser.pid if self._guesser else None

    def close(self) -> None:
        if self._guesser:
            self._guesser.close()

    def likely_tools(self, text: str, rules: Rules) -> tuple[str, ...]:
        """It blocks. For a model, which is not kept waiting for n-grams to be learned."""
        return self._started().likely_tools(text, rules) if embedding_folder(self._router.settings) else ()

    def learn_if_new(self, rules: Rules) -> None:
        """It blocks. After an install or an upgrade, so that no request has to wait for that."""
        settings = self._router.settings
        learned_at = max((file.stat().st_mtime for file in settings.learned_dir.glob("vectors-*.npz")), default=0)
        if learned_at < Path(__file__).stat().st_mtime and embedding_folder(settings):
            self._started().learn(rules)

    def begin(self, scene: Scene, then: Callable[[Guess], None]) -> bool:
        """False if there is no use in asking."""
        router, chat, turn, text = self._router, scene.chat, scene.incoming.turn, scene.incoming.text.strip()
        if router.shared.mode == "questions" or small_talk(text):
            return False
        guesser, has_documents = self._started(), chat.has_documents or chat.just_uploaded
        if guesser.wants_model:
            router.beside(lambda: guesser.fetch(scene.rules))
        if scene.has_model and (turn.quoted or not embedding_folder(router.settings)):
            return False
        is_with_model = chat.talk.is_with_model and turn.sent_at - chat.talk.at < REMEMBERED_FOR
        wariness = WARINESS_IN_CONTEXT if has_documents or is_with_model or scene.incoming.quoted_uploads else 0
        if has_documents and re.match(_COULD_ASK_A_DOCUMENT, text):
            wariness *= 2

        def guess() -> Guess:
            found = guesser.guess(text, scene.rules, wariness)
            lacks_something = any(scene.rules.catalogue.by_name[step.tool].missing(step.args) for step in found.sure)
            # They can make more of it than a question about what is missing would.
            return Guess() if lacks_something and (scene.has_model or has_documents) else found

        router.beside(guess, then)
        return True
