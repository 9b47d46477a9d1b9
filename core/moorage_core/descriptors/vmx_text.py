"""The `key = "value"` lines of a .vmx file, and the encoding of VMware's text files."""

import codecs
import re
from contextlib import suppress

from moorage_core.descriptors.values import quoted, switch
from moorage_core.errors import Invalid

MAX_LINES = 20_000
_DECLARED = re.compile(rb'(?im)(?:^|\r)[ \t]*\.?encoding[ \t]*=[ \t]*"?([\w.:-]{1,40})')
_ENTRY = re.compile(r'([^\s=]++)\s*+=\s*+(?:"(.*?)"\s*+|([^"#]*+))(?:#.*)?')
_ESCAPES = re.compile(r"(?:\|[0-9A-Fa-f]{2})++")
# Python also has codecs that are no character set, some of them slow.
_CHARACTER_SETS = (
    r"utf-?8|(us-)?ascii|latin-?1|macintosh|tis-?620|(cp|iso-?8859|gb|big5|euc|koi8|ks_c).*"
)
# VMware names Windows' code pages as ICU does.
_CODE_PAGES = {
    "windows-31j|shift_jis|ibm-943.*": "cp932",
    "ibm-1363.*": "cp949",
    "ibm-5348.*": "cp1252",
    r"windows-([0-9]+)(-[0-9]{4})?": r"cp\1",
}


class Charset:
    """That which the file declares under `key`, or else UTF-8."""

    def __init__(self, content: bytes, key: str) -> None:
        declared = None if content.startswith(codecs.BOM_UTF8) else _DECLARED.search(content)
        self._codec = codec_named(declared[1].decode().lower()) if declared else "utf-8-sig"
        self._key = key

    def decode(self, content: bytes, errors: str = "strict") -> str:
        try:
            return content.decode(self._codec, errors)
        except UnicodeError:
            raise Invalid(
                f"It is not {self._codec.removesuffix('-sig').upper()} text. "
                "Save it as UTF-8, or name its encoding in a line such as "
                f'{self._key} = "windows-1252".'
            ) from None


class Settings:
    """VMware minds no key's letter case, so they are in lower case. An absent one is empty."""

    def __init__(self, content: bytes) -> None:
        self._charset = Charset(content, ".encoding")
        self._values: dict[str, str] = {}
        self.contradicted: list[str] = []
        lines = re.split("\r\n?|\n", self._charset.decode(content).rstrip(), maxsplit=MAX_LINES)
        if len(lines) > MAX_LINES:
            raise Invalid(f"It has more than {MAX_LINES:,} lines.")
        for number, line in enumerate(lines, start=1):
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
        keys = filter(re.compile(rf"(?:{pattern})\.present").fullmatch, self._values)
        devices = [key.removesuffix(".present") for key in keys if self.is_on(key)]
        return sorted(devices, key=lambda name: list(map(int, re.findall("[0-9]+", name))))

    def _unescape(self, value: str) -> str:
        """`|22` is the byte 0x22."""
        decode = self._charset.decode
        return _ESCAPES.sub(lambda run: decode(bytes.fromhex(run[0].replace("|", ""))), value)


def codec_named(name: str) -> str:
    """Python's for the encoding that a file of VMware's declares."""
    meant = (
        found.expand(to) for of, to in _CODE_PAGES.items() if (found := re.fullmatch(of, name))
    )
    with suppress(LookupError):
        if re.fullmatch(_CHARACTER_SETS, codec := next(meant, name)):
            return codecs.lookup(codec).name
    raise Invalid(f"It declares the encoding {quoted(name)}, which is not known.")
