#pragma once

// For triangular solves and other work in which a row depends on earlier rows, a launcher also supplies:
//
//   schedule(triangle, sweep, use)  an order in which each row follows the rows that it depends on
//   mark_pending(results)           marks the results as not yet computed; call it before each run
//   for_each_in_order(schedule, f)  calls f(RowTeam, row) in that order
//   await(result)                   inside f: waits for another row's result, and returns it
//   publish(result, value)          inside f: writes this row's result, exactly once
//   fence()                         orders await() and publish() with other memory that rows share

#include "core/base/interface.hpp"
#include "core/base/views.hpp"

namespace hornbeam::detail {

/// Forward for a strictly lower triangle, and backward for a strictly upper one.
enum class Sweep { forward, backward };

/// How often a schedule will run, which decides whether a dependency analysis pays.
enum class Use { once, often };

/// A backend's order of the rows. The triangle must outlive it.
class Schedule : public Interface {};

/// await() and publish() for a launcher that starts a row only after its dependencies have finished.
struct NeverWaits {
    template <class V>
    static void mark_pending(MultiVectorView<V> /*results*/) {}
    template <class V>
    HB_KERNEL static V await(const V& result) {
        return result;
    }
    template <class V>
    HB_KERNEL static void publish(V& result, V value) {
        result = value;
    }
    HB_KERNEL static void fence() {}
};

}  // namespace hornbeam::detail
