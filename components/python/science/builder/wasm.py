"""Reads and writes the pieces of WebAssembly's binary format that the build needs."""

from collections.abc import Callable

HEADER = b"\0asm\x01\0\0\0"
TYPE, IMPORT, FUNCTION, GLOBAL, EXPORT, CODE, TAG = 1, 2, 3, 6, 7, 10, 13


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.position = 0

    def has_more(self) -> bool:
        return self.position < len(self.data)

    def byte(self) -> int:
        self.position += 1
        return self.data[self.position - 1]

    def take(self, count: int) -> bytes:
        self.position += count
        return self.data[self.position - count : self.position]

    def number(self) -> int:
        """An unsigned LEB128 number. It also skips a signed one."""
        value = shift = 0
        while True:
            byte = self.byte()
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
            shift += 7

    def sized(self) -> bytes:
        return self.take(self.number())

    def vector[T](self, item: Callable[[], T]) -> list[T]:
        return [item() for _ in range(self.number())]

    def since(self, start: int) -> bytes:
        return self.data[start : self.position]


def number(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def sized(contents: bytes) -> bytes:
    return number(len(contents)) + contents


def vector(items: list[bytes]) -> bytes:
    return number(len(items)) + b"".join(items)


def read_sections(module: bytes) -> list[tuple[int, bytes]]:
    reader, sections = Reader(module[len(HEADER) :]), []
    while reader.has_more():
        sections.append((reader.byte(), reader.sized()))
    return sections


def write_sections(sections: list[tuple[int, bytes]]) -> bytes:
    return HEADER + b"".join(bytes([kind]) + sized(contents) for kind, contents in sections)


def read_exports(section: bytes) -> list[tuple[bytes, int, int]]:
    """The name, the kind and the index of each."""
    reader = Reader(section)
    return reader.vector(lambda: (reader.sized(), reader.byte(), reader.number()))


def exported_names(module: bytes) -> set[str]:
    return {name.decode() for name, _, _ in read_exports(dict(read_sections(module)).get(EXPORT, b"\0"))}
