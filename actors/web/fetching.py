"""Getting one page, under limits of size, time and redirects."""

import time
from collections.abc import Callable

import httpx

from actors.common.runtime.http import Connector, Hangup, Unavailable, new_client, timeout, trouble
from actors.common.runtime.task import Task
from actors.common.text.quantities import size
from actors.common.toolkit.refusal import Refusal
from actors.web.addresses import Reach, web_address
from supervisors.record import record

LARGEST_PAGE, LARGEST_PDF = 5 << 20, 30 << 20
MOST_REDIRECTS = 8
AGENT = "FRIDAY"
# Other encodings can unpack a small piece to gigabytes at one stroke.
_HEADERS = {
    "User-Agent": f"Mozilla/5.0 (compatible; {AGENT})",
    "Accept-Encoding": "gzip",
    "Accept": "text/html,application/pdf,text/*;q=0.9,*/*;q=0.1",
}


@record
class Fetched:
    url: httpx.URL
    kind: str
    charset: str | None
    content: bytes


def _read(response: httpx.Response) -> Fetched:
    host, kind = response.url.host, response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if not response.is_success:
        raise Unavailable(host, response.status_code)
    if kind.startswith(("image/", "video/", "audio/")) or response.headers.get(
        "content-encoding", "gzip"
    ).lower() not in ("gzip", "identity", "deflate"):
        raise Refusal(f"{host} sent {kind or 'something'} in a form that I cannot read as text.")
    content = bytearray()
    for chunk in response.iter_bytes():
        content += chunk
        if len(content) > (limit := LARGEST_PDF if content.startswith(b"%PDF") else LARGEST_PAGE):
            raise Refusal(f"That page at {host} is over my limit of {size(limit)}.")
    return Fetched(response.url, kind, response.charset_encoding, bytes(content))


def fetch(
    task: Task, url: httpx.URL, reach: Reach, seconds: float, may_follow: Callable[[httpx.URL], bool] = lambda _: True
) -> Fetched:
    hangup, began = Hangup(), time.monotonic()
    # A read timeout alone would not end an answer that trickles.
    deadline = task.actor.supervisor.timers.after(seconds, hangup.now)
    # So that each hop has a connection of its own, which is vetted and can be hung up on.
    headers = {**_HEADERS, "Connection": "close"}
    try:
        with new_client(task.settings.proxy, Connector(reach.vet)) as client, task.interruptible(hangup.now):
            for _ in range(MOST_REDIRECTS + 1):
                with client.stream(
                    "GET", url, headers=headers, timeout=timeout(seconds), extensions=hangup.extensions
                ) as response:
                    if not response.next_request:
                        fetched = _read(response)
                        # Hanging up looks like the end of a page that gave no length.
                        if time.monotonic() - began >= seconds:
                            raise httpx.ReadTimeout("")
                        return fetched
                    url = web_address(str(response.next_request.url))
                if not may_follow(url):
                    raise Refusal(f"That page leads to {url}, where I may not follow.")
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        cause = (
            f"took over {seconds:g} s"
            if time.monotonic() - began >= seconds
            else f"cannot be reached ({trouble(error)})"
        )
        raise Refusal(f"{url.host} {cause}.") from None
    finally:
        deadline.cancel()
    raise Refusal(f"{url.host} redirects more than {MOST_REDIRECTS} times.")
