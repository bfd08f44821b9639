import json

import pytest

from tests.support.process import eventually

pytestmark = pytest.mark.parametrize(
    "place", ["telegram", "slack", "discord", "slack alone", "discord alone"], indirect=True
)
DATABASES = ("-o", "postgres", "-o", "sqlite", "-o", "duckdb")


def ended(job):
    out, err = job.communicate(timeout=40)
    return job.returncode, out, err


def test_a_tap_by_a_listed_user_answers_through_passing_faults(place):
    place.fail(429, 502, "reset")
    job = place.launch("ask", "Which database? <!channel> @everyone", *DATABASES, "--json")
    prompt = place.expect("Which database?")
    place.tap(prompt, 1, place.stranger)
    place.say("3", place.stranger)
    assert place.friday.cli("chat", "1").returncode == 1
    place.fail(502)
    place.tap(prompt, 2, place.user)
    code, out, _ = ended(job)
    result = json.loads(out)
    assert (code, result["answer"], result["answered_by"]["id"]) == (0, "sqlite", place.user)
    assert place.is_ticked(prompt) and "(answered by" in place.friday.cli("remote", "status").stdout
    if isinstance(prompt, dict):
        parsed = {**prompt, "blocks": [block for block in prompt.get("blocks", ()) if block["type"] != "rich_text"]}
        assert "<!channel> @everyone" not in str(parsed)


def test_typed_answers_and_hints(place, tmp_path):
    file = tmp_path / "questions.yaml"
    file.write_text(
        "- question: Sizes?\n  options: [S, M, L]\n  multi: true\n"
        "- question: Wrap?\n  options: [yes, no]\n- Anything else?\n"
    )
    job = place.launch("ask", "--questions", str(file))
    place.expect("Anything else?")
    place.say("1;2", place.user)
    place.expect("I need 3 answers")
    place.say("1,9;2;x", place.user)
    place.expect("There is no option 9")
    answer = place.say("1,3;;a <b> & c", place.user)
    assert ended(job)[:2] == (0, "S, L\n\na <b> & c\n")
    assert place.is_ticked(answer)


def test_with_two_open_an_answer_must_say_which(place):
    first = place.launch("approve", "Deploy A?")
    a = place.expect("Deploy A?")
    second = place.launch("approve", "Deploy B?")
    b = place.expect("Deploy B?")
    place.say("yes", place.user)
    place.expect("Several questions are open")
    place.say("yes, but later", place.user, a)
    place.expect("just yes or no")
    place.say("Yes!", place.user, b)
    assert ended(second)[:2] == (0, "approved\n") and first.poll() is None
    place.tap(a, 2, place.user)
    assert ended(first)[:2] == (1, "denied\n")


def test_a_no_carries_its_reason_and_a_long_diff_comes_whole(place):
    diff = "".join(f"+setting_{number} = *{number}*\n" for number in range(150))
    job = place.launch("approve", f"Push **this**?\n```diff\n{diff}```", "--from", "deploy.sh", "--json")
    prompt = place.expect("deploy.sh in ")
    shown = str(prompt) if isinstance(prompt, dict) else prompt.text
    assert "+setting_0 = *0*" in shown and "+setting_149" in shown and "```diff" not in shown
    assert diff in place.file()
    place.say("no, use --force-with-lease instead", place.user)
    code, out, _ = ended(job)
    assert (code, json.loads(out)["reason"]) == (1, "no, use --force-with-lease instead")


def test_timeouts(place):
    jobs = [
        place.launch(*args, "--timeout", "0.5")
        for args in (("ask", "A?", *DATABASES, "--default", "2"), ("ask", "B?"), ("approve", "C?"))
    ]
    (code, out, err), *others = map(ended, jobs)
    assert (code, out) == (0, "sqlite\n") and "default" in err
    assert [other[:2] for other in others] == [(3, ""), (3, "")]
    place.expect("the default was taken: sqlite")


def test_a_channel_that_goes_down_is_not_a_timeout(place):
    job = place.launch("ask", "Still there?", "--default", "x", "--timeout", "3")
    place.expect("Still there?")
    place.fail(*[502] * 500)
    if not isinstance(place.server.messages, list):
        place.server.push({})
    code, out, err = ended(job)
    assert (code, out) == (4, "") and "reached" in err


def test_the_prompt_closes_when_its_caller_goes(place):
    job = place.launch("ask", "Going?")
    place.expect("Going?")
    job.terminate()
    place.expect("the job that asked has gone")


def test_the_lock_denies_approvals_and_holds_answers(place):
    approval, question = place.launch("approve", "Wipe it?"), place.launch("ask", "Name?")
    place.expect("Wipe it?")
    prompt = place.expect("Name?")
    place.friday.cli("pin", input="4321")
    eventually(lambda: "Locked" in place.friday.cli("chat", "/lock").stdout)
    assert ended(approval)[0] == 1
    place.say("one", place.user, prompt)
    place.expect("FRIDAY is locked")
    place.friday.cli("unlock")
    place.say("two", place.user, prompt)
    assert ended(question)[:2] == (0, "two\n")


def test_cancel_is_no_answer(place):
    job = place.launch("ask", "Which?", *DATABASES, "--default", "1")
    place.say("cancel", place.user, place.expect("Which?"))
    assert ended(job)[:2] == (1, "")
