"""The `key = "value"` lines of a .vmx file."""

import codecs
import re
from contextlib import suppress

from moorage_core.descriptors.values import quoted, switch
from moorage_core.errors import Invalid

_DECLARED = re.compile(rb'(?im)(?:^|\r)[ \t]*\.encoding[ \t]*=[ \t]*"?([\w.:-]{1,40})')
_ENTRY = re.compile(r'([^\s=]++)\s*+=\s*+(?:"(.*?)"\s*+|([^"#]*+))(?:#.*)?')
_ESCAPES = re.compile(r"(?:\|[0-9A-Fa-f]{2})+")
# Python also has codecs that are no character set, some of them slow.
_CHARACTER_SETS = r"utf-?8|(us-)?ascii|latin-?1|(cp|iso-?8859|gb|big5|euc|koi8|ks_c).*"
# VMware names Windows' code pages as ICU does.
_CODE_PAGES = {
    "windows-31j|shift_jis|ibm-943.*": "cp932",
    "ibm-5348.*": "cp1252",
    r"windows-([0-9]+)(-[0-9]{4})?": r"cp\1",
}


class Settings:
    """VMware minds no key's letter case, so they are in lower case. An absent one is empty."""

    def __init__(self, content: bytes) -> None:
        self._encoding = _encoding_of(content)
        self._values: dict[str, str] = {}
        self.contradicted: list[str] = []
        for number, line in enumerate(re.split("\r\n?|\n", self._decode(content)), start=1):
            line = line.strip().strip("\0")
            if not line or line.startswith("#"):
                continue
            entry = _ENTRY.fullmatch(line)
            if entry is None:
                raise Invalid(f'Line {number}, {quoted(line)}, is not of the form key = "value".')
            key, value = entry[1].lower(), self._unescape(entry[2] or entry[3] or "").strip()
            if self._values.get(key, value) != value:
                self.contradicted.append(key)
            self._values[key] = value

    def __getitem__(self, key: str) -> str:
        return self._values.get(key, "")

    def is_on(self, key: str, default: bool = False) -> bool:
        return switch(self[key], key, default)

    def present(self, pattern: str) -> list[str]:
        """The devices that match and are switched on, in the order of their numbers."""
        keys = (key for key in self._values if re.fullmatch(rf"(?:{pattern})\.present", key))
        devices = [key.removesuffix(".present") for key in keys if self.is_on(key)]
        return sorted(devices, key=lambda name: list(map(int, re.findall("[0-9]+", name))))

    def _unescape(self, value: str) -> str:
        """`|22` is the byte 0x22."""
        return _ESCAPES.sub(lambda run: self._decode(bytes.fromhex(run[0].replace("|", ""))), value)

    def _decode(self, content: bytes) -> str:
        try:
            return content.decode(self._encoding)
        except UnicodeError:
            raise Invalid(
                f"It is not {self._encoding.removesuffix('-sig').upper()} text. "
                "Save it as UTF-8, or name its encoding in a line such as "
                '.encoding = "windows-1252".'
            ) from None


def _encoding_of(content: bytes) -> str:
    declared = _DECLARED.search(content)
    if declared is None or content.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    return codec_named(declared[1].decode().lower())


def codec_named(name: str) -> str:
    """Python's for the encoding that a file of VMware's declares."""
    meant = (
        found.expand(to) for of, to in _CODE_PAGES.items() if (found := re.fullmatch(of, name))
    )
    with suppress(LookupError):
        if re.fullmatch(_CHARACTER_SETS, codec := next(meant, name)):
            return codecs.lookup(codec).name
    raise Invalid(f"It declares the encoding {quoted(name)}, which is not known.")
