"""A package on this machine: what importing it would make, and the upload that does."""

import asyncio
import gzip
from collections.abc import AsyncIterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from moorage_cli.output import printable
from moorage_cli.waiting import progress_bar
from moorage_core.contracts.decoding import decode_request
from moorage_core.contracts.imports import ImportVms, SentDescriptor, SentFile
from moorage_core.packages import manifest
from moorage_core.packages.files import Folder, Member
from moorage_core.packages.package import Package
from moorage_core.packages.planning import plan_import


class LocalPackage:
    def __init__(self, request: ImportVms) -> None:
        path = Path(request.source.path)
        main, folder = Member.at(path.resolve(), path.name), Folder(path.parent.resolve())
        source = replace(request.source, path=main.name)
        request = decode_request(ImportVms, msgspec.to_builtins(replace(request, source=source)))
        self._package = package = Package(folder, main, source)
        self.plan, _ = plan_import(package.survey(), request.choices, request.folder)
        self._members = list(({main.name: main} | folder.used).values())
        files = [SentFile(name=each.name, size_bytes=each.size) for each in self._members]
        self.upload = replace(request, source=replace(source, files=files))
        if package.descriptor.kind != "disk":
            data = gzip.compress(package.main.read(0, package.main.size))
            sent = SentDescriptor(name=package.main.name, data=data)
            self.upload = replace(self.upload, descriptor=sent)

    def verify(self) -> None:
        with progress_bar() as bar:
            for digest, parts in self._package.digests:
                size = sum(each.size for each in parts)
                row = bar.add_task(printable(f"Check {digest.name}"), total=size)
                for count in manifest.verify(digest, parts):
                    bar.advance(row, count)
                bar.remove_task(row)

    async def body(self) -> AsyncIterator[bytes]:
        chunks = (chunk for member in self._members for chunk in member.chunks())
        while chunk := await asyncio.to_thread(next, chunks, b""):
            yield chunk
