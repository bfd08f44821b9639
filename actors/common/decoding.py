"""From bytes to text."""


def encoding_of(sample: bytes) -> str | None:
    """None for what is not text."""
    import chardet

    encoding = chardet.detect(sample)["encoding"] if sample else "ascii"
    # A sample that is all ASCII may be the start of anything, and most likely of UTF-8.
    return "utf-8" if encoding == "ascii" else encoding
