#pragma once

#include "benchmark/race.hpp"

namespace hornbeam::bench {

/// The bytes a second, read and written together, of a copy in the executor's memory that no cache holds.
double measure_copy_bandwidth(const Bench& bench);

/// The bytes a second from pinned host memory to a GPU: what the bus allows a transfer.
double measure_bus_bandwidth(const Bench& bench);

}  // namespace hornbeam::bench
