"""The manual's command lines are those of the real CLI, and the CLI explains itself."""

import re
from pathlib import Path

import pytest
import typer

from moorage_cli.main import app

PROJECT = Path(__file__).parents[2]
MOORAGE = typer.main.get_command(app)
_FENCED = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
# Up to a comment, a pipe, a redirection, another command, or the `--` before a guest's.
_LINE = re.compile(r"(?:^|[\s($]|bin/)moorage (.*?)(?= [#|>;&]|\)| -- |; |$)")


def command_lines(text):
    text = text.replace("\\\n", " ")
    code = [line for block in _FENCED.findall(text) for line in block.splitlines()]
    code += [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", _FENCED.sub("", text))]
    unquoted = (re.sub(r"""(?<=[ =])("(?!\$\()[^"]*"|'[^']*')""", "TEXT", line) for line in code)
    return [found for line in unquoted for found in _LINE.findall(line)]


def mistakes(words, command=MOORAGE):
    """The manual writes `on|off` for a choice, `[--rsa]` for an option, and `...` for more."""
    below = getattr(command, "commands", None)
    if below and words and re.match("[a-z]", words[0]):
        for word in re.split(r"\\?\|", words[0]):
            yield from mistakes(words[1:], below[word]) if word in below else [word]
        return
    flags = {"--help", *(flag for p in command.params for flag in p.opts + p.secondary_opts)}
    yield from set(re.findall(r"(?<![^ \[|])--?[a-z][\w-]*", " ".join(words))) - flags


def test_every_command_line_of_the_manual_names_real_commands_and_flags():
    pages = [PROJECT / "README.md", PROJECT / "CONTRIBUTING.md", *PROJECT.glob("docs/**/*.md")]
    lines = [(page.name, line) for page in pages for line in command_lines(page.read_text())]
    assert len(lines) > 100
    assert [(*each, word) for each in lines for word in mistakes(each[1].split())] == []


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("Run `moorage vm\nlst`.", ["lst"]),
        ("`moorage cluster ha enable\\|off east`", ["off"]),
        ("```\nmoorage vm stop 'a # b' \\\n  [--hard] # --soft\n```", ["--hard"]),
        ('```\neval "$(moorage lab env -x)"\n```', ["-x"]),
        ("`moorage vm exec web-1 -- uname -a`", []),
    ],
)
def test_a_wrong_command_or_flag_is_found(text, wrong):
    (line,) = command_lines(text)
    assert list(mistakes(line.split())) == wrong


def unexplained(name, command):
    yield from [] if command.help else [name]
    yield from (f"{name}: {p.name}" for p in command.params if not (p.help or p.hidden))
    for word, below in getattr(command, "commands", {}).items():
        yield from unexplained(f"{name} {word}", below)


def test_every_command_argument_and_flag_has_help():
    assert list(unexplained("moorage", MOORAGE)) == []
