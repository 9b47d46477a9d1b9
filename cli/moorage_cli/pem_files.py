"""Certificates and keys, as users' files hold them."""

import re
from pathlib import Path

from moorage_core.contracts.certificates import MAX_PEM_CHARACTERS
from moorage_core.errors import Invalid, TooLarge


def read_pem_file(path: Path) -> str:
    return _checked(path, _read(path))


def read_authorities(path: Path | None) -> str:
    """For --ca. No file, or an empty one, means the public CAs."""
    return _checked(path, text) if path and (text := _read(path)).strip() else ""


def _read(path: Path) -> str:
    """PEM is ASCII, so this drops a BOM, the other half of UTF-16, and any text's accents."""
    with path.open("rb") as file:
        content = file.read(2 * MAX_PEM_CHARACTERS + 1)
    text = content.decode("ascii", errors="ignore").replace("\0", "")
    if len(content) > 2 * MAX_PEM_CHARACTERS or len(text) > MAX_PEM_CHARACTERS:
        raise TooLarge(f"{path} holds more than 128 KiB, which no certificate chain does.")
    return re.sub("\r\n?", "\n", text)


def _checked(path: Path, text: str) -> str:
    if "-----BEGIN" not in text.upper():
        raise Invalid(
            f"{path} is not in PEM form. Convert it with `openssl x509 -inform der` "
            "or `openssl pkcs12`."
        )
    return text
