"""Requests in the owner's own words, with the real MiniLM."""

import contextlib
import re

from hypothesis import given
from hypothesis import strategies as st

from actors.common.runtime.models import EMBEDDING_FILES
from actors.common.settings import Settings
from actors.common.toolkit.said import Said
from actors.messages import Step
from actors.router.dry_run import DryRun
from actors.router.meaning.examples import examples_of
from actors.router.meaning.typos import as_typed, slips_in, with_words_replaced
from actors.router.offers import in_words
from friday.tree import catalogue
from tests.support.hub import Hub, minilm
from tests.support.process import ROOT, is_alive

CATALOGUE = catalogue()
EXAMPLES = examples_of(CATALOGUE)


def test_loose_wording_reaches_its_tool_with_its_arguments(tmp_path):
    expected = {
        "bounce navidrome": ("restart_service", {"name": "navidrome"}),
        "do I need an umbrella today?": ("weather", {}),
        "is it gonna be wet in Galway on saturday": ("weather", {"city": "Galway", "days": 7}),
        "remnd me to call Mlik at 5pm": ("remind", {"text": "call Mlik", "when": "at 5pm"}),
        "give me a nudge at 7pm to put the bins out": ("remind", {"text": "put the bins out", "when": "at 7pm"}),
        "whack the sound up to eighty": ("volume", {"level": "80"}),
        "it's way too loud": ("volume", {"level": "down"}),
        "who's got port 6379": ("ports", {"port": 6379}),
        "we're out of olive oil, put it on the list": ("add_to_list", {"name": "shopping", "items": "olive oil"}),
        "lunch came to 87 quid between five of us": ("split_bill", {"amount": "87", "people": "5"}),
        "how hefty is ~/films/weather.mkv": ("file_size", {"path": "~/films/weather.mkv"}),
        "split 100 between me and 3 friends": ("split_bill", {"amount": "100", "people": "4"}),
        "remind me twice a day to take pills": ("remind", {"text": "take pills"}),
        "how many days since Christmas": (None, {}),
        # A word that would be dropped, a refusal, a remark and a how-to question.
        "bounce navidrome tomorrow at 3": (None, {}),
        "please don't bounce navidrome": (None, {}),
        "my old laptop had a tiny disk": (None, {}),
        "how do i restart a container": (None, {}),
    }
    with contextlib.closing(DryRun(catalogue(), Settings(tmp_path, tmp_path, embedding_model=str(minilm())))) as router:
        found = {text: router.route(text) for text in expected}
        both = router.route("how stressed is the box and have i got room on the ssd")
        two_names = router.route("restart nginx and jellyfin")
        assert router.route("delete everything in Downloads except setup.iso")["choices"] == []
    assert two_names["then"] == [{"tool": "restart_service", "args": {"name": "jellyfin"}}]
    assert {text: (each["tool"], each["args"]) for text, each in found.items()} == expected
    assert (both["tool"], both["then"]) == ("system_health", [{"tool": "disks", "args": {}}])
    assert found["please don't bounce navidrome"]["choices"] == []


def test_every_section_of_examples_is_a_tools_and_its_reader_gives_what_it_takes():
    files = (ROOT / "actors").rglob("*.examples")
    sections = {line.strip("[]") for file in files for line in file.read_text().splitlines() if line.startswith("[")}
    assert sections == EXAMPLES.by_tool.keys()
    for tool in (tool for tool in catalogue() if tool.name in sections):
        assert tool.reader or not tool.missing({})
        for text in EXAMPLES.by_tool[tool.name] if tool.reader else ():
            args = tool.reader(Said(text, EXAMPLES.wordings[tool.name].words, EXAMPLES.ordinary, EXAMPLES.names))
            assert (args or {}).keys() <= tool.parameters.keys()
            assert in_words(CATALOGUE, Step(tool.name, args or {}))


@given(st.sampled_from(["weather", "screenshot", "reminder", "clipboard", "container"]), st.integers(1, 5))
def test_swapped_letters_are_mended_but_not_in_a_path_or_a_quotation(word, at):
    typed = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    text = f'{typed} ~/{typed} {typed}.txt "a {typed} b"'
    slips = slips_in(text, EXAMPLES.vocabulary, lambda _: False)
    assert with_words_replaced(text, slips) == text.replace(typed, word, 1)
    assert as_typed(with_words_replaced(text, slips), slips) == text


def test_names_are_looked_up_and_a_guess_changes_nothing_without_a_tap(stopped, telegram):
    (stopped.home / "Documents").mkdir()
    for name in ("Resume 2026.pdf", "tax-2025.txt", "tax-2026.txt"):
        (stopped.home / "Documents" / name).write_text(name)
    stopped.start(embedding_model=minilm()).wait_until_learned()
    assert telegram.expect_file(telegram.say("send me my resume")).file[0] == "Resume 2026.pdf"
    which = telegram.ask("send me my tax file", "Which one do you mean")
    assert sorted(which.buttons) == ["Documents/tax-2025.txt", "Documents/tax-2026.txt"]
    data = which.buttons["Documents/tax-2026.txt"]
    assert telegram.expect_file(telegram.press(which, data=data)).file[0] == "tax-2026.txt"
    telegram.expect("has been made", telegram.press(which, data=data))
    telegram.ask("bounce navidrome", "no service or container like “navidrome”")
    telegram.ask("how much disk space is left on vps", re.compile("host.*vps|vps.*host"))
    telegram.ask("bounce navidrome at 3am", "It leaves out “3am”")
    telegram.ask("rename the resume to cv.pdf", "Documents/cv.pdf")

    question = telegram.ask("give me a nudge in 20 minutes to check the oven", "my reading of your words")
    telegram.ask("/reminders", "You have no reminders")
    telegram.expect("I will remind you: check the oven", telegram.press(question, "Approve"))

    telegram.expect("Ask me about it", telegram.upload("lease.txt", b"The rent is 900 a month. No pets are allowed."))
    telegram.ask("how much is the rent?", "900")
    telegram.ask("how stressed is the box right now", "CPU")
    telegram.ask("cancel the oven reminder", "Cancelled: check the oven")


def test_it_works_before_its_model_is_there_and_fetches_it(stopped, telegram):
    with Hub("Xenova/all-MiniLM-L6-v2", minilm(), EMBEDDING_FILES) as hub:
        hub.cut_at = 1_000_000
        stopped.start(hub_url=hub.url)
        telegram.ask("how much ram am i using up", "CPU")
        hub.until(lambda: len(hub.downloads) == 2)
        hub.cut_at = None
    telegram.ask("give me a quick health check of the box", "CPU")
    assert is_alive(stopped.status()["router"]["pid"])


def test_with_a_model_what_is_unsure_goes_to_it(stopped, telegram, model):
    stopped.start(embedding_model=minilm(), **model.settings()).wait_until_learned()
    telegram.ask("how stressed is the box right now", "CPU")
    assert model.requests == []
    model.script = ["It is a web server."]
    telegram.ask("what is nginx good for", "It is a web server.")
