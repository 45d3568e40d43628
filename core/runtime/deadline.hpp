#pragma once

#include <functional>
#include <optional>

#include "core/base/stopwatch.hpp"
#include "core/runtime/ranks.hpp"

namespace hornbeam::detail {

/// Ends the current call on this thread early, at its time limit or when the user's InterruptCheck throws.
/// Nested solvers and set-ups find it through current(), so no layer has to pass it down.
class Deadline {
public:
    /// Starts the clock. While this Deadline lives, it shadows that of any enclosing call.
    explicit Deadline(std::optional<double> time_limit = {});
    Deadline(const Deadline&) = delete;
    Deadline& operator=(const Deadline&) = delete;
    ~Deadline();

    /// Null unless something can end the call early.
    [[nodiscard]] static Deadline* current();

    [[nodiscard]] const Stopwatch& clock() const { return clock_; }
    /// Unset without a time limit.
    [[nodiscard]] std::optional<double> seconds_left() const;

    /// This thread's InterruptCheck, or null.
    [[nodiscard]] static const std::function<void()>* interrupt_check();
    /// Runs the InterruptCheck, if enough time has passed since it last ran.
    void poll(const Ranks& ranks);
    /// Whether the time is up or the call was interrupted, on any rank.
    [[nodiscard]] static bool has_passed(const Ranks& ranks);

    /// Runs a set-up that checkpoint() may abort. Returns false, on all ranks, if the time limit aborted it.
    static bool run_set_up(const Ranks& ranks, const std::function<void()>& set_up);
    /// Whether any rank is so far past the time limit that set-ups are aborted.
    [[nodiscard]] static bool ends_set_ups(const Ranks& ranks);
    /// Call this in the long loops of a set-up. Inside run_set_up(), it throws on a time-out or an interrupt.
    static void checkpoint();

private:
    [[nodiscard]] bool is_overdue() const;

    Stopwatch clock_;
    std::optional<double> time_limit_;
    double last_poll_ = 0;
    bool is_interrupted_ = false;
    bool is_in_set_up_ = false;
    Deadline* hidden_;
};

}  // namespace hornbeam::detail
