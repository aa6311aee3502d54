"""Lists and fetches the files of a drive or a share, through the rclone program."""

import configparser
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO
from urllib.parse import quote

from cryptography.exceptions import InvalidTag

from knowledge.models import Feed
from knowledge.parsers import MAX_FILE_BYTES
from knowledge.sources.folders import is_clutter
from knowledge.sources.listing import Entry, Listing, Unreachable
from ragchat.base.errors import Refusal
from ragchat.base.keys import master_key, unwrap, wrap

_REMOTE = "source"
_PURPOSE = "rclone configurations"
_SECONDS = 1800
# These would run a program, or read the server's own files or credentials.
_OF_THE_SERVER = re.compile(
    r"remote|upstreams|ssh|env_auth|use_msi|use_az|key_use_agent|unix_socket|.*_(?:command|file)"
    r"|(?:global|override)\..*"
)
_PASSED_ON = re.compile(r"PATH|SSL_CERT_\w+|(?i:https?_proxy|no_proxy)")


def wrapped(config: str) -> bytes:
    """Takes one section of an rclone.conf, with or without its heading."""
    options = _options(config)
    if "type" not in options:
        raise Refusal("Paste the remote's section of rclone.conf, which has a line “type = …”.")
    refused = ["type = local"] * (options["type"].lower() == "local")
    if refused := refused + list(filter(_OF_THE_SERVER.fullmatch, options)):
        raise Refusal(f"“{refused[0]}” would use the server's own files, programs or credentials.")
    lines = "".join(f"{key} = {' '.join(value.splitlines())}\n" for key, value in options.items())
    return wrap(master_key(), _PURPOSE, f"[{_REMOTE}]\n{lines}".encode())


def config_of(feed: Feed) -> bytes:
    return unwrap(master_key(), _PURPOSE, bytes(feed.wrapped_config))


def rewrap_remotes(new_master: str) -> None:
    for feed in Feed.objects.filter(kind=Feed.Kind.REMOTE):
        config = config_of(feed)
        Feed.objects.filter(pk=feed.pk).update(wrapped_config=wrap(new_master, _PURPOSE, config))


@contextmanager
def listed(feed: Feed) -> Iterator[Listing]:
    try:
        config = config_of(feed)
    except InvalidTag:
        raise Unreachable("Its stored configuration cannot be read. Paste it again.") from None
    with TemporaryDirectory(prefix="ragchat-remote-") as home:
        file = Path(home, "rclone.conf")
        file.write_bytes(config)
        try:
            yield _Remote(file, feed.place, feed.options.get("links", "")).listing()
        finally:
            if (renewed := file.read_bytes()) != config:  # rclone stores a token that it refreshed
                unchanged = Feed.objects.filter(pk=feed.pk, wrapped_config=feed.wrapped_config)
                unchanged.update(wrapped_config=wrap(master_key(), _PURPOSE, renewed))


class _Remote:
    def __init__(self, config: Path, path: str, links: str) -> None:
        self._config, self._path, self._links = config, path.strip("/"), links.rstrip("/")
        self._root = f"{_REMOTE}:{path}".rstrip("/")

    def listing(self) -> Listing:
        flags = ("--recursive", "--files-only", "--no-mimetype", "--use-server-modtime")
        with self._output("lsjson", self._root, *flags) as output:
            files = json.load(output)
        return Listing(
            [
                Entry(
                    PurePosixPath(PurePosixPath(self._path).name, each["Path"]).as_posix(),
                    f"{each['Size']} {each['ModTime']}",
                    each["Size"] if each["Size"] >= 0 else 1,  # Google's own documents have none
                    partial(self._open, each["Path"]),
                    self._links and f"{self._links}/{quote(each['Path'])}",
                )
                for each in files
                if not any(map(is_clutter, each["Path"].split("/")))
            ]
        )

    def _open(self, path: str) -> AbstractContextManager[IO[bytes]]:
        place = self._root + "/" * bool(self._path) + path
        return self._output("cat", place, f"--count={MAX_FILE_BYTES + 1}")

    @contextmanager
    def _output(self, *arguments: str) -> Iterator[IO[bytes]]:
        if not (program := shutil.which("rclone")):
            raise Unreachable("The rclone program is not installed. Get it from rclone.org.")
        own = ("--config", self._config, "--ask-password=false", "--low-level-retries=2", "-q")
        passed_on = {
            name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)
        }
        with TemporaryFile() as output:
            try:
                done = subprocess.run(
                    [program, *arguments, *own],
                    env=passed_on | {"HOME": str(self._config.parent)},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.PIPE,
                    timeout=_SECONDS,
                )
            except subprocess.TimeoutExpired:
                raise Unreachable("rclone did not finish within half an hour.") from None
            if done.returncode:
                raise Unreachable(f"rclone says: {self._safe(done.stderr).rstrip('.')}.")
            output.seek(0)
            yield output

    def _safe(self, said: bytes) -> str:
        """Without any value of the configuration, or any address, which can carry a token."""
        line = "".join(said.decode(errors="replace").strip().splitlines()[-1:])
        line = re.sub(r"^[\d/]+ [\d:]+ (?:\w+ ?: )?", "", re.sub(r"\b\w+://[^\s\"]+", "…", line))
        for value in _options(self._config.read_text()).values():
            for part in sorted(re.findall(r"[^\s\",]{6,}", value), key=len, reverse=True):
                line = line.replace(part, "…")
        return line[:500]


def _options(config: str) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None, delimiters=["="])
    try:
        parser.read_string(config if config.lstrip().startswith("[") else f"[{_REMOTE}]\n{config}")
        (section,) = parser.sections()
    except (configparser.Error, ValueError):  # its own message would quote the line
        raise Refusal(
            "Paste one section of rclone.conf, with each line as “name = value”."
        ) from None
    return dict(parser[section])
