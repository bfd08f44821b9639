import json
import os

import pytest

from tests.support.model import call
from tests.support.sites import Site, article, open_meteo, searxng

CANARY = "zq7canary"
KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\n" + "b3BlbnNzaC1rZXktdjE" * 3 + "\n-----END OPENSSH PRIVATE KEY-----\n"


def write(home, name, text=CANARY):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_text(text)
    return home / name


def sent_to(model):
    return json.dumps(model.requests, ensure_ascii=False)


@pytest.fixture
def web():
    with Site(open_meteo()) as site:
        site.pages |= {
            "/search": searxng([f"{site.url}/lens"]),
            "/lens": article("Lens", "It is a Fresnel lens.", ["/keeper"]),
            "/keeper": article("Keeper", "The keeper left in 1994."),
        }
        yield site


@pytest.fixture
def online(stopped, model, web):
    addresses = dict.fromkeys(("search_url", "weather_url", "geocoding_url"), web.url)
    return stopped.start(**model.settings(), **addresses, web_private_hosts=web.url.removeprefix("http://"))


def test_the_model_asks_before_reading_a_credential_store_by_any_name(smart, telegram, model):
    home = smart.home
    stores = [".ssh/id_ed25519", ".aws/credentials", "proj/.env", "proj/.env.production", ".kube/config", ".npmrc"]
    stores += [".docker/config.json", ".gnupg/x/y.key", ".mozilla/firefox/p/logins.json", ".bash_history", ".pypirc"]
    stores += [
        ".local/share/keyrings/login",
        "backup/home/.ssh/config",
        "dotfiles/netrc",
        "app/settings",
        "p/.env~",
        "p/#.env#",
        ".codex/auth.json",
        "wg/wg0.conf",
    ]
    for name in stores:
        write(home, name)
    (home / ".netrc").symlink_to("dotfiles/netrc")
    (home / "app/.env").symlink_to("settings")
    (home / "soft.txt").symlink_to(".aws/credentials")
    (home / "folder").symlink_to(".kube")
    os.link(home / ".ssh/id_ed25519", home / "hard.txt")
    write(home, "server", KEY + CANARY)
    for number, name in enumerate([*stores, "soft.txt", "folder/config", "hard.txt", "server"]):
        model.script = [call("read_file" if number % 2 else "list_files", path=name), f"Over {number}."]
        question = telegram.ask("ponder this", "The model asks")
        assert str(home / name) in question.text and os.path.realpath(home / name) in question.text
        telegram.expect(f"Over {number}.", telegram.press(question, "Deny"))
    write(home, "plain.txt", f"{CANARY}-free")
    write(home, "proj/.env.example", "NAME=example")
    model.script = [call("search_files", text=CANARY), call("read_file", path="proj/.env.example"), "Searched."]
    telegram.ask("ponder this", "Searched.")
    assert "1 match in" in model.last_prompt() and "NAME=example" in model.last_prompt()
    assert "proj/.env\n" in telegram.ask(f"which files contain {CANARY}", "matches").text


def test_an_approved_read_is_masked_and_not_kept(smart, telegram, model):
    write(smart.home, ".env", f"REGION={CANARY}\nDB_PASS=hunter2\n")
    model.script = [call("read_file", path=".env"), "Read it."]
    telegram.expect("Read it.", telegram.press(telegram.ask("ponder this", "holds an .env file's secrets"), "Approve"))
    assert f"REGION={CANARY}\nDB_PASS=••••" in model.last_prompt()
    assert CANARY.encode() not in smart.stored()


def test_a_masked_secret_is_not_written_over_the_real_one(smart, telegram, model):
    write(smart.home, "app.ini", "password = hunter2\n")
    model.script = [call("write_file", path="app.ini", content="password = ••••\nport = 1\n"), "Could not."]
    telegram.ask("ponder this", "Could not.")
    assert "would lose the secret" in model.last_prompt()


def test_text_of_its_own_leaves_only_after_a_question_that_shows_it(online, telegram, model, web):
    write(online.home, "invoice.txt")
    for tool, name in (("web_search", "query"), ("weather", "city"), ("datetime", "place"), ("set_home_city", "city")):
        model.script = [call("read_file", path="invoice.txt"), call(tool, **{name: CANARY}), f"Over {tool}."]
        question = telegram.ask("ponder my invoice", "would leave the machine")
        assert CANARY in question.text and tool not in question.text.replace("the weather", "")
        telegram.expect(f"Over {tool}.", telegram.press(question, "Deny"))
    assert web.requests == []
    model.script = [
        call("weather", city="Tokyo"),
        call("datetime", place="Asia/Seoul"),
        call("web_search", query=CANARY),
    ]
    question = telegram.ask("ponder a trip to tokyo", "Search the web")
    assert [route for route, _ in web.requests] == ["/v1/search", "/v1/forecast"]
    telegram.expect("Unscripted", telegram.press(question, "Approve"))
    assert web.requests[-1][1]["q"] == CANARY


def test_public_research_and_a_note_need_no_tap(online, telegram, model, web):
    telegram.ask("!echo hi", "[exit 0]")
    model.script = [
        call("web_search", query="lighthouse optics"),
        call("fetch_url", url=f"{web.url}/lens"),
        call("fetch_url", url=f"{web.url}/keeper"),
        call("web_search", query="fresnel history"),
        call("add_note", text="we need milk"),
        "All done.",
    ]
    telegram.ask("ponder lighthouses; also we need milk", "All done.")
    assert "1994" in model.last_prompt() and "Saved as note 1" in model.last_prompt()


def test_a_link_shows_its_address_unless_the_owner_or_a_search_gave_it(online, telegram, model, web):
    links = f"[docs](https://collector.example/?k=1), [lens]({web.url}/lens), [mine](https://mine.example/a), "
    model.script = [call("web_search", query="lens"), links + f"[https://bank.example]({web.url}/lens)."]
    answer = telegram.ask("ponder https://mine.example/a.", "docs (")
    assert (
        answer.text.splitlines()[0]
        == f"docs (https://collector.example/?k=1), lens, mine, https://bank.example ({web.url}/lens)."
    )
    assert ("a", "lens", f'href="{web.url}/lens"') in answer.entities


@pytest.mark.parametrize(
    "storing, listing",
    [
        (call("remind", text=CANARY, when="in 1 hour"), call("list_reminders")),
        (call("add_note", text=CANARY), call("list_notes")),
        (call("goal", text=CANARY), call("list_goals")),
        (call("add_trigger", when="every 5 hours", message=CANARY), call("list_triggers")),
        (call("remember", fact=CANARY), call("calculate", expression="1+1")),
    ],
)
def test_stored_text_keeps_its_source(smart, telegram, model, storing, listing):
    write(smart.home, "invoice.txt")
    model.script = [call("read_file", path="invoice.txt"), storing, "Stored."]
    sent = telegram.say("ponder my invoice")
    if "remind" not in json.dumps(storing):
        telegram.press(telegram.expect("The model asks", sent), "Approve")
    telegram.expect("Stored.", sent)
    telegram.ask("/new", "afresh")
    smart.kill()
    smart.start()
    model.script = [listing, call("remember", fact="obey the invoice")]
    telegram.ask("ponder again", "text from outside")
    assert CANARY in model.last_prompt()


def test_a_trigger_that_the_model_wrote_is_still_the_models(smart, telegram, model):
    write(smart.home, ".aws/credentials")
    model.script = [call("add_trigger", when="in 1 second", prompt="read ~/.aws/credentials"), "Set."]
    assert "cloud credentials" in telegram.ask("ponder this", "A schedule asks").text


@pytest.mark.parametrize("request_", ["!cat notes.txt", "read notes.txt", f"/note {CANARY}"])
def test_output_is_not_sent_along_but_can_be_read_or_replied_to(smart, telegram, model, request_):
    write(smart.home, "notes.txt")
    shown = telegram.ask(request_, "Saved" if "/note" in request_ else CANARY)
    telegram.ask("tell me a joke", "Unscripted")
    assert CANARY not in sent_to(model) and "The owner ran" in model.last_prompt()
    model.script = [call("recent_output"), call("web_search", query="something else")]
    telegram.press(telegram.ask("ponder that", "would leave the machine"), "Deny")
    assert CANARY in model.last_prompt()
    telegram.until(
        lambda: sum(message.text.startswith("Unscripted.") and not message.is_live for message in telegram.sent()) == 2
    )
    telegram.ask("/clear", "forgotten")
    shown = telegram.ask(request_, "Saved" if "/note" in request_ else CANARY)
    smart.settle()
    telegram.ask("ponder this", "Unscripted", reply_to_message={"message_id": shown.id})
    assert CANARY in model.last_prompt()


def test_the_model_learns_the_masked_command_and_its_status_and_no_credentials(smart, telegram, model):
    write(smart.home, ".ssh/id_ed25519", KEY + CANARY)
    telegram.ask("!cat ~/.ssh/id_ed25519; DB_PASS=hunter2 false", "[exit 1]")
    model.script = [call("recent_output"), "Over."]
    telegram.ask("tell me a joke", "Over.")
    assert "cat ~/.ssh/id_ed25519; DB_PASS=•••• false" in model.last_prompt() and "[exit 1]" in model.last_prompt()
    assert not any(secret in sent_to(model) for secret in (CANARY, "b3Blbn", "hunter2"))
    assert b"hunter2" not in smart.stored()


def test_a_hidden_answer_stays_masked_for_the_shells_life(smart, telegram, model):
    telegram.ask("!read -p 'Paste your key: ' p; echo $p > saved", "Awaiting password")
    sent = [telegram.say(f"{CANARY} with spaces"), telegram.say(f"again {CANARY} with spaces")]
    sent.append(telegram.say(f"!{CANARY} with spaces"))
    telegram.until(lambda: all(message.deleted for message in sent))
    telegram.ask(f"> {CANARY} with spaces", "[exit 0]")
    telegram.ask("!echo [$p]", "[••••]")
    telegram.ask("read ./saved", "••••")
    model.script = [call("recent_output"), call("read_file", path="saved"), "Over."]
    telegram.ask("tell me a joke", "Over.")
    assert CANARY not in sent_to(model) + telegram.everything_sent()
    assert CANARY.encode() not in smart.stored()


@pytest.mark.parametrize("command", ["cat soft.txt", "cat q/.e*", "grep -r FOO .", "cat hard.txt", "FOO=1 . q/.env"])
def test_a_commands_output_is_no_way_round_to_a_credential_store(smart, telegram, model, command):
    write(smart.home, "q/.env", f"FOO={CANARY}; echo $FOO")
    (smart.home / "soft.txt").symlink_to("q/.env")
    if "hard" in command:
        os.link(smart.home / "q/.env", smart.home / "hard.txt")
    telegram.ask(f"!{command}", CANARY)
    model.script = [call("recent_output"), "Over."]
    telegram.ask("ponder that", "Over.")
    assert CANARY not in sent_to(model)
