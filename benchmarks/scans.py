"""Uploads scans to a real server while people chat: time, peak memory and the first token."""

import asyncio
import io
import os
import textwrap
import time

import numpy as np
from fpdf import FPDF
from PIL import Image, ImageDraw, ImageFont

from benchmarks.load import handbook
from benchmarks.load.scenes import TOKEN_MILLISECONDS, keep_asking
from benchmarks.store import opened_store, options
from tests.support.clients import expect

_QUESTIONS_A_SECOND = 2


def main():
    parser = options(__doc__)
    parser.add_argument("--pages", type=int, nargs="+", default=[20, 200])
    parser.add_argument("--people", type=int, default=40)
    parser.add_argument("--idle-seconds", type=int, default=60)
    asked = parser.parse_args()
    scans = {pages: _scan(pages) for pages in asked.pages}
    with opened_store(asked.profile):
        from benchmarks.load.site import running_site

        with running_site() as site:
            asyncio.run(_play(site, site.staff, scans, asked))


async def _play(site, staff, scans, asked):
    people = await site.people(asked.people)
    site.pace(TOKEN_MILLISECONDS)

    async def chat(until):
        outcomes = await keep_asking(people, len(people) / _QUESTIONS_A_SECOND, until)
        p95 = np.percentile([each.milliseconds for each in outcomes], 95)
        errors = sum(bool(each.error) for each in outcomes)
        print(
            f"  first token p95 {p95:.0f} ms in {len(outcomes)} questions, {errors} errors, "
            f"load {os.getloadavg()[0]:.1f}"
        )
        return p95

    print("No scan")
    idle = await chat(asyncio.sleep(asked.idle_seconds))
    print(f"  {site.megabytes():.0f} MB")
    for pages, data in scans.items():
        busy = await chat(asyncio.to_thread(_ingest, site, staff, pages, data))
        print(f"  {busy / idle:.2f} times that with no scan", flush=True)


def _ingest(site, staff, pages, data):
    started, peak, steps = time.perf_counter(), 0, set()
    document = expect(staff.upload(f"scan-{pages}.pdf", data), 202)
    while document["status"] == "pending":
        for _ in range(10):
            time.sleep(0.1)
            peak = max(peak, site.megabytes())
        document = expect(staff.get(f"documents/{document['id']}/"))
        steps.add(document["progress"])
    took = time.perf_counter() - started
    print(
        f"{pages} pages: {document['status']} in {took:.0f} s, {took / pages:.1f} s a page, "
        f"peak {peak:.0f} MB, {len(steps)} steps of progress\n"
        f"  {len(data) / 1e6:.1f} MB file. {document['error'] or document['warning']}"
    )


def _scan(pages):
    """A4 at 200 dpi, a little askew, with some 400 words on each page."""
    pdf, font = FPDF(), ImageFont.load_default(30)
    policies = [text.partition("\n\n")[2] for text in handbook.documents().values()]
    for number in range(pages):
        chosen = (policies[(3 * number + part) % len(policies)] for part in range(3))
        text = f"Sheet {number}\n\n" + "\n\n".join(textwrap.fill(each, 90) for each in chosen)
        page, file = Image.new("L", (1654, 2339), "white"), io.BytesIO()
        ImageDraw.Draw(page).multiline_text((150, 150), text, font=font, spacing=16)
        page.rotate(0.7, Image.Resampling.BILINEAR, fillcolor="white").save(
            file, "JPEG", quality=50
        )
        pdf.add_page()
        pdf.image(file, x=0, y=0, w=210)
    return bytes(pdf.output())


if __name__ == "__main__":
    main()
