"""The languages that Whisper knows."""

WHISPER = frozenset(
    "af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi hr ht hu hy id "  # noqa: SIM905
    "is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc pa pl ps pt ro ru sa sd "
    "si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo zh".split()
)


def known(code: str) -> str | None:
    """Whisper's code for a tag such as "pt-BR", or "auto"."""
    code = code.lower().replace("_", "-").partition("-")[0]
    code = {"nb": "no", "iw": "he", "fil": "tl", "jv": "jw"}.get(code, code)
    return code if code in WHISPER or code == "auto" else None
