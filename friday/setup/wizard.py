"""`friday init`. Each step is saved once it is known to work, so stopping halfway harms nothing."""

import contextlib
import shutil
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import click

from actors.agent.providers import PROVIDERS, Endpoint, endpoint
from actors.common.runtime.clock import machines_zone
from actors.common.runtime.http import new_client
from actors.common.settings import Settings
from actors.common.storage.lock import Lock, pin_fault
from actors.common.storage.store import open_store
from actors.common.toolkit.refusal import Refusal
from actors.tools.places import find_place
from friday import paths
from friday.client import is_running
from friday.config.saving import save
from friday.failure import EXIT_USAGE, Failure
from friday.setup import probes, unit
from friday.setup.dialogue import Mistake, pick, typed, until_right, valid
from friday.setup.doctor import machine_findings
from friday.setup.pair_telegram import Bot, bot_with, claim
from supervisors.record import record

T = TypeVar("T")

_FREE = {"ollama": "free, on this machine", "groq": "free tier", "openrouter": "has free models", "gemini": "free tier"}


@record
class Flags:
    yes: bool
    provider: str | None
    base_url: str | None
    model: str | None
    api_key: str | None
    token: str | None
    chat_id: str | None
    user_id: str | None
    timezone: str | None
    pin: str | None
    service: bool | None


class Wizard:
    def __init__(self, settings: Settings, flags: Flags) -> None:
        self._settings, self._flags = settings, flags
        self._proxy = settings.proxy

    def run(self) -> None:
        flags = self._flags
        if (
            flags.yes
            and (flags.model or flags.api_key)
            and not (flags.provider or flags.base_url or self._settings.has_model)
        ):
            raise Failure("--model and --api-key need --provider or --base-url.", EXIT_USAGE)
        if flags.yes and flags.chat_id and not (flags.token or self._settings.telegram_token):
            raise Failure("--chat-id needs a token.", EXIT_USAGE)
        findings = list(machine_findings(self._settings))
        for finding in findings:
            if finding.state == "fault":
                click.echo(finding.line())
        click.echo("Setting up FRIDAY. Enter takes the answer in brackets, and each step is saved as you go.")
        for heading, step in (
            ("Model (optional)", self._model),
            ("Telegram", self._telegram),
            ("Time zone and PIN", self._zone_and_pin),
        ):
            click.secho(f"\n{heading}", bold=True)
            self._persist(step)
        self._service()
        if optional := [finding.line() for finding in findings if finding.state == "note"]:
            click.secho("\nOptional, for later", bold=True)
            click.echo("\n".join(optional))

    def _persist(self, step: Callable[[], None]) -> None:
        while True:
            try:
                return step()
            except (Mistake, probes.Unreachable) as mistake:
                if self._flags.yes or not click.confirm(f"✗ {mistake} Try this step again?", default=True):
                    raise Failure(f"{mistake} The earlier steps are saved.", EXIT_USAGE) from None

    def _ask(
        self, given: str | None, question: str, known: str | None, accept: Callable[[str], T], *, secret: bool = False
    ) -> T:
        """A flag answers it; unattended, so does what is set already."""
        given = (known or "") if given is None and self._flags.yes else given
        return until_right(
            given,
            lambda: typed(
                question + (" (Enter keeps the present one)" if secret and known else ""), known, secret=secret
            ),
            accept,
        )

    def _save(self, **values: object) -> None:
        save(values)
        self._settings = replace(self._settings, **values)  # type: ignore[arg-type]

    def _model(self) -> None:
        settings, flags = self._settings, self._flags
        present = settings.llm_provider or ("custom" if settings.has_model else "")
        name = flags.provider or ("custom" if flags.base_url else "")
        if flags.yes and not name:
            name = present or "none"
        ollama = probes.local_ollama() if name in ("", "ollama") else None
        if not name:
            offered = [name for name in PROVIDERS if name != "ollama" or ollama or present == name]
            labels = {name: f"{name} ({_FREE[name]})" if name in _FREE else name for name in offered}
            name = pick(
                "Provider",
                {**labels, "none": "none (commands, reminders, documents and voice work without)"},
                present or ("ollama" if ollama else "none"),
            )
        if name not in (*PROVIDERS, "none"):
            raise Mistake(f"The provider must be none, or one of {', '.join(PROVIDERS)}.")
        if name == "none":
            if present:
                self._save(llm_provider="", llm_base_url="", llm_model="", llm_api_key="")
            click.echo("✓ No model.")
            return
        # One provider's key and address are never offered to another.
        same = name == present or not present
        url = flags.base_url or (settings.llm_base_url if same else "")
        if name == "ollama" and not url:
            url = ollama or ""
        if name == "custom":
            url = self._ask(flags.base_url, "Base URL", url or None, lambda text: valid("llm_base_url", text))
        same &= url == settings.llm_base_url or not settings.llm_base_url
        model, key = (settings.llm_model, settings.llm_api_key) if same else ("", "")
        chosen = self._endpoint(endpoint(name, url, model, key))
        self._save(
            llm_provider=name,
            llm_base_url="" if url == PROVIDERS[name].base_url else url,
            llm_model=chosen.model,
            llm_api_key=chosen.api_key,
        )
        click.echo(f"✓ {chosen.model} answers.")

    def _endpoint(self, start: Endpoint) -> Endpoint:
        def with_key(key: str) -> Endpoint:
            target = replace(start, api_key=key and valid("llm_api_key", key))
            # Some servers have no list, and a model that is named needs none.
            offered = [] if self._flags.model else probes.models_of(self._proxy, target)
            # OpenRouter marks the models that cost nothing.
            offered.sort(key=lambda model: not model.endswith(":free"))
            model = self._flags.model or ""
            if self._flags.yes and not model:
                model = start.model or (offered[0] if len(offered) == 1 else "")
            if not model and (self._flags.yes or not offered):
                raise Mistake(
                    f"Name a model with --model. {start.provider} lists: {', '.join(offered[:20]) or 'none'}."
                )
            target = replace(
                target,
                model=model
                or pick(
                    "Model", dict(zip(offered, offered, strict=True)), start.model if start.model in offered else None
                ),
            )
            probes.try_model(self._proxy, target)
            return target

        keys_at = PROVIDERS[start.provider].keys_at
        given = "" if start.provider == "ollama" and self._flags.api_key is None else self._flags.api_key
        question = f"API key, from {keys_at}" if keys_at else "API key, if it needs one"
        return self._ask(given, question, start.api_key or (None if keys_at else ""), with_key, secret=True)

    def _telegram(self) -> None:
        settings, flags = self._settings, self._flags
        if not (flags.token or flags.yes or settings.telegram_token):
            click.echo("In Telegram, send /newbot to @BotFather. Leave the token empty to use only the terminal.")
        bot = self._ask(
            flags.token,
            "Bot token (just that line)",
            settings.telegram_token,
            lambda text: bot_with(settings, text) if text else None,
            secret=True,
        )
        if bot is None:
            click.echo("✓ No Telegram. friday chat works in the terminal.")
            return
        click.echo(f"✓ The bot is @{bot.name}.")
        chats, users = self._owner(bot)
        if any(chat < 0 for chat in chats) and not users:
            raise Mistake("A group needs --user-id, or every member could run commands.")
        bot.send(chats[0], "✅ FRIDAY is set up. Once it is running, send /start.")
        self._save(telegram_token=bot.settings.telegram_token, telegram_chat_id=chats, telegram_user_id=users)
        click.echo("✓ A test message is in your chat.")

    def _owner(self, bot: Bot) -> tuple[tuple[int, ...], tuple[int, ...]]:
        settings, flags = self._settings, self._flags
        chats = valid("telegram_chat_id", flags.chat_id) if flags.chat_id else settings.telegram_chat_id
        users = valid("telegram_user_id", flags.user_id) if flags.user_id else settings.telegram_user_id
        if chats and (
            flags.chat_id or flags.yes or click.confirm(f"Keep chat {', '.join(map(str, chats))}?", default=True)
        ):
            return chats, users
        if flags.yes:
            raise Mistake("Unattended, Telegram needs --chat-id.")
        chat, user = claim(bot)
        return (chat,), (user,) if chat < 0 else ()

    def _zone(self, text: str) -> str:
        """A town that names no zone is looked up."""
        with contextlib.suppress(Mistake):
            return str(valid("timezone", text))
        try:
            place = find_place(new_client(self._proxy), self._settings.geocoding_url, text)
        except Refusal as refusal:
            raise Mistake(f"{refusal} Try a large city or a zone, like Berlin or Europe/Berlin.") from None
        click.echo(f"That is {place.label}.")
        return str(valid("timezone", place.zone))

    def _zone_and_pin(self) -> None:
        def long_enough(pin: str) -> str:
            if pin and (fault := pin_fault(pin)):
                raise Mistake(fault)
            return pin

        settings, lock = self._settings, Lock(paths.private(self._settings.data_dir))
        with contextlib.closing(open_store(settings.data_dir)) as store:
            present = (
                store.get(f"timezone:{settings.timezone}")
                or settings.timezone
                or getattr(machines_zone(), "key", None)
                or "UTC"
            )
            self._save(timezone=self._ask(self._flags.timezone, "Your city or time zone", present, self._zone))
            store.forget("timezone:")
        question = f"PIN for /unlock (Enter {'keeps the present one' if lock.has_pin() else 'for none'})"
        if pin := self._ask(self._flags.pin, question, "", long_enough, secret=True):
            lock.set_pin(pin)
        click.echo(f"✓ {self._settings.timezone}, {'with a' if lock.has_pin() else 'and no'} PIN.\n")

    def _service(self) -> None:
        wanted = self._flags.service
        if wanted is None and not self._flags.yes and self._settings.telegram_token and shutil.which("systemctl"):
            wanted = click.confirm("Run FRIDAY as a service, now and at each boot?", default=True)
        if wanted:
            unit.run("install")
        else:
            click.echo(
                "Done. Restart FRIDAY, so that it reads this."
                if is_running()
                else "Done. Start FRIDAY with: friday run"
            )
