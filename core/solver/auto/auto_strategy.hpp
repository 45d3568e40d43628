#pragma once

#include "core/solver/auto/set_ups.hpp"
#include "core/solver/strategy.hpp"

namespace hornbeam::detail {

/// Auto: it tries the candidates of an Agenda in turn until one converges, and keeps that one for later
/// solves.
template <class T>
std::unique_ptr<Strategy<T>> make_auto_strategy(Matrices<T>& matrices, const Auto& options);

}  // namespace hornbeam::detail
