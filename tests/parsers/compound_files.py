"""Builds the compound files that Word and Outlook used before 2007."""

import struct

END, FREE = 0xFFFFFFFE, 0xFFFFFFFF


class Sectors:
    def __init__(self, size):
        self.size, self.data, self.chain = size, b"", []

    def add(self, content):
        first, count = len(self.chain), -(-len(content) // self.size)
        self.data += content.ljust(count * self.size, b"\0")
        self.chain += [*range(first + 1, first + count), END][:count]
        return first if count else END

    def listing(self):
        return struct.pack(f"<{len(self.chain)}I", *self.chain)


def make_compound(tree):
    """Each value is a stream's bytes, or another such tree. All of it must fit in 60 KB."""
    large, small, entries = Sectors(512), Sectors(64), []

    def entry(name, kind, sibling, child, start, size):
        encoded = f"{name}\0".encode("utf-16le")
        links = (FREE, sibling, child)
        return struct.pack("<64sHBB3I36xIQ", encoded, len(encoded), kind, 1, *links, start, size)

    def add(folder):
        last = FREE
        for name in sorted(folder, key=lambda name: (len(name), name.upper()), reverse=True):
            content = folder[name]
            if isinstance(content, dict):
                entries.append(entry(name, 1, last, add(content), 0, 0))
            else:
                start = (small if len(content) < 4096 else large).add(content)
                entries.append(entry(name, 2, last, FREE, start, len(content)))
            last = len(entries)
        return last

    root = entry("Root Entry", 5, FREE, add(tree), large.add(small.data), len(small.data))
    directory = large.add(root + b"".join(entries))
    small_sectors = -(-len(small.chain) // 128)
    small_start = large.add(small.listing().ljust(512 * small_sectors, b"\xff"))
    table = len(large.chain)
    large.chain.append(0xFFFFFFFD)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H10x9I",
        *(0x3E, 3, 0xFFFE, 9, 6, 1, directory, 0, 4096, small_start, small_sectors, END, 0, table),
    )
    return header.ljust(512, b"\xff") + large.data + large.listing().ljust(512, b"\xff")


def make_doc(*runs, flags=0):
    """Each run is its text and its settings. Font 1 is Symbol, and style 1 hides."""
    text = b"".join(words for words, _ in runs) + b"\r"
    bounds, offsets, characters = [1024], [], bytearray(512)
    for index, (words, settings) in enumerate([*runs, (b"\r", b"")]):
        bounds.append(bounds[-1] + len(words))
        offsets.append(100 + 10 * index)
        at = 2 * offsets[-1]
        characters[at : at + 1 + len(settings)] = bytes([len(settings)]) + settings
    listing = struct.pack(f"<{len(bounds)}I", *bounds) + bytes(offsets)
    characters[: len(listing)], characters[-1] = listing, len(offsets)
    paragraphs = struct.pack("<2I", 1024, bounds[-1]).ljust(511, b"\0") + b"\1"
    names = [f"{name}\0".encode("utf-16le") for name in ("Arial", "Symbol")]
    style = struct.pack("<2H6xH2sHH3sx", 0, 0xFFF2, 1, b"H\0", 0, 3, b"\x3c\x08\x01")
    parts = {
        1: struct.pack("<3H14x2H", 18, 2, 10, 0, len(style)) + style,
        12: struct.pack("<3I", 1024, bounds[-1], 3),
        13: struct.pack("<3I", 1024, bounds[-1], 4),
        15: b"\2\0\0\0" + b"".join(bytes([39 + len(name)]) + bytes(39) + name for name in names),
        33: struct.pack("<B3IHIH", 2, 16, 0, len(text), 0, 1 << 30 | 2048, 0),
    }
    header, table = bytearray(1024), b""
    struct.pack_into("<2H6xH20xH28xH12xI", header, 0, 0xA5EC, 0xC1, flags, 14, 22, len(text))
    struct.pack_into("<H", header, 0x98, 93)
    for index, part in parts.items():
        struct.pack_into("<2I", header, 0x9A + 8 * index, len(table), len(part))
        table += part
    document = bytes(header + text.ljust(512, b"\0") + characters + paragraphs)
    return make_compound({"WordDocument": document, "0Table": table})


def outlook_item(fields, header=8, **folders):
    """A message, a recipient or an attachment, from its properties by number."""
    item, listing = dict(folders), bytes(header)
    for number, value in fields.items():
        kind = {int: 0x03, str: 0x1F, bytes: 0x102}[type(value)]
        if kind != 0x03:
            content = value.encode("utf-16le") if kind == 0x1F else value
            item[f"__substg1.0_{number:04X}{kind:04X}"], value = content, len(content)
        listing += struct.pack("<HHIQ", kind, number, 6, value)
    return item | {"__properties_version1.0": listing}
