"""The names that actors and chats are reached by."""

import os

TELEGRAM = "channel.telegram"
DISCORD = "channel.discord"
BOARD = "channel.board"
CONTROL = "channel.control"
INBOUND = "channel.inbound"
ROUTER = "router"
GATE = "approvals"
SHELL = "shell"
PANES = "panes"
HOSTS = "hosts"
TOOLS = "tools"
AGENT = "agent"
MCP = "mcp"
RAG = "rag"
STT = "stt"
WEB = "web"
SCHEDULER = "scheduler"
NOTIFIER = "notifier"

# A chat is "telegram:<id>", "telegram:<id>/<topic>", or this. Discord's webhook goes by its actor's name.
TERMINAL = "terminal"


def telegram_chat(chat_id: int, topic: int | None = None) -> str:
    return f"telegram:{chat_id}/{topic}" if topic else f"telegram:{chat_id}"


def new_id() -> str:
    return os.urandom(6).hex()
