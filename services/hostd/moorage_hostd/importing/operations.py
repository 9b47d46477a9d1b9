"""Wires import and export to their operations."""

from moorage_core.api.host import HostApi
from moorage_hostd.importing.exports import Exports
from moorage_hostd.importing.imports import Imports
from moorage_hostd.importing.streams import Streams
from moorage_hostd.parts import Parts


def answer_imports(parts: Parts) -> None:
    server, streams = parts.server, Streams(parts.unit.config.deadline_scale)
    imports, exports = Imports(parts, streams), Exports(parts, streams)
    server.answer(HostApi.survey_package, imports.survey)
    server.answer(HostApi.import_vms, imports.start)
    server.answer(HostApi.export_vm, exports.start)
    server.answer_stream(HostApi.send_package, streams.attach)
    server.answer_stream(HostApi.fetch_export, streams.attach)
