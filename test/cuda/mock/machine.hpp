#pragma once

// What the mock of CUDA tells a test. It is preloaded, and stands for both the runtime and the driver.

#include <cstdint>

extern "C" {

/// A bit for each GPU on which a context has been started.
int mock_started_contexts();
int mock_live_pools();
/// What all pools have taken from the GPUs, in use or not.
std::int64_t mock_reserved_bytes();
/// The calls that a forked child has made, each of which has failed.
int mock_calls_after_fork();
}
