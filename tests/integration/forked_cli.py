"""The `moorage` command in a process of its own, forked from one that has its imports done.

Those take most of a second, and the tests run the command hundreds of times.
"""

import multiprocessing
import os
import pkgutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import moorage_cli
from moorage_cli.main import main

MOORAGE = Path(sys.executable).with_name("moorage")
_COMMANDS = [each.name for each in pkgutil.iter_modules(moorage_cli.__path__, "moorage_cli.")]

_forks = multiprocessing.get_context("forkserver")
# Each child imports the parent's main module too, which is pytest.
_forks.set_forkserver_preload([*_COMMANDS, "pytest"])


def run(words, *, env, input, timeout):
    argv = [str(each) for each in (MOORAGE, *words)]
    with TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
        for path, text in zip(streams, (input, "", ""), strict=True):
            path.write_text(text)
        child = _forks.Process(target=_become_cli, args=(argv, env, streams))
        child.start()
        child.join(timeout)
        if child.is_alive():
            child.kill()
            raise subprocess.TimeoutExpired(argv, timeout)
        output = [path.read_text() for path in streams[1:]]
        return subprocess.CompletedProcess(argv, child.exitcode, *output)


def _become_cli(argv, env, streams):
    for fd, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR), fd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = argv
    with open(0, closefd=False) as sys.stdin:
        main()
