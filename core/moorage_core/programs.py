"""Runs a program from a list of arguments. The caller sets the deadline."""

import asyncio
from contextlib import suppress

from moorage_core.errors import Failed


async def run_program(*argv: str, feed: str | None = None) -> str:
    pipe = asyncio.subprocess.PIPE
    stdin = None if feed is None else pipe
    process = await asyncio.create_subprocess_exec(*argv, stdin=stdin, stdout=pipe, stderr=pipe)
    try:
        output, complaint = await process.communicate(None if feed is None else feed.encode())
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    if process.returncode:
        said = " ".join(complaint.decode(errors="replace").split())[:500].rstrip(".")
        raise Failed(f"{said or argv[0] + ' failed'}.")
    return output.decode(errors="replace")
