#pragma once

#include <gtest/gtest.h>

#include <cfenv>
#include <functional>

namespace hornbeam::test {

inline constexpr int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW;

inline void expect_traps_and_no_flags() {
    EXPECT_EQ(fegetexcept(), traps);
    EXPECT_EQ(std::fetestexcept(traps), 0);
}

/// Runs `work` as a program that traps would. A trap that fires ends the process.
inline void with_traps(const std::function<void()>& work) {
    std::feclearexcept(FE_ALL_EXCEPT);
    if (feenableexcept(traps) == -1) GTEST_SKIP() << "this processor has no floating-point traps";
    EXPECT_NO_THROW(work());
    expect_traps_and_no_flags();
    fedisableexcept(traps);
}

}  // namespace hornbeam::test
