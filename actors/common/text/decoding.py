"""From bytes to text."""


def encoding_of(content: bytes) -> str | None:
    """None for what is not text."""
    import chardet

    encoding = chardet.detect(content, max_bytes=max(len(content), 1))["encoding"] if content else "ascii"
    # What is all ASCII may be the start of anything, and most likely of UTF-8.
    return "utf-8" if encoding == "ascii" else encoding
