"""Markdown to spans. Raw HTML and link definitions stay text, so nothing that was written goes missing."""

import itertools
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from actors.messages import Span

Tags = tuple[tuple[str, str], ...]

_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 60}).enable(["table", "strikethrough"])
_PARSER.disable("reference")
# Without the rules that would drop or change a sign of a command.
_CAREFUL = MarkdownIt("zero", {"maxNesting": 60}).enable(["fence", "heading", "newline", "backticks", "emphasis"])
_STYLES = {"strong": "b", "em": "i", "s": "s"}
_LONGEST_LINK = 2000
# A wider table would wrap on a phone, and is easier to read as one record per row.
_WIDEST_TABLE = 44


def to_spans(text: str, vouched_links: tuple[str, ...] = ()) -> list[Span]:
    vouched = set(map(_PARSER.normalizeLink, vouched_links))
    spans = _blocks(SyntaxTreeNode(_PARSER.parse(text)).children, (), "")
    runs = itertools.groupby(spans, lambda span: dict(span.tags).get("a"))
    return [span for target, run in runs for span in _with_address(list(run), target, vouched)]


def to_careful_spans(text: str) -> list[Span]:
    """Only fences, headings, code and **bold** lose their signs."""
    tree = SyntaxTreeNode(_CAREFUL.parse(text))
    for node in tree.walk():
        if node.type in ("em", "strong") and node.markup != "**":
            node.meta["keeps_signs"] = True
    return list(_blocks(tree.children, (), ""))


def _with_address(label: list[Span], target: str | None, vouched: set[str]) -> list[Span]:
    """A link may stay behind its label only if the model cannot have made it up, nor the label pass for another."""
    shown = "".join(span.text for span in label)
    is_itself = target in (shown, _PARSER.normalizeLink(shown))
    if target is None or is_itself or (target in vouched and not re.search(r"://|\bwww\.", shown)):
        return label
    unlinked = [Span(span.text, tuple(tag for tag in span.tags if tag[0] != "a")) for span in label]
    around = tuple(tag for tag in unlinked[-1].tags if tag[0] == "blockquote")
    return [*unlinked, Span(" (", around), Span(target, (*around, ("a", target))), Span(")", around)]


def _with(tags: Tags, name: str, value: str = "") -> Tags:
    return tags if any(tag == name for tag, _ in tags) else (*tags, (name, value))


def _blocks(nodes: list[SyntaxTreeNode], tags: Tags, indent: str) -> Iterator[Span]:
    for index, node in enumerate(nodes):
        if index:
            yield Span("\n" if indent else "\n\n", tags)
            if indent and not node.type.endswith("_list") and node.type != "fence":
                yield Span(indent, tags)
        yield from _block(node, tags, indent)


def _block(node: SyntaxTreeNode, tags: Tags, indent: str) -> Iterator[Span]:
    match node.type:
        case "fence" | "code_block":
            language = re.match(r"[\w+#-]{0,30}", node.info.strip())
            yield Span(node.content.removesuffix("\n"), (*tags, ("pre", language[0] if language else "")))
        case "bullet_list" | "ordered_list":
            for index, item in enumerate(node.children):
                marker = f"{int(node.attrs.get('start', 1)) + index}." if node.type == "ordered_list" else "•"
                yield Span(("\n" if index else "") + f"{indent}{marker} ", tags)
                yield from _blocks(item.children, tags, indent + "   ")
        case "blockquote":
            yield from _blocks(node.children, _with(tags, "blockquote"), indent)
        case "table":
            yield from _table(node, tags)
        case "hr":
            yield Span("———", tags)
        case _:
            yield from _inline(node, _with(tags, "b") if node.type == "heading" else tags)


def _is_accidental(node: SyntaxTreeNode) -> bool:
    """Markdown finds emphasis in 2*3*4, src/*/a* and __init__.py, and would drop their signs."""
    before = node.previous_sibling
    follows_a_word = before is not None and before.type == "text" and re.search(r"[A-Za-z0-9/]$", before.content)
    inner = node.children[0].content if len(node.children) == 1 and node.children[0].type == "text" else ""
    return bool(follows_a_word or (node.markup == "__" and re.fullmatch(r"[a-z_]+", inner)))


def _inline(parent: SyntaxTreeNode, tags: Tags) -> Iterator[Span]:
    for node in parent.children:
        match node.type:
            case "text":
                yield Span(node.content, tags)
            case "softbreak" | "hardbreak":
                yield Span("\n", tags)
            case "code_inline":
                # Telegram lets only a quote hold code; inside a link, the link matters more.
                linked = any(name == "a" for name, _ in tags)
                quotes = tuple(tag for tag in tags if tag[0] == "blockquote")
                yield Span(node.content, tags if linked else (*quotes, ("code", "")))
            case "link" | "image":
                yield from _link(node, str(node.attrs.get("href") or node.attrs.get("src") or ""), tags)
            case "em" | "strong" if node.meta.get("keeps_signs") or _is_accidental(node):
                yield from (Span(node.markup, tags), *_inline(node, tags), Span(node.markup, tags))
            case _:
                yield from _inline(node, _with(tags, _STYLES[node.type]) if node.type in _STYLES else tags)


def _link(node: SyntaxTreeNode, target: str, tags: Tags) -> Iterator[Span]:
    usable = re.match(r"https?://[^/]", target) and len(target) <= _LONGEST_LINK
    label = list(_inline(node, _with(tags, "a", target) if usable else tags))
    yield from label
    shown = "".join(span.text for span in label)
    if not shown.strip():
        yield Span(target, tags)
    elif target and not usable and shown not in target:
        yield Span(f" ({target})", tags)


def _table(node: SyntaxTreeNode, tags: Tags) -> Iterator[Span]:
    rows = [[list(_inline(cell, tags)) for cell in row.children] for part in node.children for row in part.children]
    texts = [["".join(span.text for span in cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    linked = any(name == "a" for row in rows for cell in row for span in cell for name, _ in span.tags)
    if len(rows) == 1 or (sum(widths) + 2 * len(widths) <= _WIDEST_TABLE and not linked):
        texts.insert(1, ["─" * width for width in widths])
        grid = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in texts)
        yield Span("\n".join(grid), (*tags, ("pre", "")))
        return
    for number, row in enumerate(rows[1:]):
        for column, (heading, cell) in enumerate(zip(texts[0], row, strict=True)):
            yield Span("\n" if column else "\n\n" if number else "", tags)
            yield Span(f"{heading}: " if heading else "", _with(tags, "b"))
            yield from cell
