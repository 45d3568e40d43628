#pragma once
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include "core/executor/backend.hpp"
namespace hornbeam::detail {
inline double knob(const char* name, double otherwise) { const char* v = std::getenv(name); return v ? std::atof(v) : otherwise; }
inline void lap(Backend& b, const char* what) {
    static const bool on = knob("LAP", 0) > 0; if (!on) return;
    static auto last = std::chrono::steady_clock::now();
    b.synchronize();
    std::printf("%s %.2f (%ldM) | %s", what, std::chrono::duration<double>(std::chrono::steady_clock::now() - last).count() * 1e3, b.memory_in_use() >> 20, what[0] == '=' ? "\n" : "");
    last = std::chrono::steady_clock::now();
}
}
