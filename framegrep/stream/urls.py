"""URLs as people type them: with a password that holds an unescaped #, @, / or ?."""

import re
from urllib.parse import quote

from framegrep.errors import SourceError

_HOST = re.compile(r"(?P<host>\[[0-9A-Fa-f:.%\w]+\]|[\w.-]+)(?P<port>:\d{1,5})?(?=[/?#]|$)")
_ADDRESS = re.compile(r"\[.*|localhost|\d+\.\d+\.\d+\.\d+")
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")


def split(url: str) -> tuple[str, str, str, str]:
    """The scheme, the login (escaped), the host with its port, and the rest as it was typed.

    An @ may be part of the password, end it, or lie in the path. The reading with the likeliest host wins.
    """
    scheme, _, text = url.partition("://")
    readings = []
    for start in (0, *(at.end() for at in re.finditer("@", text))):
        login, host = text[: max(start - 1, 0)], _HOST.match(text, start)
        if host and not re.search("[/?#]", login.partition(":")[0]):
            rest = text[host.end() :]
            readings.append((_likelihood(login, host["host"], bool(host["port"]), rest), login, host[0], rest))
    if not readings:
        raise SourceError("not a valid URL: it needs a host, and digits for its port")
    (best, login, address, rest), *others = sorted(readings, reverse=True)
    if any(other[0] == best for other in others):  # a guess could send the password to a stranger
        raise SourceError("not a valid URL: its host is unclear; in the password and path, write @ as %40 and / as %2F")
    if (port := address.rpartition("]")[2].partition(":")[2]) and not 0 < int(port) < 1 << 16:
        raise SourceError("not a valid URL: its port must be from 1 to 65535")
    return scheme.lower(), quote(_STRAY_PERCENT.sub("%25", login), safe=":%", errors="surrogateescape"), address, rest


def _likelihood(login: str, host: str, port: bool, rest: str) -> int:
    dotted = "." in host.strip(".")
    own = 6 if _ADDRESS.fullmatch(host) else 2 * dotted + (port or rest[:1] == "/") + (dotted and port)
    odd = re.search(r"/.*\?.*=", login), rest[:1] == "#", re.match(r"[^=]*@[\w.-]+:\d+(/|$)", rest)
    return own - 2 * sum(map(bool, odd))


def escaped(url: str) -> str:
    """One that any library reads as it was meant. A # in a key or a token is kept for the server."""
    scheme, login, address, rest = split(url)
    # After a path, it begins a fragment, which is the client's own business.
    rest = rest if not scheme.startswith("http") or "?" in rest.partition("#")[0] else rest.partition("#")[0]
    rest = quote(rest, safe="!$%&'()*+,/:;=?@[]", errors="surrogateescape")
    return f"{scheme}://{login}{'@' * bool(login)}{address}{rest}"
