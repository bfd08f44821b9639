"""Linked words, whose address a message holds apart from its text."""

from collections.abc import Iterable

from actors.messages import Entity


def spell_out_links(text: str, entities: Iterable[Entity]) -> str:
    """Each address in brackets after its words, unless they are that address."""
    for link in sorted((entity for entity in entities if entity.url), key=lambda entity: -entity.end):
        if text[link.start : link.end].rstrip("/") not in (
            link.url.rstrip("/"),
            link.url.partition("://")[2].rstrip("/"),
        ):
            text = f"{text[: link.end]} ({link.url}){text[link.end :]}"
    return text
