#include <hornbeam/dense.hpp>

/// The length of 40,000 twos, on three threads.
extern "C" double length_of_twos() {
    const hornbeam::Dense<double> x(hornbeam::make_executor("omp", {.threads = 3}), {40'000, 1});
    x.fill(2);
    return x.norm();
}
