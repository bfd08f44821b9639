"""Model providers. Each speaks the OpenAI chat completions protocol, so a provider is one row."""

from dataclasses import field

from actors.common.settings import Settings
from supervisors.record import record


@record
class Provider:
    base_url: str
    # Where to get a key; none is needed if this is empty.
    keys_at: str = ""
    # For a model whose server does not state its window.
    context_tokens: int = 16_000
    # Its free tier allows fewer tokens a minute than its models' windows hold.
    is_metered: bool = False


# Those that cost nothing to try come first.
PROVIDERS = {
    "ollama": Provider("http://localhost:11434/v1", context_tokens=4096),
    "groq": Provider("https://api.groq.com/openai/v1", "console.groq.com/keys", 6000, is_metered=True),
    "openrouter": Provider("https://openrouter.ai/api/v1", "openrouter.ai/keys"),
    "gemini": Provider("https://generativelanguage.googleapis.com/v1beta/openai", "aistudio.google.com/apikey"),
    "openai": Provider("https://api.openai.com/v1", "platform.openai.com/api-keys"),
    "anthropic": Provider("https://api.anthropic.com/v1", "console.anthropic.com"),
    "mistral": Provider("https://api.mistral.ai/v1", "console.mistral.ai"),
    "together": Provider("https://api.together.xyz/v1", "api.together.ai"),
    "nvidia": Provider("https://integrate.api.nvidia.com/v1", "build.nvidia.com"),
    "cohere": Provider("https://api.cohere.ai/compatibility/v1", "dashboard.cohere.com/api-keys"),
    "zhipu": Provider("https://open.bigmodel.cn/api/paas/v4", "open.bigmodel.cn"),
    "custom": Provider("", context_tokens=8192),
}


@record
class Endpoint:
    provider: str
    base_url: str
    model: str
    context_tokens: int
    api_key: str = field(repr=False)
    # `context_tokens` holds, whatever the server states.
    is_context_fixed: bool = False

    @property
    def headers(self) -> dict[str, str]:
        if not self.api_key:
            return {}
        # Anthropic's list of models is not part of its compatible API, and takes its own headers.
        own = {"x-api-key": self.api_key, "anthropic-version": "2023-06-01"} if self.provider == "anthropic" else {}
        return {"Authorization": f"Bearer {self.api_key}", **own}


def endpoint(provider: str, base_url: str, model: str, api_key: str, context_tokens: int = 0) -> Endpoint:
    row = PROVIDERS[provider or "custom"]
    url = (base_url or row.base_url).rstrip("/").removesuffix("/chat/completions")
    is_fixed = bool(context_tokens) or row.is_metered
    return Endpoint(provider or "custom", url, model, context_tokens or row.context_tokens, api_key, is_fixed)


def endpoints(s: Settings) -> list[Endpoint]:
    """The main one, and the fallback if there is one."""
    rows = (
        (s.llm_provider, s.llm_base_url, s.llm_model, s.llm_api_key),
        (s.llm_fallback_provider, s.llm_fallback_base_url, s.llm_fallback_model, s.llm_fallback_api_key),
    )
    return [endpoint(*row, s.llm_context_tokens) for row in rows if row[0] or row[1]]
