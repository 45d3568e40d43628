#pragma once

#include <cstdio>
#include <cstdlib>

namespace hornbeam::test {

/// Unless `holds`, ends the run, upon which libFuzzer saves the input.
inline void require(bool holds, const char* property) {
    if (holds) return;
    std::fprintf(stderr, "It is not true that %s.\n", property);
    std::abort();
}

}  // namespace hornbeam::test
