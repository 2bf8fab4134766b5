"""Checks the hash chain of a run's file, and gives its records as plain data."""

import json
import os
import re
import stat
from hashlib import sha256
from typing import Any

from goalloop.evidence.ledger import canonical, link_of

Record = dict[str, Any]
Unparsed = tuple[str, set[str], bool]  # of the results: their keys, their fingerprints, and whether any failed
Checked = tuple[list[Record], str, Unparsed | None, int, int]  # records, hashes, the rest, first broken line, format

MAX_BYTES = 256 * 1024 * 1024
FAULTS = (KeyError, TypeError, ValueError, IndexError, AttributeError, OverflowError, RecursionError)

_START, _END = len(b'{"hash":"'), len(b'{"hash":"') + 32
_RESULT = b'"source":"command","type":"result"}'
_KEY = re.compile(rb',"key":"(\w+)"')
_FINGERPRINT = re.compile(rb',"fingerprint":"(\w+)"')


def _read(path: str) -> bytes | str:
    try:
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES:
            return "it is a link, a folder or too large"
        with open(path, "rb", buffering=0) as stream:  # noqa: PTH123
            return stream.readall()
    except OSError as problem:
        return f"it cannot be read ({problem.strerror})"


def check(path: str, *, lazy: bool = False) -> Checked | str:
    """Or why the file cannot be read. With `lazy`, the results of commands are left for `unparsed_results`."""
    if isinstance(data := _read(path), str):
        return data
    records, hashes, unparsed, broken = _as_written(data, lazy=lazy) or _line_by_line(data)
    for record in records:  # they are there for people, and would be most of what is handed on
        record.pop("hash", None)
        record.pop("commands", None)
    return records, hashes, unparsed, broken, _format(data, records[0] if records and not broken else None)


def unparsed_results(path: str, hashes: str) -> list[Record] | None:
    """None if the file no longer starts with the lines that had these hashes."""
    lines = [] if isinstance(data := _read(path), str) else _lines(data)[: hashes.count(" ") + 1]
    if _hashes(lines) != hashes:
        return None
    return list(json.loads(b"[%b]" % b",".join([line for line in lines if line.endswith(_RESULT)])))


def _hashes(lines: list[bytes]) -> str | None:
    """The chain, if it holds."""
    stated, start = [line[_START:_END] for line in lines], _END + 2
    pairs = zip((b"", *stated), lines, strict=False)
    hashes = b"".join([sha256(last + b"{" + line[start:]).digest()[:16] for last, line in pairs]).hex(" ", 16)
    return hashes if hashes.encode() == b" ".join(stated) else None


def _lines(data: bytes) -> list[bytes]:
    return (data.replace(b"\r\n", b"\n") if b"\r" in data else data).split(b"\n")


def _format(data: bytes, header: Record | None) -> int:
    """Read apart from the chain if need be, which a newer format may build in another way."""
    try:
        return int((header or json.loads(data.partition(b"\n")[0]))["format"])
    except FAULTS:
        return 0


def _as_written(data: bytes, *, lazy: bool) -> tuple[list[Record], str, Unparsed | None, int] | None:
    """For a run that is whole, and byte for byte as it was written."""
    lines = _lines(data)
    if lines.pop() or (hashes := _hashes(lines)) is None:
        return None
    unparsed = None
    others = [line for line in lines if not line.endswith(_RESULT)] if lazy else lines
    if len(others) < len(lines) and b'"type":"seal"' not in b"".join(others):
        rest = b",".join([line for line in lines if line.endswith(_RESULT)])
        keys, fingerprints = b" ".join(_KEY.findall(rest)).decode(), set(_FINGERPRINT.findall(rest))
        unparsed = keys, set(map(bytes.decode, fingerprints)), b',"passed":false' in rest
        lines = others
    try:
        records = json.loads(b"[%b]" % b",".join(lines))
    except FAULTS:
        return None
    whole = records and len(records) == len(lines) and all(type(record) is dict for record in records)
    return (records, hashes, unparsed, 0) if whole else None


def _line_by_line(data: bytes) -> tuple[list[Record], str, None, int]:
    records: list[Record] = []
    hashes, broken = [""], 0
    lines = data.removeprefix(b"\xef\xbb\xbf").split(b"\n")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line.decode())
            link = record.pop("hash")
        except FAULTS:
            if number < len(lines) or (records and records[-1].get("type") == "end"):
                broken = broken or number
            continue  # otherwise an unfinished last line: the run was interrupted
        if link != link_of(hashes[-1], canonical(record)):
            broken = broken or number
        records.append(record)
        hashes.append("".join(str(link).split()))
    return records, " ".join(hashes[1:]), None, broken
