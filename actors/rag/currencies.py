"""What may stand beside a number: a currency, or the percent sign."""

_CODES = (
    "USD EUR GBP JPY CHF CAD AUD NZD SEK NOK DKK ISK PLN CZK HUF RON BGN RSD UAH RUB TRY ILS AED SAR EGP ZAR NGN KES "
    "INR PKR BDT CNY HKD TWD KRW SGD MYR THB VND IDR PHP BRL MXN ARS CLP COP BTC ETH"
)
_SIGNS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "￥": "¥", "円": "¥", "INR": "₹", "Rs": "₹"}
_SIGNS |= {"RUB": "₽", "руб": "₽", "KRW": "₩", "BRL": "R$", "zł": "PLN", "Kč": "CZK", "Fr": "CHF", "ZAR": "R"}
UNIT = rf"(?:[A-Z]{{0,2}}\$|[€£¥￥円元₹₽₩₺₴₪฿₫₦₱%]|{'|'.join(_CODES.split())}|(?:kr|Rs|Fr|руб)\.?|zł|Kč|Ft|lei|R(?= ))"


def unit_named(text: str) -> str:
    """One name for each currency: "usd" and "US$" are "$"."""
    name = text.upper() if text.upper() in _CODES.split() else text.rstrip(".")
    return _SIGNS.get(name, name)
