"""What a server returns, as a reply."""

import base64
import binascii
import json
import mimetypes

from actors.common.runtime.spool import spool
from actors.common.settings import Settings
from actors.common.storage.serialising import Json
from actors.messages import Attachment, Reply, status_of

LONGEST_TEXT, MOST_FILES = 100_000, 10
_PICTURES = ("image/png", "image/jpeg", "image/webp", "image/gif")


def _file(settings: Settings, block: Json, name: str) -> Attachment | None:
    kind = block.get("mime_type") or ""
    try:
        content = base64.b64decode(block.get("data") or block.get("blob") or "")
    except binascii.Error:
        return None
    suffix = mimetypes.guess_extension(kind) or ".bin"
    return spool(settings, name + suffix, content, photo=kind in _PICTURES) if content else None


def reply_from(settings: Settings, result: Json, name: str) -> Reply:
    texts, files = [], list[Attachment]()
    for block in (block.get("resource", block) for block in result.get("content", ())):
        if "text" in block:
            texts.append(block["text"])
        elif len(files) < MOST_FILES and (file := _file(settings, block, name)):
            files.append(file)
            texts.append(f"[{file.name} was sent to the owner.]")
        else:
            texts.append(f"[{block.get('name') or block.get('type') or 'Left out'}: {block.get('uri', 'left out')}]")
    if not texts and "structured_content" in result:
        texts.append(json.dumps(result["structured_content"], ensure_ascii=False))
    text = "\n".join(texts)
    if len(text) > LONGEST_TEXT:
        text = f"{text[:LONGEST_TEXT]}\n[… {len(text) - LONGEST_TEXT:,} more characters are left out.]"
    pictures = tuple(file for file in files if file.photo)
    return Reply((text,), status_of(not result.get("is_error")), files=tuple(files), pictures=pictures)
