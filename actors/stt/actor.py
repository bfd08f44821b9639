"""The speech actor. Audio stays on this machine, and only for as long as it is being transcribed."""

import contextlib
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from actors.common.runtime.actor import Shared
from actors.common.runtime.extras import install_hint, is_installed
from actors.common.runtime.models import fetch_model, model_folder
from actors.common.runtime.pool import Pool
from actors.common.runtime.retry import retry
from actors.common.runtime.spool import spool_path
from actors.common.runtime.task import Task
from actors.common.runtime.task_actor import TaskActor
from actors.common.text.formatting import code, fail, italic, lines, say
from actors.common.text.quantities import duration
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, tool
from actors.messages import (
    CHANGES_RECORDS,
    NOTIFIER,
    READS_FILES,
    Attachment,
    Call,
    Origin,
    Reply,
    Show,
    Speak,
    Turn,
    Upload,
)
from actors.stt import LONGEST_SECONDS, languages
from supervisors.actor import Link
from supervisors.side_work import SideWork
from supervisors.worker import JobFailed, Worker, WorkerLost

WHISPER_FILES = ("config.json", "tokenizer.json", "model.safetensors")
TOO_LONG = "That is longer than 30 minutes, which is my limit."
_FAILURES = {
    "Undecodable": "I could not decode that audio. It may be damaged, or not audio at all.",
    "TooLong": TOO_LONG,
}


def _require(extra: str, purpose: str) -> None:
    if not is_installed(extra):
        raise Refusal(f"{purpose}, {install_hint(extra)}.")


class SttActor(TaskActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._pool = Pool(self, "actors.stt.jobs:Speech", 1)

    def close(self) -> None:
        super().close()
        self._pool.close()

    def child_pid(self) -> int | None:
        return self._pool.pid

    def receive(self, message: object) -> None:
        if not isinstance(message, Speak):
            super().receive(message)
        elif self.store.get(f"speak:{message.chat}"):
            self._speak(message)

    def _language(self, clients: str = "") -> str:
        chosen = (
            self.store.get("voice:language"),
            self.settings.speech_language,
            clients,
            self.store.get("client:language"),
        )
        return languages.known(next(filter(None, chosen), "en")) or "auto"

    def _model_name(self, language: str) -> str:
        name = self.settings.speech_model
        english_only = language == "en" and name in ("tiny", "base", "small", "medium")
        if "/" in name:
            return name
        return f"openai/whisper-{name}.en" if english_only else f"openai/whisper-{name}"

    def _model(self, task: Task, language: str) -> str:
        """The folder of a model that is ready to load."""
        name = self._model_name(language)
        source = model_folder(self.settings, name)
        if self.settings.speech_engine == "vosk":
            _require("vosk", "For Vosk")
            if not source.is_dir():
                raise Refusal(
                    "Vosk needs FRIDAY_SPEECH_MODEL set to the folder of a model from alphacephei.com/vosk/models."
                )
            return str(source)
        converted = self.settings.data_dir / "models" / "converted" / name.strip("/~").replace("/", "--")
        if ready := next((folder for folder in (source, converted) if (folder / "model.bin").exists()), None):
            return str(ready)
        self._fetch(task, name, WHISPER_FILES, "⬇️ Getting the speech model, once")
        task.progress("⚙️ Preparing the speech model")
        self._work(task, "convert", deadline=900, source=str(source), target=str(converted))
        if source.is_relative_to(self.settings.data_dir):
            (source / "model.safetensors").unlink(missing_ok=True)
        return str(converted)

    def _work(self, task: Task, do: str, progress: Any = None, deadline: float = 0, **args: Any) -> Any:
        work = partial(self._pool.call, task, do, deadline or self.settings.stall_seconds, progress, **args)
        try:
            return retry(work, WorkerLost, lambda _, failures: 0 if failures < 2 else None)
        except WorkerLost as lost:
            raise Refusal(f"⚠️ I tried twice, but the speech worker {lost}. Please send it again, or type it.") from None
        except JobFailed as error:
            raise Refusal(_FAILURES.get(error.kind, f"⚠️ Speech failed ({error.kind}: {error}).")) from None

    @tool(READS_FILES, "Transcribe a voice note", line="voice", origins=BY_OWNER)
    def transcribe(self, task: Task, *, language: str = "", own: bool = True) -> Reply:
        """The transcript counts as the owner's words if it is their own speech, and no guess."""
        if any(upload.seconds > LONGEST_SECONDS for upload in task.call.uploads):
            raise Refusal(TOO_LONG)
        if language:
            self.store.set("client:language", language)
        language = self._language(language)
        model = {"engine": self.settings.speech_engine, "folder": self._model(task, language)}
        self._pool.warm(**model)
        heard = [self._hear(task, upload, language, model) for upload in task.call.uploads]
        if not (text := "\n\n".join(filter(None, (part["text"] for part in heard)))):
            return fail("I heard no speech.")
        if all(part["sure"] for part in heard):
            return replace(say("🎤 ", text), owners_words=text if own else "")
        doubt = "I am not sure of that, so I did nothing." if own else "I am not sure of that."
        advice = (f" I was listening for {language}; ", code("/voice language <code>|auto"), " changes that.")
        return fail("🎤 ", italic(text), f"\n\n{doubt}", *(advice if language != "auto" else ()))

    def _hear(self, task: Task, upload: Upload, language: str, model: dict[str, Any]) -> Any:
        def progress(seconds: float) -> None:
            if seconds < upload.seconds - 1 or not upload.seconds:
                task.progress(
                    f"🎤 {duration(seconds)}" + (f" of {duration(upload.seconds)}" if upload.seconds else ""), after=1
                )

        with task.downloaded(upload) as path:
            return self._work(task, "transcribe", progress, path=str(path), language=language, **model)

    def _voice_file(self, task: Task) -> Path:
        _require("speak", "For spoken replies")
        name = self.settings.speak_voice
        if name.endswith(".onnx"):
            return Path(name).expanduser()
        if name.count("-") != 2:
            raise Refusal("FRIDAY_SPEAK_VOICE must be a Piper voice such as en_US-ljspeech-medium, or an .onnx file.")
        file = f"{name.partition('_')[0]}/{name.replace('-', '/')}/{name}.onnx"
        return self._fetch(task, "rhasspy/piper-voices", (f"{file}.json", file), "⬇️ Getting the voice") / file

    def _fetch(self, task: Task, name: str, files: tuple[str, ...], doing: str) -> Path:
        worker = Worker(self.supervisor.timers, self.child_failed)
        with contextlib.closing(worker), task.interruptible(worker.close):
            return fetch_model(self.settings, worker, name, files, lambda done: task.progress(f"{doing}: {done}"))

    def _speak(self, wanted: Speak) -> None:
        def record(task: Task) -> Reply:
            voice = self._voice_file(task)
            path = spool_path(self.settings)
            self._work(task, "speak", text=self.shared.redact(wanted.text), voice=str(voice), path=str(path))
            return Reply(files=(Attachment(str(path), "reply.ogg", voice=True),))

        def send(reply: Reply) -> None:
            self.send(NOTIFIER, Show(wanted.chat, reply.body, files=reply.files))

        call = Call("speak", {}, Origin.PART, wanted.chat, Turn(), watched=False)
        self.start_task(call, record, send, SideWork("Saying a reply aloud"))

    @tool(
        CHANGES_RECORDS,
        "Spoken replies, and the language of voice notes",
        command="voice [on|off|language <code>]",
        origins=BY_OWNER,
    )
    def voice(self, task: Task, *, setting: str = "status") -> Reply:
        key = f"speak:{task.call.chat}"
        match setting.lower().split():
            case ["on"]:
                self._voice_file(task)
                self.store.set(key, "on", keep=True)
            case ["off"]:
                self.store.set(key, None, keep=True)
            case ["language", language] if languages.known(language):
                self.store.set("voice:language", language, keep=True)
            case ["status"]:
                pass
            case _:
                raise Refusal(
                    "Use /voice on, off or status, or /voice language with auto or a code such as en, de or zh."
                )
        model = self._model_name(language := self._language())
        return Reply(
            lines(
                f"Spoken replies: {self.store.get(key) or 'off'}",
                f"Language: {language}",
                f"Model: {self.settings.speech_engine}, {model}",
            )
        )
