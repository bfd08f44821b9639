"""The settings that actors read. A field is also the variable FRIDAY_<NAME> and a key of config.yaml."""

from dataclasses import MISSING, field, fields
from pathlib import Path

from actors.messages import TERMINAL, telegram_chat
from supervisors.record import record

MTPROTO_HINT = "With FRIDAY_TELEGRAM_API_ID and FRIDAY_TELEGRAM_API_HASH set, I use MTProto, which takes 2 GB."


@record
class TriggerSetting:
    when: str
    name: str = ""
    message: str = ""
    command: str = ""
    prompt: str = ""
    # With None, trouble is pushed, and the rest only if the trigger is there to say something.
    notify_remote: bool | None = None
    host: str = ""

    @property
    def acts(self) -> bool:
        return bool(self.command or self.prompt)

    @property
    def tells_trouble(self) -> bool:
        return self.notify_remote is not False

    @property
    def tells_all(self) -> bool:
        return bool(self.message or not self.acts) if self.notify_remote is None else self.notify_remote


@record
class SavedCommand:
    name: str
    run: str
    # Each is a name, or a name and its choices: "target:staging|prod".
    args: tuple[str, ...] = ()
    # Where it runs. With none, that is wherever the chat is.
    host: str = ""
    confirm: bool = False
    about: str = ""


@record
class Settings:
    """A field that is left out of the repr is a secret."""

    config_dir: Path
    data_dir: Path

    telegram_token: str = field(default="", repr=False)
    telegram_chat_id: tuple[int, ...] = ()
    telegram_user_id: tuple[int, ...] = ()
    telegram_api_url: str = "https://api.telegram.org"
    telegram_poll_seconds: float = 25
    # A Bot API server of the owner's own, run with --local, takes up to 2000.
    telegram_upload_mb: int = 50
    telegram_api_id: int = 0
    telegram_api_hash: str = field(default="", repr=False)
    # "host:port" instead of Telegram's own addresses.
    telegram_mtproto_address: str = ""
    proxy: str = field(default="", repr=False)
    timezone: str = ""
    log_level: str = "info"
    approval_seconds: float = 180
    password_seconds: float = 300
    auto_lock_minutes: float = 0

    hosts: tuple[str, ...] = ()
    ssh_config: str = ""
    commands: tuple[SavedCommand, ...] = ()
    unclaimed_shell_minutes: float = 10

    discord_webhook_url: str = field(default="", repr=False)
    quiet_hours: str = ""
    goals_morning: str = "08:00"
    goals_evening: str = "21:00"
    triggers: tuple[TriggerSetting, ...] = ()
    # "host:port" for alerts from outside.
    listen: str = ""

    remote_questions_channel: str = ""
    remote_questions_channel_id: str = ""
    remote_questions_user_ids: tuple[str, ...] = ()
    remote_questions_timeout_minutes: float = 5
    remote_questions_poll_interval_seconds: float = 5
    slack_token: str = field(default="", repr=False)
    slack_api_url: str = "https://slack.com/api"
    discord_token: str = field(default="", repr=False)
    discord_api_url: str = "https://discord.com/api/v10"

    llm_provider: str = ""
    llm_base_url: str = ""
    llm_model: str = ""
    llm_api_key: str = field(default="", repr=False)
    llm_context_tokens: int = 0
    llm_fallback_provider: str = ""
    llm_fallback_base_url: str = ""
    llm_fallback_model: str = ""
    llm_fallback_api_key: str = field(default="", repr=False)

    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    speech_engine: str = "whisper"
    speech_model: str = "base"
    speech_language: str = ""
    speak_voice: str = "en_US-ljspeech-medium"
    hub_url: str = "https://huggingface.co"
    worker_idle_seconds: float = 120
    stall_seconds: float = 60

    search_url: str = ""
    web_private_hosts: tuple[str, ...] = ()
    research_folder: str = "~/friday-research"

    units: str = "metric"
    weather_url: str = "https://api.open-meteo.com"
    geocoding_url: str = "https://geocoding-api.open-meteo.com"
    public_ip_url: str = "https://api.ipify.org"
    speed_test_url: str = "https://speed.cloudflare.com"

    @property
    def has_model(self) -> bool:
        return bool(self.llm_provider or self.llm_base_url)

    @property
    def uses_mtproto(self) -> bool:
        return bool(self.telegram_api_id and self.telegram_api_hash)

    @property
    def largest_upload(self) -> int:
        return (2000 if self.uses_mtproto else self.telegram_upload_mb) << 20

    @property
    def questions_chat(self) -> int | None:
        """The Telegram chat that remote questions go to."""
        if self.remote_questions_channel not in ("", "telegram"):
            return None
        return (
            int(self.remote_questions_channel_id)
            if self.remote_questions_channel_id
            else next(iter(self.telegram_chat_id), None)
        )

    @property
    def searxng_url(self) -> str:
        return f"{self.search_url.rstrip('/').removesuffix('/search')}/search"

    @property
    def config_file(self) -> Path:
        return self.config_dir / "config.yaml"

    @property
    def mcp_file(self) -> Path:
        return self.config_dir / "mcp.json"

    @property
    def learned_dir(self) -> Path:
        return self.data_dir / "models" / "learned"

    @property
    def spool_dir(self) -> Path:
        return self.data_dir / "spool"

    @property
    def home_chat(self) -> str:
        """Where notifications go."""
        return telegram_chat(self.telegram_chat_id[0]) if self.telegram_chat_id else TERMINAL

    def secrets(self) -> list[str]:
        # A bot token and a webhook's address each end in the part that is secret.
        parts = (self.telegram_token.partition(":")[2], self.discord_webhook_url.partition("?")[0].rpartition("/")[2])
        return [*(getattr(self, name) for name in SECRET_FIELDS), *parts]


SECRET_FIELDS = tuple(setting.name for setting in fields(Settings) if not setting.repr)


def differences(settings: Settings) -> list[str]:
    """The names of those that are not at their defaults."""
    return [each.name for each in fields(Settings) if each.default not in (MISSING, getattr(settings, each.name))]


def shown(settings: Settings, name: str) -> str:
    value = getattr(settings, name)
    if value in ("", ()):
        return "off" if name in ("quiet_hours", "listen") else "not set"
    if name in SECRET_FIELDS:
        return "••••••"
    if name in ("triggers", "commands"):
        return str(len(value))
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def variable(name: str) -> str:
    return f"FRIDAY_{name.upper()}"
