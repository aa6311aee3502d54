"""Loads a real server over real sockets, on loopback, and times the first token. Needs Linux."""

import asyncio
import json
from pathlib import Path

from benchmarks.store import opened_store, options

# Ingestion comes last, since it leaves more documents than the others are meant to have.
_SCENES = ["idle", "alone", "burst", "steady", "lasting", "saturation", "history", "ingesting"]


def main():
    parser = options(__doc__)
    parser.add_argument("--only", nargs="+", choices=_SCENES)
    parser.add_argument("--rounds", type=int, default=10, help="conversations alone, and bursts")
    parser.add_argument("--seconds", type=int, default=300, help="of the steady load")
    parser.add_argument("--answers", type=int, default=10_000, help="of the lasting load")
    parser.add_argument("--passages", type=int, default=5000, help="to ingest")
    parser.add_argument("--step", type=int, default=20, help="seconds at each rate")
    parser.add_argument("--turns", type=int, default=100_000, help="in the long history")
    parser.add_argument("--web", type=int, default=1, help="processes, in the server profile")
    parser.add_argument("--figures", type=Path, help="a file for them, as JSON")
    asked = parser.parse_args()
    with opened_store(asked.profile):
        from benchmarks.load.site import running_site

        names = [name for name in _SCENES if name in (asked.only or _SCENES)]
        with running_site(asked.web) as site:
            asyncio.run(_play(names, site, asked))
        if asked.figures:
            asked.figures.write_text(json.dumps(site.figures))


async def _play(names, site, asked):
    from benchmarks.load import scenes

    for name in names:
        await getattr(scenes, name)(site, asked)


if __name__ == "__main__":
    main()
