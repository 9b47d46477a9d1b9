"""`moorage update feed`."""

from typing import Annotated

import typer

from moorage_cli.calls import with_api
from moorage_cli.output import Json, local_time, print_details, print_list, print_result, show_bytes
from moorage_core.contracts.common import Nothing
from moorage_core.contracts.rollouts import ReleaseFeed, SetReleaseFeed

app = typer.Typer(help="Learn of new releases from a signed feed.", no_args_is_help=True)


@app.command()
def show(as_json: Json = False) -> None:
    """Show the feed's address, and the newer releases that it listed."""
    _print(with_api(lambda api: api.get_release_feed(Nothing())), as_json)


@app.command("set")
def set_address(
    url: Annotated[str, typer.Argument(help="The address of the feed's file.")],
    as_json: Json = False,
) -> None:
    """Fetch and verify this feed, now and once a day."""
    _print(with_api(lambda api: api.set_release_feed(SetReleaseFeed(url=url))), as_json)


@app.command()
def check(as_json: Json = False) -> None:
    """Fetch the feed now."""
    _print(with_api(lambda api: api.check_release_feed(Nothing())), as_json)


@app.command()
def off(as_json: Json = False) -> None:
    """Fetch no feed."""
    _print(with_api(lambda api: api.set_release_feed(SetReleaseFeed())), as_json)


def _print(feed: ReleaseFeed, as_json: bool) -> None:
    if as_json or feed.url is None:
        print_result(feed, "The release feed is off.", as_json)
        return
    details = {
        "address": feed.url,
        "issued": feed.issued_at and local_time(feed.issued_at),
        "checked": feed.checked_at and local_time(feed.checked_at),
        "problem": feed.problem,
    }
    print_details(feed, details, as_json=False)
    print_list(
        feed.releases,
        {
            "version": lambda each: each.version,
            "for": lambda each: each.role,
            "size": lambda each: show_bytes(each.size_bytes),
            "address": lambda each: each.url,
        },
        "It lists no newer release.",
        as_json=False,
    )
