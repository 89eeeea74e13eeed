"""Reads a request's body, and never holds more of it than the limit."""

import zlib

from starlette.types import Message, Receive

from dqs_core.web.errors import HttpError

MOST_BYTES = 10_000_000
_MOST_MEMBERS = 1_000


async def body_of(receive: Receive, length: str, encoding: str) -> bytes:
    if encoding not in ("", "identity", "gzip", "x-gzip"):
        raise HttpError(415, f"the encoding {encoding!r} is not supported; send the body plain, or in gzip")
    _limit(int(length) if length.isdecimal() else 0)
    body, more = bytearray(), True
    while more:
        if (message := await receive())["type"] != "http.request":
            raise HttpError(400, "the connection closed before the whole body had come; send it again")
        body += message.get("body", b"")
        more = message.get("more_body", False)
        _limit(len(body))
    return _unpacked(bytes(body)) if encoding.endswith("gzip") else bytes(body)


def replaying(body: bytes, receive: Receive) -> Receive:
    pending = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return pending.pop() if pending else await receive()

    return replay


def _unpacked(packed: bytes) -> bytes:
    body = bytearray()
    try:
        for _ in range(_MOST_MEMBERS):
            member = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
            body += member.decompress(packed, MOST_BYTES + 1 - len(body))
            _limit(len(body))
            if not member.eof:
                raise zlib.error("it breaks off")
            if not (packed := member.unused_data):
                return bytes(body)
        raise zlib.error("it has too many members")
    except zlib.error as error:
        raise HttpError(400, f"the body is not valid gzip ({error}); pack it again, or send it plain") from None


def _limit(size: int) -> None:
    if size > MOST_BYTES:
        raise HttpError(413, "the body is over the limit of 10 MB, once unpacked; send it in smaller parts")
