"""The network check, logs and units."""

from datetime import UTC, datetime

from moorage_console.services import Services
from moorage_console.views.display import Display
from moorage_console.views.pages import Menu
from moorage_console.views.text import Alert, Fact, Line, column
from moorage_core.contracts.appliance import LogEntry, NetworkCheck, ReadLogs, SystemUnit
from moorage_core.contracts.common import Nothing

_LOG_LINES = 500
_LONGEST_ENTRY = 2000
_GRAVE = ("emerg", "alert", "crit", "err")


async def check_network(display: Display, services: Services) -> None:
    async def fetch() -> list[Line]:
        checks = (await services.appliance.check_network(Nothing())).checks
        return [line for each in checks for line in (_check(each), "")]

    waiting = "Checking the link, gateway, DNS, time and controller..."
    await display.read("Network check", waiting, fetch)


async def read_logs(display: Display, services: Services) -> None:
    choices = {
        "Everything": ReadLogs(lines=_LOG_LINES),
        "Warnings and errors": ReadLogs(lines=_LOG_LINES, priority="warning"),
    }
    intro = [f"The newest {_LOG_LINES} entries. For those of one unit, choose it under Units."]
    menu = Menu("Logs", intro, [(label, label) for label in choices])
    while label := await display.show(menu):
        await _page_through(display, services, label, choices[label])


async def browse_units(display: Display, services: Services) -> None:
    intro, columns = ["Enter shows a unit's log."], f"{column('UNIT', 50)} STATE"
    name = None
    while True:
        units = (await services.appliance.list_units(Nothing())).units
        items = [(_unit(each), each.name) for each in units]
        menu: Menu[str] = Menu("Units", intro, items, focus=name, columns=columns)
        if not (name := await display.show(menu)):
            return
        await _page_through(display, services, name, ReadLogs(unit=name, lines=_LOG_LINES))


async def _page_through(display: Display, services: Services, of: str, query: ReadLogs) -> None:
    async def fetch() -> list[Line]:
        entries = (await services.appliance.read_logs(query)).entries
        return [_entry(each) for each in entries] or ["The journal has no such entries."]

    await display.read(f"Logs (UTC): {of}", "Reading the journal...", fetch, at_end=True)


def _check(check: NetworkCheck) -> Line:
    label = "DNS" if check.name == "dns" else check.name.capitalize()
    if check.outcome == "failed":
        return Fact(label, [Alert(f"FAILED: {check.detail}")])
    return Fact(label, [f"{check.outcome}: {check.detail}"])


def _unit(unit: SystemUnit) -> str:
    state = "FAILED" if unit.state == "failed" else f"{unit.state} ({unit.detail})"
    return f"{column(unit.name, 50)} {state}"


def _entry(entry: LogEntry) -> Line:
    time = datetime.fromtimestamp(entry.unix_time_us / 1e6, UTC)
    text = f"{time:%b %d %H:%M:%S} {entry.source}: {entry.message[:_LONGEST_ENTRY]}"
    return Alert(text) if entry.priority in _GRAVE else text
