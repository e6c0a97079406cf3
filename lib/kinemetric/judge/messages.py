"""Chat messages, in typed parts only."""

import base64
from collections.abc import Sequence
from typing import Any

CHARACTERS_PER_TOKEN = 4
# GPT-4o's rates: flat at low detail, and else that and one tile.
LOW_DETAIL_TOKENS, TILE_TOKENS = 85, 170

Message = dict[str, Any]


def system(text: str) -> Message:
    return {"role": "system", "content": text}


def user(*parts: str | bytes, detail: str | None = "low") -> Message:
    """Bytes are a JPEG or PNG image."""

    def typed(part: str | bytes) -> dict[str, object]:
        if isinstance(part, str):
            return {"type": "text", "text": part}
        kind = "png" if part.startswith(b"\x89PNG") else "jpeg"
        image = {"url": f"data:image/{kind};base64,{base64.b64encode(part).decode()}"}
        return {"type": "image_url", "image_url": image | ({"detail": detail} if detail else {})}

    return {"role": "user", "content": [typed(part) for part in parts]}


def _parts(messages: Sequence[Message]) -> list[dict[str, Any]]:
    contents = (message["content"] for message in messages)
    return [part for c in contents for part in ([{"text": c}] if isinstance(c, str) else c)]


def images_in(messages: Sequence[Message]) -> list[dict[str, str]]:
    return [part["image_url"] for part in _parts(messages) if "image_url" in part]


def estimate_tokens(messages: Sequence[Message]) -> int:
    characters = sum(len(part.get("text", "")) for part in _parts(messages))
    images = (LOW_DETAIL_TOKENS + TILE_TOKENS * ("detail" not in i) for i in images_in(messages))
    return characters // CHARACTERS_PER_TOKEN + sum(images)
