#pragma once

#include <functional>

namespace hornbeam::test {

/// Calls `work(0)` to `work(count − 1)` at once, each on a new thread, and passes on the first exception.
void in_threads(int count, const std::function<void(int)>& work);

}  // namespace hornbeam::test
