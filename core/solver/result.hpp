#pragma once

#include "hornbeam/result.hpp"

namespace hornbeam::detail {

/// Sets the fields that `result` inherits to the worst among its columns.
void summarise(SolveResult& result);

}  // namespace hornbeam::detail
