"""Turns the C++ blocks of Markdown files into one program, so that the tests compile and run them.

A block fenced as `cpp` is a run of statements. One fenced as `cpp continued` goes on from the block before it, and
one fenced as `cpp global` stands outside any function.
For an output that ends in .mpi.cpp, it takes the blocks fenced as `cpp mpi`, as one run of statements on each rank.
For an output that ends in .c or .f90, it takes the one block of that language, which is a whole program.
"""

import re
import sys
from pathlib import Path

PROLOGUE = """\
#undef NDEBUG
#include <atomic>
#include <cassert>
#include <cmath>
#include <complex>
#include <hornbeam/ad.hpp>
#include <hornbeam/hornbeam.hpp>
#include <iostream>
#include <span>
#include <string>
#include <vector>
namespace hb = hornbeam;
"""


ON_RANKS = """\
#include <hornbeam/mpi.hpp>
int main() {{
MPI_Init(nullptr, nullptr);
{statements}MPI_Finalize();
}}
"""


def examples_of(page):
    text = page.read_text(encoding="utf-8")
    examples = []
    for block in re.finditer(r"^```cpp( continued)?\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        line = text.count("\n", 0, block.start(2)) + 1
        if not block[1]:
            examples.append("")
        examples[-1] += f'#line {line} "{page}"\n{block[2]}'
    return examples


def blocks_of(pages, fence):
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    blocks = re.findall(rf"^```{fence}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    if not blocks:
        sys.exit(f"found no blocks fenced as {fence}")
    return blocks


def main():
    output, *pages = map(Path, sys.argv[1:])
    if language := {".c": "c", ".f90": "fortran"}.get(output.suffix):
        (program,) = blocks_of(pages, language)
        output.write_text(program, encoding="utf-8")
        return
    if output.name.endswith(".mpi.cpp"):
        output.write_text(PROLOGUE + ON_RANKS.format(statements="".join(blocks_of(pages, "cpp mpi"))), encoding="utf-8")
        return
    examples = [example for page in pages for example in examples_of(page)]
    if not examples:
        sys.exit("found no C++ blocks")
    functions = "".join(f"void example_{k}() {{\n{example}}}\n" for k, example in enumerate(examples))
    calls = "".join(f"    example_{k}();\n" for k in range(len(examples)))
    definitions = "".join(blocks_of(pages, "cpp global"))
    program = f"{PROLOGUE}#include <hornbeam/eigen.hpp>\n{definitions}{functions}int main() {{\n{calls}}}\n"
    output.write_text(program, encoding="utf-8")


if __name__ == "__main__":
    main()
