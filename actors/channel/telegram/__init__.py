"""Telegram, over the Bot API or MTProto."""
