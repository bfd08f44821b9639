import gzip
import threading

import pytest
from fpdf import FPDF

from tests.support.model import call
from tests.support.sites import Site, article, searxng

FACTS = {
    "height": "The Skerry lighthouse is 48 metres tall and built of granite.",
    "keeper": "The last keeper of the Skerry lighthouse left after automation in 1994.",
    "lens": "A Fresnel lens was fitted to the Skerry lighthouse before its automation.",
}


def redirect(to):
    return lambda request: request.answer(b"", 302, {"Location": to})


def stall(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<html>")
    request.connection.recv(1)


@pytest.fixture
def site():
    with Site({f"/{name}": article(name.title(), fact) for name, fact in FACTS.items()}) as server:
        server.pages["/search"] = searxng([f"{server.url}/{name}" for name in (*FACTS, "missing")])
        yield server


@pytest.fixture
def online(stopped, site):
    return lambda **more: stopped.start(search_url=site.url, web_private_hosts=site.url.removeprefix("http://"), **more)


def test_search_and_cited_extracts(online, telegram, site):
    friday = online()
    assert "About height" in telegram.ask("/web skerry & <light>", "127.0.0.1").text
    assert site.requests[0] == ("/search", {"q": "skerry & <light>", "format": "json"})
    reply = telegram.ask("/quick how tall is the Skerry lighthouse?", "Sources")
    assert reply.text.index("48 metres") < reply.text.index("[1]") and "Subscribe" not in reply.text
    assert all(fact in telegram.ask("/fast Skerry lighthouse", "Sources").text for fact in FACTS.values())
    telegram.ask("/quick zebra migration", "I found nothing")
    assert list(friday.home.iterdir()) == list((friday.data / "spool").iterdir()) == []


def test_pages_are_fetched_side_by_side(online, telegram, site):
    together = threading.Barrier(3, timeout=4)
    for name in FACTS:
        page = site.pages[f"/{name}"]
        site.pages[f"/{name}"] = lambda request, page=page: (
            together.wait(),
            request.answer(page, headers={"Content-Type": "text/html"}),
        )
    online()
    telegram.ask("/quick how tall is the lighthouse?", "48 metres")


def test_a_briefing_is_saved_and_sent(online, telegram, site):
    friday = online()
    name, content = telegram.expect_file(telegram.say("/research Skerry lighthouse")).file
    text = content.decode()
    assert (friday.home / "friday-research" / name).read_text() == text
    assert all(text.count(fact) == 1 for fact in FACTS.values()) and f"<{site.url}/lens>" in text
    queries = [query["q"] for route, query in site.requests if route == "/search"]
    assert len(set(queries)) == 5 and "Skerry lighthouse automation" in queries


def test_research_runs_in_the_background_until_cancelled(online, telegram, site):
    site.pages["/lens"] = stall
    online()
    sent = telegram.say("/deep Skerry lighthouse")
    telegram.expect("Round 1 of 3", sent)
    telegram.ask("2 + 2", "= 4")
    telegram.say("/cancel")
    telegram.expect("Stopped", sent)


def test_fetch(friday, telegram, site):
    pdf = FPDF()
    pdf.add_page()
    pdf.set_font("helvetica")
    pdf.cell(text="Tide tables for March")
    site.pages |= {
        "/pdf": lambda r: r.answer(bytes(pdf.output()), headers={"Content-Type": "application/octet-stream"}),
        "/latin": lambda r: r.answer(
            "Größe".encode("latin-1"), headers={"Content-Type": "text/plain; charset=iso-8859-1"}
        ),
        "/long": article("Long", " ".join(f"Sentence number {n} is here." for n in range(900))),
        "/moved": redirect("/height"),
        "/loop": redirect("/loop"),
        "/file": redirect("file:///etc/passwd"),
        "/bomb": lambda r: r.answer(gzip.compress(bytes(40 << 20)), headers={"Content-Encoding": "gzip"}),
    }
    expected = {
        "moved": "48 metres",
        "pdf": "Tide tables",
        "latin": "Größe",
        "loop": "more than 8 times",
        "file": "not a web address",
        "bomb": "over my limit",
        "none": "HTTP 404",
    }
    for path, words in expected.items():
        assert "Subscribe" not in telegram.ask(f"/fetch {site.url}/{path}", words).text
    assert b"Sentence number 899" in telegram.expect_file(telegram.say(f"/fetch {site.url}/long")).file[1]


def test_private_addresses_that_the_owner_did_not_type_are_not_connected_to(stopped, telegram, model, site):
    with Site({"/": b"secret"}) as inner:
        site.pages |= {"/away": redirect(inner.url), "/search": searxng([inner.url + "/"])}
        stopped.start(search_url=site.url, **model.settings())
        telegram.ask(f"/fetch {site.url}/away", "private address")
        telegram.ask("/quick about", "snippet only")
        model.script += [call("fetch_url", url=inner.url), "Cannot."]
        telegram.ask("/clear", "forgotten")
        telegram.ask("look at my router", "Cannot.")
        assert "private address" in model.last_prompt() and inner.requests == []


def test_the_model_writes_from_pages_and_cannot_be_steered_by_them(online, telegram, model, site):
    online(**model.settings())
    model.script += ["It is 48 m [1], or not [9]."]
    reply = telegram.ask("/quick how tall is the Skerry lighthouse?", "It is 48 m [1], or not.")
    assert "[1] Height" in reply.text and "[2]" not in reply.text and "tools" not in model.requests[-1]
    model.script += [(401, {"error": {"message": "no"}})]
    telegram.ask("/fast lighthouse keeper", "These are extracts")
    model.script += [
        call("web_search", query="skerry"),
        call("fetch_url", url=f"{site.url}/lens"),
        call("fetch_url", url=f"{site.url}/leak?notes=1"),
        "Done.",
    ]
    telegram.press(telegram.ask("find out about the lens", "leak?notes=1"), "Deny")
    telegram.expect("Done.")
    assert "Fresnel" in model.last_prompt() and "/leak" not in dict(site.requests)


def test_a_crawl_stays_on_its_site_within_bounds_and_obeys_robots(friday, telegram, site):
    with Site() as other:
        links = [
            "/private/a",
            "/x.bak",
            "/sneak",
            other.url,
            "mailto:a@b.c",
            "keeper#top",
            *(f"/filler/{n}" for n in range(80)),
        ]
        site.pages |= {
            "/robots.txt": b"User-agent: *\nDisallow: /private\nDisallow: /*.bak$",
            "/": article("Home", "Welcome to the island.", reversed(links)),
            "/sneak": redirect("/private/b"),
        }
        reply = telegram.ask(f"/crawl {site.url}/ the last keeper sneak", "in 1994")
        routes = [route for route, _ in site.requests]
        assert "3 barred by robots.txt" in reply.text and len(routes) == 41 and other.requests == []
        assert not any("private" in route or "bak" in route for route in routes)
    site.pages["/robots.txt"] = lambda request: request.answer(b"", 503)
    telegram.ask(f"/crawl {site.url}/", "may not crawl")


def test_a_default_search_that_fails_says_so(local, site):
    local.env |= {"FRIDAY_SEARCH_URL": "", "FRIDAY_PROXY": site.url}
    assert "FRIDAY_SEARCH_URL" in local.cli("chat", "/web skerry").stdout


@pytest.mark.parametrize("charset", ["utf8mb4", "base64", "none"])
@pytest.mark.parametrize("kind", ["html", "plain"])
def test_a_page_that_names_no_real_charset_is_read(online, telegram, site, charset, kind):
    page = article("Menu", "The café serves crème brûlée on Sundays.")
    site.pages["/menu"] = lambda request: request.answer(
        page, headers={"Content-Type": f"text/{kind}; charset={charset}"}
    )
    online()
    telegram.ask(f"/fetch {site.url}/menu", "The café serves crème brûlée on Sundays.")


def test_research_follows_the_searches_that_the_model_suggests(online, telegram, site, model):
    def write(request):
        wanted = request.fields()["messages"][0]["content"]
        return (
            'Some searches:\n1. "skerry lens"\n- skerry keeper' if "new web searches" in wanted else "It is tall [1]."
        )

    model.otherwise = write
    online(**model.settings())
    telegram.expect_file(telegram.say("/deep skerry lighthouse"))
    asked = {query["q"] for route, query in site.requests if route == "/search"}
    assert asked >= {"skerry lighthouse", "skerry lens", "skerry keeper"}
