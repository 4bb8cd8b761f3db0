"""Text files as people save them."""

from framegrep.errors import OptionError


def decode(data: bytes, name: str) -> str:
    try:
        # Notepad and PowerShell mark UTF-16 with its first two bytes.
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise OptionError(f"{name}: line {line} is not UTF-8; save the file as UTF-8") from None
