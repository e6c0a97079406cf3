"""Whether a file ends where its format says. Decoders take an early end for the video's."""

import re
from pathlib import Path

GIF_TRAILER = b"\0;"
MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
TRANSPORT_PACKETS = (188, 192, 204)
LONGEST_OGG_PAGE = 65_307
PROGRAM_PACK = b"\0\0\1\xba"
PROGRAM_PACKET = re.compile(rb"\0\0\x01[\xbb-\xef](..)", re.DOTALL)
MXF_HEADER = bytes.fromhex("060e2b34020501010d0102010102")


def ends_early(path: Path, kind: str, frames: int) -> bool:
    """`kind` is FFmpeg's name for the format."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(1024)
        file.seek(max(0, size - LONGEST_OGG_PAGE))
        tail = file.read()
        if kind == "asf":
            # Its data follows its header, and each states its length after a name of 16 bytes.
            file.seek(min(size, data := int.from_bytes(head[16:24], "little")) + 16)
            return size < data + int.from_bytes(file.read(8), "little")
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
            return all(size % length for length in TRANSPORT_PACKETS)
        case "mpeg":
            end = tail.rfind(PROGRAM_PACK)
            while end >= 0 and (packet := PROGRAM_PACKET.search(tail, end)):
                end = packet.end() + int.from_bytes(packet[1])
            return end > len(tail)
        case "mxf" if head.startswith(MXF_HEADER):
            # Where the footer starts, or 0 if the writer could not seek back.
            fields = head[17 + (head[16] & 127 if head[16] > 127 else 0) :]
            return size <= int.from_bytes(fields[24:32])
        case "yuv4mpegpipe":
            return (size - head.find(b"FRAME")) % frames > 0
        case "ogg":
            page = tail[tail.rfind(b"OggS\0") :].ljust(27, b"\0")
            is_last, body = page[5] & 4, 27 + page[26]
            return not is_last or len(page) < body + sum(page[27:body])
    return False
