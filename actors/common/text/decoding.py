"""From bytes to text."""


def encoding_of(content: bytes) -> str | None:
    """None for what is not text."""
    import chardet

    # Among the DOS code pages, one always fits a euro sign better than Windows-1252 does.
    era = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO | chardet.EncodingEra.LEGACY_MAC
    encoding = chardet.detect(content, encoding_era=era, max_bytes=len(content))["encoding"] if content else "ascii"
    # What is all ASCII may be the start of anything, and most likely of UTF-8.
    return "utf-8" if encoding == "ascii" else encoding
