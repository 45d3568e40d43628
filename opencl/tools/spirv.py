"""Cuts a SPIR-V module into one module for each kernel. The numbers are those of the SPIR-V specification."""

import array
from collections.abc import Iterator, Sequence
from itertools import takewhile

Instruction = Sequence[int]

HEADER_WORDS = 5
ENTRY_POINT, EXECUTION_MODE, FUNCTION, FUNCTION_END, FUNCTION_CALL, DECORATE, LABEL = 15, 16, 54, 56, 57, 71, 248
LINKAGE, BUILT_IN, IMPORT = 41, 11, 1
DEBUG = {3, 4, 5, 6, 7}
"""Sources, names and strings."""
TYPES = range(19, 40)
VALUES = {1, *range(41, 53), 59}
"""Undefined values, constants and variables."""
WITHOUT_RESULT = {FUNCTION_END, 62, 63, 64, 224, 225, 228, 246, 247, *range(249, 258)}
"""Within a function: stores, barriers and control flow."""


def opcode(instruction: Instruction) -> int:
    return instruction[0] & 0xFFFF


def instructions_of(words: Sequence[int]) -> Iterator[Instruction]:
    at = HEADER_WORDS
    while at < len(words):
        length = words[at] >> 16
        yield words[at : at + length]
        at += length


def text_of(words: Instruction) -> str:
    return array.array("I", words).tobytes().partition(b"\0")[0].decode()


def result_of(instruction: Instruction) -> int:
    """0 if it has none."""
    code = opcode(instruction)
    if code in WITHOUT_RESULT:
        return 0
    return instruction[1] if code == LABEL or code in TYPES else instruction[2]


class Module:
    def __init__(self, code: bytes) -> None:
        words = array.array("I", code)
        self.header = words[:HEADER_WORDS]
        instructions = list(instructions_of(words))
        head = list(takewhile(lambda each: opcode(each) != FUNCTION, instructions))
        self.preamble = list(takewhile(lambda each: opcode(each) != ENTRY_POINT, head))
        self.entry_points = [each for each in head if opcode(each) == ENTRY_POINT]
        self.modes = [each for each in head if opcode(each) == EXECUTION_MODE]
        self.decorations: dict[int, list[Instruction]] = {}
        self.definitions: dict[int, list[Instruction]] = {}
        """The types, constants, global variables and functions, in the module's order."""
        for each in head[len(self.preamble) :]:
            if opcode(each) == DECORATE:
                self.decorations.setdefault(each[1], []).append(each)
            elif opcode(each) in TYPES or opcode(each) in VALUES:
                self.definitions.setdefault(result_of(each), []).append(each)
            elif opcode(each) not in {ENTRY_POINT, EXECUTION_MODE, *DEBUG}:
                raise ValueError(f"the module has an unknown instruction {opcode(each)}")
        for each in instructions[len(head) :]:
            if opcode(each) == FUNCTION:
                body = self.definitions[result_of(each)] = []
            body.append(each)
        self.places = {name: place for place, name in enumerate(self.definitions)}

    def imports(self) -> list[str]:
        """The names that the module uses and does not define. A driver may take those for zeros."""
        return [
            text_of(each[3:])
            for decorations in self.decorations.values()
            for each in decorations
            if each[2] == LINKAGE and each[-1] == IMPORT and all(other[2] != BUILT_IN for other in decorations)
        ]

    def is_function(self, name: int) -> bool:
        return opcode(self.definitions[name][0]) == FUNCTION

    def needed_by(self, function: int) -> set[int]:
        """A literal that looks like a name keeps a type or a constant for nothing, which does no harm."""
        needed, waiting = {function}, [function]
        while waiting:
            body = self.definitions[waiting.pop()]
            named = {word for each in body for word in each[1:] if word in self.places and not self.is_function(word)}
            named.update(each[3] for each in body if opcode(each) == FUNCTION_CALL)
            waiting += named - needed
            needed |= named
        return needed

    def kernels(self, new_name: str) -> Iterator[tuple[str, bytes]]:
        """Each kernel's name and module. `new_name` has at most three letters."""
        for entry in self.entry_points:
            name, needed = text_of(entry[3:]), self.needed_by(entry[2])
            built_ins = [word for word in entry[4 + len(name) // 4 :] if word in needed]
            renamed = [
                (4 + len(built_ins)) << 16 | ENTRY_POINT,
                *entry[1:3],
                int.from_bytes(new_name.encode(), "little"),
            ]
            kept = [each for part in sorted(needed, key=self.places.__getitem__) for each in self.definitions[part]]
            decorations = [
                each
                for instruction in kept
                for each in self.decorations.get(result_of(instruction), [])
                if each[2] != LINKAGE or each[-1] == IMPORT
            ]
            modes = [each for each in self.modes if each[1] == entry[2]]
            words = array.array("I")
            for part in (self.header, *self.preamble, renamed + built_ins, *modes, *decorations, *kept):
                words.extend(part)
            yield name, words.tobytes()
