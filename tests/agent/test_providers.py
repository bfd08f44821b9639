"""The quirks of real providers and models."""

import json
import os
import re
import shutil
import subprocess

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.agent import dialects
from actors.agent.deltas import merge
from actors.agent.failures import Kind, failure
from actors.agent.reasoning import visible_text
from actors.common.text.markdown import to_spans
from tests.support import quirks
from tests.support.hub import minilm, smollm
from tests.support.model import call, tools_in
from tests.support.process import NOWHERE, eventually, free_port, is_listening


@pytest.mark.parametrize("text", ["2*3*4 = 24", "2**3 + 3**2", "pkg/__init__.py", "__main__", "src/*/lib*", "a_b_c"])
def test_signs_that_only_look_like_emphasis_stay(text):
    assert "".join(span.text for span in to_spans(f"**See** {text}")) == f"See {text}"


@pytest.mark.parametrize(
    "content, shown",
    [
        ("Models write `<think>` first. Then more.", "Models write `<think>` first. Then more."),
        ("<think>a `b <final>It is Lisbon.</final>", "It is Lisbon."),
        ("secret plan</think>\n\nYes.", "Yes."),
        ("<THINKING>secret</thinking >Yes.", "Yes."),
        ("<think\nsecret\n</think\nYes.", "Yes."),
        ("Yes.<think>secret", "Yes."),
        ("[THINK]secret[/THINK]Yes.", "Yes."),
        ("<|channel|>analysis<|message|>secret<|end|><|start|>assistant<|channel|>final<|message|>Yes.", "Yes."),
    ],
)
def test_reasoning_is_never_shown(content, shown):
    assert visible_text(content) == shown


@pytest.mark.parametrize(
    "written",
    [
        '<tool_call><invoke name="ping"><parameter name="host">nas</parameter></invoke></tool_call>',
        "<tool_call>\n<function=ping>\n<parameter=host>\nnas\n</parameter>\n</function>\n</tool_call>",
        '<function=ping>{"host": "nas"}</function>',
        '<tool_call>{"name": "ping", "arguments": {"host": "nas"}}</tool_call>',
        '[TOOL_CALLS][{"name": "ping", "arguments": {"host": "nas"}}]',
        '```json\n{"tool": "ping", "args": {"host": "nas"}}\n```',
    ],
)
def test_a_call_in_the_text_is_a_call(written):
    requests, text = dialects.read({"content": f"Let me see.\n{written}"}, {"ping"}, native=True)
    assert ([(each.name, each.args) for each in requests], text) == ([("ping", {"host": "nas"})], "Let me see.")


def test_json_that_is_only_shown_is_no_call():
    content = 'Use this:\n```json\n{"name": "ping", "version": "1.0"}\n```'
    assert dialects.read({"content": content}, {"ping"}, native=True) == ([], content)


@given(
    st.lists(st.dictionaries(st.sampled_from("abc"), st.text('xy{}"', max_size=5)), min_size=1, max_size=4),
    st.sampled_from(["numbered", "all 0", "none"]),
    st.sampled_from(["own", "empty", "same"]),
    st.integers(1, 9),
)
def test_streamed_calls_come_apart_however_they_are_numbered(made, numbering, ids, length):
    message = {}
    for number, args in enumerate(made):
        index = {"numbered": {"index": number}, "all 0": {"index": 0}, "none": {}}[numbering]
        call_id, text = {"own": f"c{number}", "empty": "", "same": "c"}[ids], json.dumps(args)
        merge(message, {"tool_calls": [{**index, "id": call_id, "function": {"name": "ping", "arguments": ""}}]})
        for at in range(0, len(text), length):
            merge(message, {"tool_calls": [{**index, "function": {"arguments": text[at : at + length]}}]})
    requests, _ = dialects.read(message, {"ping"}, native=True)
    assert [each.args for each in requests] == made and len({each.id for each in requests} - {""}) == len(made)


def test_what_errors_mean():
    google = {"code": 429, "message": "Quota", "details": [{"retryDelay": "37s"}]}
    assert failure(429, [{"error": google}]).wait == 37
    assert failure(429, {"error": {"message": "Please try again in 1m2.5s."}}).wait == 62.5
    assert "your region" in str(failure(403, {"error": {"message": "Not available in your region"}}))
    assert "upstream is down" in str(
        failure(502, {"error": {"message": "Error", "metadata": {"raw": "upstream is down"}}})
    )
    assert failure(413, {"error": "Request too large"}).kind is Kind.TOO_LONG


def test_reasoning_goes_back_joined_and_does_not_crowd_out_a_result(smart, telegram, model):
    (smart.home / "a.txt").write_text("start " + "word " * 400 + "end")

    def reasons(request):
        model.begin(request)
        for _ in range(3000):
            model.emit(
                request, {"reasoning": "hm ", "reasoning_details": [{"type": "text", "index": 0, "text": "hmmm "}]}
            )
        model.emit(request, {"reasoning_details": [{"type": "text", "index": 0, "signature": "sig"}]})
        model.emit(request, call("read_file", path="a.txt"))
        model.end(request)

    model.script = [reasons, "Read."]
    telegram.ask("ponder this", "Read.")
    (detail,) = model.requests[-1]["messages"][-2]["reasoning_details"]
    assert detail == {"type": "text", "index": 0, "text": "hmmm " * 3000, "signature": "sig"}
    assert model.last_prompt().count("word ") == 400


def test_refusals_are_learned_from_and_shown(smart, telegram, model):
    model.rules = [quirks.tools_need_reasoning_off, quirks.small_balance, quirks.no_stream_options]
    model.rules.append(quirks.only_listed_tools("word_count"))
    telegram.ask("ponder this", "Unscripted")
    tries = len(model.requests)
    telegram.ask("ponder that", "Unscripted")
    assert (tries, len(model.requests)) == (5, 6) and "tools" in model.requests[-1]
    assert "Today: about" in telegram.ask("/model", "only with its reasoning off").text
    model.rules = [quirks.every_call_is_invalid]
    telegram.ask("ponder more", "Unscripted")
    assert "Your call was refused" in model.last_prompt() and "tools" not in model.requests[-1]


@pytest.mark.parametrize("words", ["input and max_tokens exceed context limit", "it is more than max tokens allowed"])
def test_a_request_that_is_too_long_is_sent_with_less(smart, telegram, model, words):
    (smart.home / "a.txt").write_text("word " * 1100)
    model.rules, model.script = [quirks.at_most(9000, words)], [call("read_file", path="a.txt"), "Read."]
    telegram.ask("ponder this", "Read.")
    assert model.sizes[-1] < model.sizes[1]


def test_a_long_wait_is_told(smart, telegram, model):
    model.script = [(429, {"error": {"message": "Quota", "details": [{"retryDelay": "40s"}]}})]
    waiting = telegram.ask_live("ponder this", "asks me to wait 40 s")
    assert telegram.expect("Stopped", telegram.press(waiting, "Stop")) is waiting


def test_no_word_of_the_model_is_lost_and_silence_is_explained(smart, telegram, model):
    model.script = [{"content": "Paris is the capital.", **call("remember", fact="ponder")}, "Saved."]
    telegram.ask("ponder this", "Paris is the capital.\n\nSaved.")
    model.script = [call("calculate", expression="6*7"), {"content": ""}]
    telegram.ask("ponder that", "Its last step:\ncalculate 6*7\n6*7 = 42")

    def reasons_to_the_end(request):
        request.answer({"choices": [{"message": {"content": "<think>hm"}, "finish_reason": "length"}]})

    model.script = [reasons_to_the_end]
    telegram.ask("ponder more", "while it was still reasoning")


def test_a_local_model_is_not_sent_through_the_proxy(local, model):
    local.env |= {f"FRIDAY_{name.upper()}": value for name, value in {**model.settings(), "proxy": NOWHERE}.items()}
    assert "Unscripted" in local.cli("chat", "ponder this").stdout


def test_ollama_keeps_its_own_sampling_and_states_its_window(stopped, telegram, model):
    model.pages["/api/show"] = {"parameters": "temperature    0.6", "capabilities": ["tools"]}
    model.pages["/api/ps"] = {"models": [{"name": "small:latest", "context_length": 32768}]}
    stopped.start(**model.settings(), llm_provider="ollama")
    telegram.ask("ponder this", "Unscripted")
    assert (model.requests[0]["temperature"], model.requests[0]["top_p"]) == (0.6, 0.9)
    shown = telegram.ask("/model", "Context: 32,768 tokens").text
    assert "1,000 tokens in (600 cached) and 20 out, in 1 request" in shown and "cannot see" in shown
    model.aliases.append("small-latest")
    telegram.ask("/model small-latest", "Now using")


def test_the_start_of_a_request_stays_the_same(smart, telegram, model):
    telegram.ask("ponder this", "Unscripted")
    smart.set_clock(3600)
    telegram.ask("!cd /usr", "[exit 0]")
    telegram.ask("ponder my volume levels", "Unscripted")
    first, second = model.requests
    assert second["tools"][: len(first["tools"])] == first["tools"] and "volume" in tools_in(second)
    assert first["messages"][0] == second["messages"][0] and "the folder is /usr" in model.last_prompt()


def test_tools_are_offered_by_meaning(stopped, telegram, model):
    stopped.start(embedding_model=minilm(), **model.settings()).wait_until_learned()
    telegram.ask("should the kids take an umbrella, and what would my gran say to that", "Unscripted")
    assert "weather" in tools_in(model.requests[0])


def test_a_name_from_the_first_turn_is_known_in_the_fiftieth(stopped, telegram, model):
    stopped.start(**model.settings(), llm_context_tokens=4096)
    telegram.ask("ponder my otter, who is called Biscuit", "Unscripted")
    for number in range(49):
        model.script = [f"Answer {number}. " + "Some more words. " * 15]
        telegram.ask(f"ponder question {number}", f"Answer {number}.")
    assert "called Biscuit" in model.last_prompt() and 2 < len(model.summaries) < 20 and max(model.sizes) < 3 * 4096


def test_the_model_can_forget_a_fact(smart, telegram, model):
    telegram.ask("remember that my NAS is atlas", "I will remember")
    model.script = [call("forget_fact", words="atlas"), "Gone."]
    telegram.ask("atlas was sold, so ponder that", "Gone.\nForgotten: my NAS is atlas")
    telegram.ask("/memory", "no facts")
    telegram.expect("↩️", telegram.press(telegram.ask("/undo", "forgotten a fact"), "Undo"))
    telegram.ask("/memory", "my NAS is atlas")


LLAMA = shutil.which("llama-server", path=f"/var/tmp/friday-llama/bin:{os.environ['PATH']}")


@pytest.mark.skipif(not LLAMA, reason="needs llama-server")
def test_a_real_llama_server_states_its_window_and_its_lack_of_tools(stopped, telegram):
    port, weights = free_port(), smollm()
    command = [LLAMA, "--jinja", "-m", weights, "--host", "127.0.0.1", "--port", str(port), "-c", "3072", "-n", "12"]
    with subprocess.Popen([*command, "-np", "1", "-t", "1"], stderr=subprocess.DEVNULL) as server:
        try:
            eventually(
                lambda: is_listening(port) and httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
            )
            stopped.start(llm_base_url=f"http://127.0.0.1:{port}/v1")
            sent = telegram.say("ponder the sea")
            eventually(lambda: stopped.status()["agent"]["detail"])
            eventually(lambda: not stopped.status()["agent"]["detail"], 240)
            assert "model failed" not in telegram.expect("", sent).text
            shown = telegram.ask("/model", "Context: 3,072 tokens").text
        finally:
            server.kill()
    # With its tools dropped in silence, the prompt would be under 300 tokens.
    assert "writes them as text" in shown and int(re.search(r"Today: ([\d,]+)", shown)[1].replace(",", "")) > 500
