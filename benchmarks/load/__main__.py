"""Loads a real server over real sockets, on loopback, and times the first token. Needs Linux."""

import asyncio

from benchmarks.load import scenes
from benchmarks.store import opened_store, options

# Ingestion comes last, since it leaves more documents than the others are meant to have.
_SCENES = ["idle", "alone", "burst", "steady", "lasting", "saturation", "ingesting"]


def main():
    parser = options(__doc__)
    parser.add_argument("--only", nargs="+", choices=[*_SCENES, "size"])
    parser.add_argument("--rounds", type=int, default=10, help="conversations alone, and bursts")
    parser.add_argument("--seconds", type=int, default=300, help="of the steady load")
    parser.add_argument("--answers", type=int, default=10_000, help="of the lasting load")
    parser.add_argument("--passages", type=int, default=5000, help="to ingest")
    asked = parser.parse_args()
    with opened_store(asked.profile):
        from benchmarks.load.site import running_site
        from benchmarks.load.size import installed_size

        if names := [name for name in _SCENES if name in (asked.only or _SCENES)]:
            with running_site() as site:
                asyncio.run(_play(names, site, asked))
        if not asked.only or "size" in asked.only:
            installed_size()


async def _play(names, site, asked):
    for name in names:
        await getattr(scenes, name)(site, asked)


if __name__ == "__main__":
    main()
