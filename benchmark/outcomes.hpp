#pragma once

#include <stdexcept>

namespace hornbeam::bench {

/// A measurement does not apply to this problem or this machine. The run goes on, and still succeeds.
class Skipped : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A result failed its check. Its time is not reported, and the run fails.
class WrongResult : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace hornbeam::bench
