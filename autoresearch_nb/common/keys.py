"""Recognizing keys, tokens and passwords, and taking them out of text."""

import os
import re
from collections.abc import Iterable, Mapping
from itertools import product
from pathlib import PurePosixPath

REDACTED = "[redacted]"
SECRET_NAME = re.compile(
    r"(?i)(?:KEY|API_KEYS|TOKEN|SECRETS?|PASSWORD|PASSWD|_PWD|PASSPHRASE|CREDENTIALS?)(?:_|$)"
    r"|(?:^|_)(?:AUTH|PASS|PAT|JWT)(?:_|$)"
)
# A bare `_KEY` also names projects, caches and sort orders, whose values are words.
SURELY_SECRET = re.compile(
    r"(?i)API|ACCESS|PRIVATE|AUTH|MASTER|TOKEN|SECRET|PASS|_PWD|CREDENTIAL|JWT|_PAT$"
)
PASSWORD_NAME = re.compile(r"(?i)PASS|SECRET")
# Ordinary words and short numbers, as in `my-project.v2` or `sortOrder`.
WORDS = re.compile(
    r"(?:(?:[A-Za-z][a-z]*|[A-Z]+|v?\d{1,4})(?:[-_.:/ ]|$)|[A-Za-z][a-z]+(?=[A-Z\d]))++"
)
SWITCH = re.compile(r"(?i)\d{0,3}|true|false|yes|no|on|off|none")
SECRET_SHAPE = re.compile(
    r"\bsk-(?=[\w-]*\d)[\w-]{16,}|\bAIza[\w-]{30,}|\bgh[pousr]_\w{30,}"
    r"|(?<=API_KEY=)(?![$\"'])\S{8,}"
)
PASSWORD_IN_ADDRESS = re.compile(r"(://[^/\s:@]{0,200}):([^/\s]{1,500})(?=@)")
# As in `NAME=value`, `name: "value"` and `'name' => 'value'`.
ASSIGNMENT = re.compile(
    r"""(?<![\w.-])([\w.-]{1,100})["']?[ \t]*(?:=>|[:=])[ \t]*"""
    r"""(?:"([^"\n]*)"|'([^'\n]*)'|([^\s{\[]\S*))"""
)
PIECE = re.compile(r"[\w+/.~-]+")
# No word or version has this many letters of both cases and digits in a row.
RANDOM_RUN = re.compile(
    r"(?<![A-Za-z\d])(?=[A-Za-z]*\d)(?=[A-Z\d]*[a-z])(?=[a-z\d]*[A-Z])[A-Za-z\d]{12,}"
)
PRIVATE_KEY = re.compile(r"PRIVATE KEY-----\s([A-Za-z0-9+/=\s]+)")
SHORTEST, SHORTEST_PASSWORD, LONG_ENOUGH_FOR_ANY = 8, 6, 20

_from_files: set[str] = set()  # for as long as this process lives


def remember_keys(keys: Iterable[str]) -> None:
    _from_files.update(keys)


def secrets(env: Mapping[str, str] = os.environ) -> list[str]:
    """The keys in these variables and in the project's files.

    The longest come first, because a longer one may hold a shorter one.
    """
    found = {value for name, value in env.items() if _stands_out_as_key(name, value)}
    found |= {
        key
        for value in env.values()
        for key in _passwords(value)
        if _stands_out_as_key("PASSWORD", key)
    }
    return sorted(found | _from_files, key=len, reverse=True)


def redact(text: str, known: list[str] | None = None) -> str:
    for secret in secrets() if known is None else known:
        text = text.replace(secret, REDACTED)
    return SECRET_SHAPE.sub(REDACTED, text)


def redact_file(content: bytes) -> bytes:
    """Take the keys out of a file, and leave it in the encoding that its readers expect."""
    for secret, encoding in product(secrets(), ("utf-8", "utf-16-le", "utf-16-be")):
        content = content.replace(secret.encode(encoding, "replace"), REDACTED.encode(encoding))
    return redact(content.decode(errors="surrogateescape"), []).encode(errors="surrogateescape")


def may_be_key(name: str, value: str) -> bool:
    """Whether a variable is to be kept from measured code. A path or a switch is harmless."""
    if SECRET_SHAPE.match(value):
        return True
    if not SECRET_NAME.search(name) or SWITCH.fullmatch(value) or _is_path(value):
        return False
    return bool(SURELY_SECRET.search(name) or not WORDS.fullmatch(value))


def without_password(value: str) -> str:
    return PASSWORD_IN_ADDRESS.sub(r"\1", value)


def keys_in(file: str, text: str) -> set[str]:
    """The keys in a file of settings, such as `.env`."""
    path = PurePosixPath(file)
    is_env = path.name.startswith(".env") or path.suffix == ".env"
    is_code = path.suffix in (".py", ".js", ".mjs", ".ts", ".php", ".rb")
    found = {key for key in _passwords(text) if len(key) >= SHORTEST_PASSWORD}
    found |= {
        line
        for body in PRIVATE_KEY.findall(text)
        for line in body.split()
        if len(line) > LONG_ENOUGH_FOR_ANY
    }
    for name, double_quoted, single_quoted, bare in ASSIGNMENT.findall(text):
        name = name.replace("-", "_")
        value = double_quoted or single_quoted or ("" if is_code else bare.rstrip(",;"))
        if len(value) < SHORTEST_PASSWORD or value[0] == "$" or not may_be_key(name, value):
            continue
        # In data, `key` and `token` are ordinary names.
        named_surely = SURELY_SECRET.search(name) or name.isupper()
        if (
            is_env
            or PASSWORD_NAME.search(name)
            or (named_surely and _stands_out_as_key(name, value))
        ):
            found.add(value)
    if is_env:  # whatever its name, and however it is quoted or joined with others
        found |= set(filter(_looks_random, PIECE.findall(text)))
    return found


def _looks_random(piece: str) -> bool:
    runs = RANDOM_RUN.findall(piece)
    return not _is_path(piece) and not all(map(WORDS.fullmatch, runs))


def _passwords(text: str) -> list[str]:
    return [
        password for _, password in PASSWORD_IN_ADDRESS.findall(text) if password[0] not in "${"
    ]


def _is_path(value: str) -> bool:
    """Whether a value is a path. A leading slash is not enough: a key in base64 can have one."""
    return value.startswith(("/", "~/", "./")) and (
        bool(WORDS.fullmatch(value.lstrip("~./"))) or os.path.exists(value)
    )


def _stands_out_as_key(name: str, value: str) -> bool:
    """Whether it can be taken out of any text without taking ordinary words and numbers too."""
    ordinary = (value.isalpha() or value.isdigit()) and len(value) < LONG_ENOUGH_FOR_ANY
    return len(value) >= SHORTEST and not ordinary and may_be_key(name, value)
