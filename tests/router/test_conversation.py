"""Several requests in a message, follow-ups, replies, edits and bursts, through the real process."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.sites import Site, open_meteo
from tests.support.telegram import reply_to

FORWARDED = {"forward_origin": {"type": "hidden_user", "sender_user_name": "A sender", "date": 1}}


@pytest.fixture
def meteo(stopped):
    with Site(open_meteo()) as site:
        stopped.start(weather_url=site.url, geocoding_url=site.url)
        yield site


def reminders(telegram):
    return re.findall(r"\d+\. (.+)\n.* (\d\d:\d\d) ·", telegram.ask("/reminders", "·").text)


def test_no_word_of_a_reminder_is_dropped(friday, telegram):
    telegram.ask("remind me at 4pm to book the dentist for 15 march", "remind you: book the dentist for 15 march")
    telegram.ask("remind me to call dad at 5pm and to buy milk at 6pm", "remind you: buy milk")
    assert sorted(reminders(telegram)) == [
        ("book the dentist for 15 march", "16:00"),
        ("buy milk", "18:00"),
        ("call dad", "17:00"),
    ]
    said = telegram.say("set a timer for 3 minutes and another for 10 minutes")
    assert telegram.expect("3 min timer", said).id < telegram.expect("10 min timer", said).id
    repeat = telegram.ask("remind me tomorrow at 9am to take my pills every day", "remind you: take my pills\n")
    assert re.search(r"Repeats every day.*\nNext: (?:[^,]+ 09:00(?:, |\n)){3}", repeat.text)


def test_two_requests_are_done_in_order_and_the_second_waits_for_the_first(friday, telegram):
    (friday.home / "a.txt").write_text("words of a")
    question = telegram.ask("move a.txt to b.txt and then read b.txt", "b.txt")
    telegram.expect("words of a", telegram.press(question, "Approve"))
    question = telegram.ask("delete b.txt and calculate 6*7", "b.txt")
    stopped = telegram.expect("so this was not done: Work out a sum: 6*7", telegram.press(question, "Deny"))
    telegram.expect("= 42", telegram.press(stopped, "Do that now"))
    which = telegram.ask("note that it rains and what time is it", "Which do you mean?")
    telegram.expect("Saved as note 1", telegram.press(which, " + "))
    assert "time" not in telegram.ask("/notes", "it rains").text
    done = friday.cli("chat", "2+2 and then 3+3")
    assert (done.returncode, done.stdout.split()) == (0, ["2+2", "=", "4", "3+3", "=", "6"])


def test_follow_ups_about_a_reminder(friday, telegram):
    telegram.ask("remind me tomorrow at 7pm to call the dentist", "19:00")
    telegram.ask("make that 6pm", "Changed")
    telegram.ask("rename it to ring the dentist", "Changed")
    assert reminders(telegram) == [("ring the dentist", "18:00")]
    telegram.ask("delete it", "Cancelled: ring the dentist")
    telegram.ask("/undo", "Undone")
    telegram.ask("cancel the dentist reminder", "Cancelled: ring the dentist")
    telegram.ask("remind me in 5 minutes to stir", "stir")
    friday.set_clock(301)
    telegram.expect("⏰ stir")
    telegram.ask("snooze until 6pm", "18:00")
    friday.set_clock(2 * 86400)
    telegram.until(lambda: len([message for message in telegram.sent() if "⏰ stir" in message.text]) == 2)
    telegram.ask("done", "✅ Done")


def test_follow_ups_about_files_and_numbers(friday, telegram):
    for name in ("a.txt", "b and c.txt", "d.txt"):
        (friday.home / name).write_text(f"inside {name}")
    telegram.ask("list ~", "d.txt")
    assert telegram.expect_file(telegram.say("send the second one")).file[0] == "b and c.txt"
    telegram.ask("read the last one", "inside d.txt")
    telegram.expect("is in the trash", telegram.press(telegram.ask("delete it", "d.txt"), "Approve"))
    assert not (friday.home / "d.txt").exists()
    telegram.expect("Undone", telegram.press(telegram.ask("/undo", "d.txt"), "Undo"))
    assert (friday.home / "d.txt").read_text() == "inside d.txt"
    telegram.ask("100 - 142", "-42")
    telegram.ask("divide that by 3", "= -14")
    telegram.ask("squared", "= 196")
    # After a command, "it" is no longer what came before.
    telegram.ask("read a.txt", "inside a.txt")
    telegram.ask("!true", "[exit 0]")
    assert "a.txt" not in telegram.ask("delete it", re.compile("did not understand|Which")).text


def test_undo_says_when_the_last_thing_done_is_beyond_it(friday, telegram):
    telegram.ask("/undo", "nothing to undo")
    telegram.ask("note that one", "note 1")
    telegram.ask("!touch x", "[exit 0]")
    telegram.expect("Undone", telegram.press(telegram.ask("/undo", "which cannot be undone"), "Undo"))
    assert "one" not in telegram.ask("/notes", "no notes").text.split()


def test_the_weather_follows_on_and_takes_a_shared_location(meteo, telegram):
    telegram.ask("weather in Tokyo", "22 °C")
    assert "Tokyo" in telegram.ask("and tomorrow?", "Tomorrow").text
    telegram.ask("what about Portland?", "Portland")
    telegram.expect("38.72", telegram.say(location={"latitude": 38.7223, "longitude": -9.1393}))
    telegram.ask("/weather", "59 °C")


def test_a_reply_brings_the_quoted_message_or_its_highlighted_part(smart, telegram, model):
    quoted = telegram.ask("2+2", "4")
    about = {"reply_to_message": {"message_id": 900, "text": "Pay the plumber. Bring cash."}}
    telegram.ask("remind me about this tomorrow at 9am", "remind you: Pay the plumber. Bring cash.", **about)
    telegram.ask("note this", "note 1", quote={"text": "Bring cash", "position": 17}, **about)
    assert "plumber" not in telegram.ask("/notes", "Bring cash").text
    model.script = ["Quatre."]
    telegram.ask("translate this into French", "Quatre.", **reply_to(quoted))
    assert "2+2 = 4" in str(model.requests[-1])


def test_a_reply_to_a_file_asks_about_that_file(friday, telegram):
    telegram.files["old"] = b"The deposit is 1,800 euros."
    file = {"message_id": 900, "document": {"file_id": "old", "file_name": "lease.txt", "file_size": 27}}
    telegram.ask("what is the deposit?", "1,800 euros", reply_to_message=file)


def test_an_edited_request_is_offered_and_changes_what_it_made(friday, telegram):
    said = telegram.say("remind me tomorrow at 7pm to cook")
    telegram.expect("19:00", said)
    question = telegram.expect("You edited this message", telegram.edit(said, "remind me tomorrow at 8pm to cook"))
    assert reminders(telegram) == [("cook", "19:00")]
    telegram.expect("Changed", telegram.press(question, "Approve"))
    assert reminders(telegram) == [("cook", "20:00")]
    # As for a reaction.
    unchanged = telegram.edit(said, said.text)
    last = telegram.ask("1+1", "= 2")
    assert [message for message in telegram.sent() if message.stamp > unchanged.stamp and message.id > said.id] == [
        last
    ]


def test_a_burst_is_one_turn_and_links_keep_their_address(smart, telegram, model):
    link = {"entities": [{"type": "text_link", "offset": 5, "length": 4, "url": "https://example.org/a"}]}
    model.script = ["A summary."]
    comment = telegram.say("summarise this")
    smart.settle()
    telegram.say("Read more about bees", **FORWARDED, **link)
    telegram.say("And wasps", **FORWARDED)
    telegram.expect("A summary.", comment)
    assert len(model.requests) == 1
    assert all(part in str(model.requests[0]) for part in ("summarise this", "more (https://example.org/a)", "wasps"))

    model.script = ["Both halves."]
    with telegram.changed:
        first = telegram.say("first half " * 370)
        telegram.say("second half")
    telegram.expect("Both halves.", first)
    assert len(model.requests) == 2 and "second half" in str(model.requests[1])

    with telegram.changed:
        comment = telegram.say("remind me about this in 2 hours")
        telegram.say("!rm -rf x", **FORWARDED)
    telegram.expect("remind you: !rm -rf x", comment)


def test_the_model_sees_the_alert_that_was_just_sent(smart, telegram, model):
    smart.cli("notify", "The backup failed: disk quota exceeded")
    telegram.expect("disk quota")
    model.script = ["The quota."]
    telegram.ask("why did that happen?", "The quota.")
    assert "disk quota exceeded" in str(model.requests[0])


def test_a_bare_command_gets_a_run_button(friday, telegram):
    question = telegram.ask("touch -a made", "touch -a made")
    assert not (friday.home / "made").exists()
    telegram.expect("[exit 0]", telegram.press(question, "Run"))
    assert (friday.home / "made").exists()
    for command in ("df -h", "docker ps"):
        assert any("Run" in label for label in telegram.ask(command, command).buttons)


def test_lists_units_bills_and_dates(friday, telegram):
    shown = telegram.ask("add milk and eggs to the shopping list", "▫️ eggs")
    telegram.expect("✅ milk", telegram.press(shown, "milk"))
    assert "✅ milk" in shown.text
    telegram.ask("add tea to the shopping list", "▫️ tea")
    telegram.ask("and jam too", "▫️ jam")
    telegram.ask("tick off eggs", "✅ eggs")
    telegram.ask("/undo", "Undone")
    telegram.ask("/list", "✅ milk\n▫️ eggs\n▫️ tea\n▫️ jam")
    telegram.ask("5 miles in km", "8.0467")
    telegram.ask("100 f in c", "37.77")
    telegram.ask("split 100 between 3", "33.33 each, except for 1 of you at 33.34")
    telegram.ask("how many days until tomorrow", "1 day")
    telegram.ask("9am UTC in Tokyo", "18:00")
    telegram.ask("set a goal to run", "run")
    telegram.ask("/goal 1 5 km", "?")
    assert "5 km" not in telegram.ask("/goals", "run").text


def test_it_never_means_something_older_than_what_was_last_asked_or_shown(friday, telegram):
    (friday.home / "d.txt").touch()
    telegram.ask("remind me tomorrow at 1pm to iron", "13:00")
    question = telegram.ask("delete d.txt", "d.txt")
    telegram.ask("make that 9pm", "?")
    telegram.ask("note that one", "note 1")
    telegram.ask("/notes", "one")
    telegram.ask("/goals", "goal")
    assert "Deleted" not in telegram.ask("delete the first one", re.compile(r"did not understand|\?")).text
    assert reminders(telegram) == [("iron", "13:00")] and question.buttons


def test_a_reply_follows_on_from_the_message_that_it_replies_to(friday, telegram):
    first = telegram.ask("remind me tomorrow at 1pm to call the bank", "13:00")
    telegram.ask("remind me tomorrow at 2pm to call the vet", "14:00")
    telegram.ask("make that 8pm", "Changed", **reply_to(first))
    assert reminders(telegram) == [("call the vet", "14:00"), ("call the bank", "20:00")]
    (friday.home / "a.txt").write_text("words")
    telegram.ask("read a.txt", "words")
    other = {"reply_to_message": {"message_id": 900, "text": "Dinner at eight"}}
    telegram.ask("remind me about this tomorrow at 9am", "remind you: Dinner at eight", **other)


def test_free_text_is_only_offered_as_a_jobs_answer(friday, telegram):
    telegram.ask("remind me tomorrow at 1pm to wave", "13:00")
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(friday.cli, "ask", "What shall I do with the branch?")
        telegram.expect("the branch")
        friday.settle()
        telegram.ask("thanks", "Is this it?")
        telegram.press(telegram.ask("delete it", "Is this it?"), "Send it")
        assert "delete it" in asking.result().stdout
    assert reminders(telegram) == [("wave", "13:00")]


def test_undo_asks_after_a_change_that_it_knows_nothing_of(friday, telegram):
    (friday.home / "a.txt").touch()
    telegram.ask("note that one", "note 1")
    telegram.expect("Deleted", telegram.press(telegram.ask("delete a.txt for good", "a.txt"), "Approve"))
    telegram.ask("/undo", "which cannot be undone")


def test_changes_to_files_are_undone_in_turn(friday, telegram):
    (friday.home / "a.txt").write_text("a")
    for request, done in (("make a folder called box", "Made"), ("move a.txt to ./box", "Moved")):
        telegram.expect(done, telegram.press(telegram.ask(request, "Shall I"), "Approve"))
    for _ in range(2):
        telegram.expect("Undone", telegram.press(telegram.ask("/undo", "Shall I"), "Undo"))
    assert [path.name for path in friday.home.glob("[!.]*")] == ["a.txt"]


def test_one_time_of_a_repeat_can_be_skipped(friday, telegram):
    telegram.ask("remind me every day at 7am to swim", "Repeats")
    second = telegram.ask("skip the next swim reminder", "Skipped once: swim").text.partition("next on ")[2]
    assert second.rstrip(".") in telegram.ask("/reminders", "every day").text


def test_the_weather_at_home_follows_on(meteo, telegram):
    telegram.ask("set my home city to Tokyo", "Tokyo")
    telegram.ask("what's the weather?", "22 °C")
    telegram.ask("and tomorrow?", "Tomorrow: ")


def test_an_excerpt_of_a_secret_is_masked_as_its_message_is(smart, telegram, model):
    shown = telegram.ask("!echo DB_PASSWORD=Llama55fi''eld", "Llama55field")
    telegram.ask(
        "what does this mean", "Unscripted.", quote={"text": "Llama55field", "position": 12}, **reply_to(shown)
    )
    assert "Llama55field" not in str(model.requests)


def test_a_password_that_is_typed_as_an_edit_is_deleted(friday, telegram):
    said = telegram.say("2+2")
    telegram.ask("!read -sp 'Password: '", "Awaiting password")
    telegram.edit(said, "> hunter2xyz")
    telegram.until(lambda: said.deleted)


def test_the_rest_of_a_message_is_reported_if_the_gate_is_replaced(friday, telegram):
    (friday.home / "d.txt").touch()
    telegram.ask("delete d.txt and calculate 6*7", "Shall I")
    friday.crash("approvals")
    telegram.expect("this was not done")


def test_a_long_note_that_was_cut_in_two_is_saved_whole(friday, telegram):
    with telegram.changed:
        first = telegram.say("note that" + " word" * 817)
        telegram.say("the tail of it")
    telegram.expect("Saved as note 1", first)
    telegram.ask("/notes tail", "1.")
