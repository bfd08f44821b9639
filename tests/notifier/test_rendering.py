import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.channel.telegram.markup import to_html, without_markup
from actors.common.text.formatting import code, pre, units
from actors.common.text.redaction import Redactor
from actors.common.text.splitting import split
from actors.messages import Span, markdown
from actors.notifier.render import flatten
from tests.support.telegram_html import parse_html


def pieces(*body, limit=4096):
    return [to_html(piece) for piece in split(flatten(body, Redactor(["hunter2"])), limit)]


@pytest.mark.parametrize(
    "written, html",
    [
        ("**b** *i* `c<` ~~s~~", "<b>b</b> <i>i</i> <code>c&lt;</code> <s>s</s>"),
        ("**a *b* c**", "<b>a <i>b</i> c</b>"),
        (
            "```python\nif a < b:\n\tpass\n```",
            '<pre><code class="language-python">if a &lt; b:\n        pass</code></pre>',
        ),
        ("<https://e.org/?a=1&b=2>", '<a href="https://e.org/?a=1&amp;b=2">https://e.org/?a=1&amp;b=2</a>'),
        ("[notes](docs/a.md)", "notes (docs/a.md)"),
        ("# Title\n\n- a\n  - b\n- c\n\n3. x\n4. y", "<b>Title</b>\n\n• a\n   • b\n• c\n\n3. x\n4. y"),
        ("| a | bb |\n|---|---|\n| 111 | 2 |", "<pre>a    bb\n───  ──\n111  2</pre>"),
        (f"| k | v |\n|---|---|\n| 1 | {'w' * 50} |", f"<b>k: </b>1\n<b>v: </b>{'w' * 50}"),
        ("> q\n> r", "<blockquote>q\nr</blockquote>"),
        ("List<int> <file> $HOME/$USER a || b", "List&lt;int&gt; &lt;file&gt; $HOME/$USER a || b"),
        ("<div>\nhi\n</div>", "&lt;div&gt;\nhi\n&lt;/div&gt;"),
        ("[1]: https://e.org", "[1]: https://e.org"),
        ("[hunter2](https://e.org/hunter2)", '•••• (<a href="{0}">{0}</a>)'.format("https://e.org/" + "%E2%80%A2" * 4)),
    ],
)
def test_markdown(written, html):
    assert pieces(markdown(written)) == [html]


def test_other_text_stays_literal():
    assert pieces("**a** <b>", pre("_x_ &lt;\x1b\ud800")) == ["**a** &lt;b&gt;<pre>_x_ &amp;lt;�</pre>"]


def test_prose_is_cut_between_sentences():
    cut = pieces("This is a sentence of some length. " * 400)
    assert len(cut) == 4
    assert all(piece.startswith("This") and piece.endswith("length. ") for piece in cut)


def test_a_span_across_the_limit_is_closed_and_reopened():
    first, second = pieces("a" * 4090, code("b" * 20))
    assert first.endswith("</code>") and second.startswith("<code>")


def test_no_piece_has_more_entities_or_bytes_than_telegram_takes():
    address = "https://e.org/" + "x" * 1500
    cut = pieces(markdown("**a** " * 300 + f"[l]({address}) " * 60, (address,)))
    assert sum(len(parse_html(piece)[1]) for piece in cut) == 360
    assert all(len(parse_html(piece)[1]) <= 100 and len(piece.encode()) <= 32768 for piece in cut)


TAGS = st.sampled_from([(), (("b", ""),), (("b", ""), ("i", "")), (("pre", "sh"),), (("a", 'https://e.org/"<'),)])
TEXT = st.text(st.sampled_from("ab .\n<>&😀é\u0301\u200d。"), max_size=120)


@given(st.lists(st.builds(Span, TEXT, TAGS), max_size=12), st.integers(4, 80))
def test_splitting_keeps_every_character_and_its_formatting(spans, limit):
    def marked(spans):
        return [(character, span.tags) for span in spans for character in span.text if not character.isspace()]

    cut = list(split(spans, limit))
    assert marked(span for piece in cut for span in piece) == marked(spans)
    for piece in cut:
        text, _ = parse_html(to_html(piece))
        assert text == "".join(span.text for span in piece) == without_markup(to_html(piece))
        assert text.strip() and units(text) <= limit


@given(st.lists(st.sampled_from([*"*_`~[]<>#\n ", "\n\n", "- ", "\n> ", "**", "W"]), max_size=60).map("".join))
def test_any_markdown_is_valid_html_with_all_its_words(written):
    text = "".join(parse_html(piece)[0] for piece in pieces(markdown(written)))
    # What follows an opening fence names the language, and is not text.
    assert text.count("W") >= re.sub(r"(```|~~~).*", "", written).count("W")
