"""Whether a file ends where its format says. Decoders take an early end for the video's."""

from pathlib import Path

GIF_TRAILER = b"\0;"
MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
TRANSPORT_PACKETS = (188, 192, 204)
LONGEST_OGG_PAGE = 65_307


def ends_early(path: Path, kind: str, frames: int) -> bool:
    """`kind` is FFmpeg's name for the format."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(1024)
        file.seek(max(0, size - LONGEST_OGG_PAGE))
        tail = file.read()
    match kind:
        case "avi":
            # A writer that could not seek back leaves the length at its largest value.
            return size < int.from_bytes(head[4:8], "little") < 2**32 - 1
        case "matroska" if rest := head.partition(MATROSKA_SEGMENT)[2]:
            # The length's leading zeros give its width. A live recording's is all ones.
            width = 9 - rest[0].bit_length()
            unknown = 2 ** (7 * width) - 1
            stored = size - len(head) + len(rest) - width
            return stored < int.from_bytes(rest[:width]) & unknown < unknown
        case "gif":
            return not tail.rstrip(b"\0\r\n ").endswith(GIF_TRAILER)
        case "mpegts":
            return all(size % packet for packet in TRANSPORT_PACKETS)
        case "yuv4mpegpipe":
            return (size - head.find(b"FRAME")) % frames > 0
        case "ogg":
            page = tail[tail.rfind(b"OggS\0") :].ljust(27, b"\0")
            is_last, body = page[5] & 4, 27 + page[26]
            return not is_last or len(page) < body + sum(page[27:body])
    return False
