def test_a_typo_gets_a_suggestion(friday, telegram):
    telegram.ask("/stauts", "Did you mean /status?")


def test_a_missing_argument_gets_the_usage(friday, telegram):
    telegram.ask("!", "!df -h")
    telegram.ask("/audit many", "“many” must be a whole number. Like this: /audit [count]")


def test_status_shows_each_actor(friday, telegram):
    short = telegram.ask("/status", "FRIDAY is well")
    assert len(short.text) < 400 and short.text.count("\n") < 8
    assert "documents, voice" in short.text and "rag" not in short.text
    text = telegram.expect("mailbox", telegram.press(short, "Every part")).text
    assert all(f"🟢 {name}\n" in text for name in friday.status())
    assert all(fact in text for fact in ("memory", "0 restarts", "mailbox 0", "last poll"))


def test_a_repaired_command_is_shown_as_run(friday, telegram):
    italic = [{"type": "italic", "offset": 15, "length": 1}]
    reply = telegram.ask("!echo “😀” —x a", "[exit 0]", entities=[{**italic[0], "offset": 14}])
    assert reply.text == '$ echo "😀" --x __a__\n😀 --x __a__\n[exit 0]'


def test_a_guessed_or_possibly_cut_command_asks(friday, telegram):
    assert "touch 'a -- b'" in telegram.ask("!touch 'a — b'", "had to guess").text
    telegram.ask("!touch c #" + "x" * 2100, "cut it in two")
    assert list(friday.home.iterdir()) == []


def test_a_forged_button_cannot_call_other_tools(friday, telegram):
    telegram.expect("does nothing", telegram.press(telegram.sent()[0], data="shell:touch forged"))
