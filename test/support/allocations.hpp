#pragma once

#include <functional>
#include <hornbeam/array.hpp>

namespace hornbeam::test {

/// Lifts the memory in use above every earlier peak, so that peak_memory() shows the next allocation.
Array<char> ballast(const Executor& executor);

/// Something that allocates, and a check that the objects involved work.
struct Trial {
    std::function<void()> attempt;
    std::function<void()> check;
};

/// Lowers the limit to just below each peak that the attempt reaches, so that every allocation that a limit
/// can refuse is refused once. The same objects must then succeed, and nothing may leak.
void refuse_each_allocation(const std::function<Trial(const Executor&)>& prepare);

}  // namespace hornbeam::test
