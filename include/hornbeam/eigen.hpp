#pragma once

// Opt-in: it needs Eigen 3.4, which the program finds for itself.

#include "hornbeam/eigen/direct.hpp"
#include "hornbeam/eigen/iterative.hpp"
