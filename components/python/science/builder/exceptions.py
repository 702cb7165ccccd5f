"""Rewrites a module so that it needs none of WebAssembly's exception instructions, which the host leaves off.

One new global holds the exception in flight: the thrown pointer, with the index of its tag in the low bit.
A throw sets it and branches to the nearest matching catch clause, or else returns. After each call that may throw,
the caller tests the global and does the same. An exception therefore cannot leave its module.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from build import BuildError

from . import wasm
from .wasm import Reader, number

I32, EXNREF = 0x7F, 0x69
ZEROS = {I32: b"\x41\0", 0x7E: b"\x42\0", 0x7D: b"\x43" + bytes(4), 0x7C: b"\x44" + bytes(8)}
FUNCTION_KIND, TABLE_KIND, MEMORY_KIND, GLOBAL_KIND, TAG_KIND = range(5)

BLOCK, LOOP, IF, THROW, THROW_REF, END, CALL, CALL_INDIRECT = 0x02, 0x03, 0x04, 0x08, 0x0A, 0x0B, 0x10, 0x11
BR_TABLE, TYPED_SELECT, TRY_TABLE, F32_CONST, F64_CONST, REF_NULL, MISC = 0x0E, 0x1C, 0x1F, 0x43, 0x44, 0xD0, 0xFC

# How many LEB128 numbers follow each remaining opcode. One that is not listed, such as SIMD, stops the build.
OPERANDS = dict.fromkeys([0x00, 0x01, 0x05, THROW_REF, END, 0x0F, 0x1A, 0x1B, *range(0x45, 0xC5), 0xD1], 0)
OPERANDS |= dict.fromkeys([BLOCK, LOOP, IF, THROW, 0x0C, 0x0D, CALL, *range(0x20, 0x27), *range(0x3F, 0x43)], 1)
OPERANDS |= dict.fromkeys([CALL_INDIRECT, *range(0x28, 0x3F)], 2) | {REF_NULL: 1, 0xD2: 1}
MISC_OPERANDS = dict.fromkeys(range(8), 0) | {8: 2, 9: 1, 10: 2, 11: 1}

# The instructions that the rewriting acts on. It copies all others.
NOTABLE = {BLOCK, LOOP, IF, THROW, THROW_REF, END, CALL, CALL_INDIRECT, TYPED_SELECT, TRY_TABLE, REF_NULL}

OPEN_IF, CLOSE = b"\x04\x40", b"\x0b"


@dataclass(frozen=True)
class Catch:
    tag: int | None
    """None catches everything."""
    pushes_reference: bool
    label: int


@dataclass(frozen=True)
class Instruction:
    opcode: int
    start: int
    end: int
    operand: int = 0
    """The first one: an index, or the end of a try_table's block type."""
    catches: tuple[Catch, ...] = ()


@dataclass
class Function:
    signature: tuple[bytes, bytes]
    locals: bytes
    body: bytes
    instructions: list[Instruction] = field(default_factory=list)


def lower(module: bytes) -> bytes:
    """Returns an equivalent module with no tags and no exception instructions."""
    sections = wasm.read_sections(module)
    contents = dict(sections)
    imports = _read_imports(contents.get(wasm.IMPORT, b"\0"))
    kinds = [kind for kind, _ in imports]
    tags = kinds.count(TAG_KIND) + Reader(contents.get(wasm.TAG, b"\0")).number()
    if tags == 0:
        return module
    if tags > 2:
        raise BuildError("a module has more exception tags than those of C++ and longjmp")

    types = _read_types(contents[wasm.TYPE])
    functions = _read_functions(contents, types)
    own_globals = Reader(contents.get(wasm.GLOBAL, b"\0"))
    count = own_globals.number()
    rewriter = Rewriter(types, functions, kinds.count(FUNCTION_KIND), kinds.count(GLOBAL_KIND) + count)
    exports = (export for export in wasm.read_exports(contents[wasm.EXPORT]) if export[1] != TAG_KIND)
    replaced = {
        wasm.TYPE: wasm.vector([b"\x60" + wasm.sized(given) + wasm.sized(results) for given, results in types]),
        wasm.IMPORT: wasm.vector([encoded for kind, encoded in imports if kind != TAG_KIND]),
        wasm.GLOBAL: number(count + 1) + own_globals.data[own_globals.position :] + b"\x7f\x01\x41\0\x0b",
        wasm.EXPORT: wasm.vector([wasm.sized(name) + bytes([kind]) + number(index) for name, kind, index in exports]),
        wasm.CODE: wasm.vector([wasm.sized(rewriter.rewrite(index)) for index in range(len(functions))]),
    }
    if wasm.GLOBAL not in contents:
        sections.insert([kind for kind, _ in sections].index(wasm.EXPORT), (wasm.GLOBAL, b""))
    return wasm.write_sections([(kind, replaced.get(kind, data)) for kind, data in sections if kind != wasm.TAG])


class Rewriter:
    def __init__(self, types: list[tuple[bytes, bytes]], functions: list[Function], imported: int, flag: int) -> None:
        self._types, self._functions, self._imported = types, functions, imported
        self._get, self._set = b"\x23" + number(flag), b"\x24" + number(flag)
        self._throwers: set[int] = set()
        self._throwing_signatures: set[tuple[bytes, bytes]] = set()
        while found := [index for index in range(len(functions)) if self._is_new_thrower(index)]:
            self._throwers.update(found)
            self._throwing_signatures.update(functions[index].signature for index in found)

    def _is_new_thrower(self, index: int) -> bool:
        return index not in self._throwers and any(map(self._may_throw, self._functions[index].instructions))

    def _may_throw(self, instruction: Instruction) -> bool:
        if instruction.opcode == CALL:
            return instruction.operand - self._imported in self._throwers
        if instruction.opcode == CALL_INDIRECT:
            return self._types[instruction.operand] in self._throwing_signatures
        return instruction.opcode in (THROW, THROW_REF)

    def rewrite(self, index: int) -> bytes:
        function = self._functions[index]
        output, copied = bytearray(function.locals), 0
        if index in self._throwers:
            # Only an exception that nothing caught can be in flight here. Native code would have aborted.
            output += self._get + OPEN_IF + b"\0" + CLOSE
        blocks: list[tuple[Catch, ...]] = [()]
        for instruction in function.instructions:
            output += function.body[copied : instruction.start]
            output += self._replacement(function, instruction, blocks)
            copied = instruction.end
        return bytes(output)

    def _replacement(self, function: Function, instruction: Instruction, blocks: list[tuple[Catch, ...]]) -> bytes:
        opcode, original = instruction.opcode, function.body[instruction.start : instruction.end]
        if opcode in (BLOCK, LOOP, IF, TRY_TABLE):
            blocks.append(instruction.catches)
            end = instruction.operand if opcode == TRY_TABLE else instruction.end
            block_type = function.body[instruction.start + 1 : end]
            return bytes([BLOCK if opcode == TRY_TABLE else opcode]) + (
                _without_exnref(block_type) if len(block_type) == 1 else block_type
            )
        if opcode == END:
            blocks.pop()
        elif opcode == THROW:
            return b"\x41" + number(instruction.operand) + b"\x72" + self._set + self._dispatch(function, blocks)
        elif opcode == THROW_REF:
            return self._set + self._dispatch(function, blocks)
        elif opcode == TYPED_SELECT:
            return _without_exnref(original)
        elif opcode == REF_NULL and original[1] == EXNREF:
            return ZEROS[I32]
        elif self._may_throw(instruction):
            return original + self._get + OPEN_IF + self._dispatch(function, [*blocks, ()]) + CLOSE
        return original

    def _dispatch(self, function: Function, blocks: list[tuple[Catch, ...]]) -> bytes:
        """Code that sends the exception in flight to its catch clause, or to the caller."""
        code = b""
        for depth, catches in enumerate(reversed(blocks)):
            for catch in catches:
                # A clause counts its label from outside its own try_table.
                label = depth + 1 + catch.label
                take = (self._get if catch.pushes_reference else b"") + ZEROS[I32] + self._set + b"\x0c"
                if catch.tag is None:
                    return code + take + number(label)
                has_tag = self._get + b"\x41\x01\x71\x41" + number(catch.tag) + b"\x46"
                pointer = self._get + b"\x41\x7e\x71"
                code += has_tag + OPEN_IF + pointer + take + number(label + 1) + CLOSE
        return code + b"".join(ZEROS[result] for result in function.signature[1]) + b"\x0f"


def _without_exnref(value_types: bytes) -> bytes:
    return value_types.replace(bytes([EXNREF]), bytes([I32]))


def _read_types(section: bytes) -> list[tuple[bytes, bytes]]:
    reader = Reader(section)
    types = reader.vector(lambda: (reader.byte(), reader.sized(), reader.sized()))
    return [(_without_exnref(given), _without_exnref(results)) for _, given, results in types]


def _read_imports(section: bytes) -> list[tuple[int, bytes]]:
    """The kind and the encoding of each."""
    reader, imports = Reader(section), []
    for _ in range(reader.number()):
        start = reader.position
        reader.sized()
        reader.sized()
        kind = reader.byte()
        if kind in (TABLE_KIND, GLOBAL_KIND, TAG_KIND):
            reader.byte()
        first = reader.number()
        if kind in (TABLE_KIND, MEMORY_KIND):
            for _ in range(2 if first & 1 else 1):  # The minimum size, and perhaps a maximum.
                reader.number()
        imports.append((kind, reader.since(start)))
    return imports


def _read_functions(contents: dict[int, bytes], types: list[tuple[bytes, bytes]]) -> list[Function]:
    declared, code = Reader(contents[wasm.FUNCTION]), Reader(contents[wasm.CODE])
    pairs = zip(declared.vector(declared.number), code.vector(code.sized), strict=True)
    return [_read_function(types[index], Reader(encoded)) for index, encoded in pairs]


def _read_function(signature: tuple[bytes, bytes], reader: Reader) -> Function:
    variables = wasm.vector(reader.vector(lambda: number(reader.number()) + _without_exnref(reader.take(1))))
    body = reader.data[reader.position :]
    return Function(signature, variables, body, list(_notable_instructions(Reader(body))))


def _notable_instructions(reader: Reader) -> Iterator[Instruction]:
    while reader.has_more():
        start, opcode, operands = reader.position, reader.byte(), []
        if opcode in OPERANDS:
            operands = [reader.number() for _ in range(OPERANDS[opcode])]
        elif opcode == TRY_TABLE:
            reader.number()
            end_of_type, catches = reader.position, tuple(reader.vector(lambda: _read_catch(reader)))
            yield Instruction(opcode, start, reader.position, end_of_type, catches)
            continue
        elif opcode in (BR_TABLE, TYPED_SELECT):
            for _ in range(reader.number() + (opcode == BR_TABLE)):
                reader.number()
        elif opcode in (F32_CONST, F64_CONST):
            reader.take(4 if opcode == F32_CONST else 8)
        elif opcode == MISC and (count := MISC_OPERANDS.get(reader.number())) is not None:
            for _ in range(count):
                reader.number()
        else:
            raise BuildError(f"a module has an instruction that cannot be rewritten: {reader.since(start).hex()}")
        if opcode in NOTABLE:
            yield Instruction(opcode, start, reader.position, operands[0] if operands else 0)


def _read_catch(reader: Reader) -> Catch:
    kind = reader.byte()
    tag = reader.number() if kind < 2 else None
    return Catch(tag, pushes_reference=bool(kind & 1), label=reader.number())
