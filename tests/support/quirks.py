"""What real providers refuse, in their own words, as rules for the scripted model."""

import json

from tests.support.model import pictures_in, text_of, tools_in


def refusal(message, status=400, **more):
    return status, {"error": {"message": message, **more}}


def tools_need_reasoning_off(body):
    if "tools" in body and body.get("reasoning_effort") != "none":
        return refusal("Function tools with reasoning_effort are not supported. Set reasoning_effort to 'none'.")
    return None


def only_listed_tools(name):
    message = f"Tool call validation failed: attempted to call tool '{name}' which was not in request.tools"
    return lambda body: None if name in tools_in(body) else refusal(message, code="tool_use_failed")


def every_call_is_invalid(body):
    return refusal("Failed to call a function.", code="tool_use_failed") if "tools" in body else None


def small_balance(body):
    return None if "max_tokens" in body else refusal("This request requires more credits, or fewer max_tokens.", 402)


def no_stream_options(body):
    return refusal("body.stream_options: Extra inputs are not permitted", 422) if "stream_options" in body else None


def blind(body):
    return (
        refusal("image input is not supported - you may need to provide the mmproj", 500) if pictures_in(body) else None
    )


def at_most(length, message):
    def rule(body):
        sent = len(json.dumps(body.get("tools"))) + sum(len(text_of(each)) for each in body["messages"])
        return refusal(message) if sent > length else None

    return rule
