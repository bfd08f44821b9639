"""A loopback web server whose pages a test supplies."""

from tests.support.loopback import Loopback


class Site(Loopback):
    """A page is bytes (HTML), something to send as JSON, or a function of the request."""

    def __init__(self, pages=None):
        self.pages, self.requests = pages or {}, []
        super().__init__()

    def serve(self, request):
        with self.changed:
            self.requests.append((request.route, request.query))
            self.changed.notify_all()
        page = self.pages.get(request.route)
        if page is None:
            request.answer(b"not found", 404)
        elif callable(page):
            page(request)
        else:
            request.answer(page, headers={"Content-Type": "text/html"} if isinstance(page, bytes) else None)


TOWNS = [
    {"name": "Portland", "admin1": "Oregon", "country": "United States", "timezone": "America/Los_Angeles"},
    {"name": "Portland", "admin1": "Maine", "country": "United States", "timezone": "America/New_York"},
    {"name": "Tokyo", "country": "Japan", "timezone": "Asia/Tokyo"},
]


def open_meteo():
    def search(request):
        found = [
            {**town, "latitude": number, "longitude": 0}
            for number, town in enumerate(TOWNS)
            if town["name"].lower() == request.query["name"].lower()
        ]
        request.answer({"results": found} if found else {})

    def forecast(request):
        query, days = request.query, int(request.query["forecast_days"])
        values = {
            "weather_code": 63,
            "temperature_2m": 20.4 + float(query["latitude"]),
            "precipitation_probability_max": None,
        }
        current = {name: values.get(name, 5) for name in query["current"].split(",")}
        daily = {name: [values.get(name, 5)] * days for name in query["daily"].split(",")}
        request.answer(
            {"current": current, "daily": {**daily, "time": [f"2027-01-{2 + day:02}" for day in range(days)]}}
        )

    return {"/v1/search": search, "/v1/forecast": forecast}


def article(title, text, links=()):
    menu = "".join(f'<li><a href="{link}">{link}</a></li>' for link in links)
    filler = "<p>Visitors come by boat in summer, when the sea is calm enough to land on the rocks below.</p>" * 3
    return (
        f"<html><head><title>{title}</title><script>track()</script></head><body><nav><ul><li>Subscribe "
        f"now</li>{menu}</ul></nav>"
        f"<article><h1>{title}</h1><p>{text}</p>{filler}</article><footer>Subscribe today</footer></body></html>"
    ).encode()


def searxng(urls):
    names = [url.rpartition("/")[2] for url in urls]
    return {
        "results": [
            {"url": url, "title": name.title(), "content": f"About {name}"}
            for url, name in zip(urls, names, strict=True)
        ]
    }
