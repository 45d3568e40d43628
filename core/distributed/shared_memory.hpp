#pragma once

#include "core/runtime/communicator.hpp"

namespace hornbeam::detail {

/// Memory that all ranks of the communicator see, or null on all if one cannot have it. Collective. Unlike an
/// MPI window, each rank may free it when it likes.
std::shared_ptr<std::byte> share_memory(Communicator& ranks, Index bytes);

}  // namespace hornbeam::detail
