#include "core/krylov/loop.hpp"

#include <algorithm>
#include <array>

#include "core/runtime/deadline.hpp"

namespace hornbeam::detail {
namespace {

std::optional<double> seconds_left() {
    const Deadline* deadline = Deadline::current();
    return deadline == nullptr ? std::nullopt : deadline->seconds_left();
}

}  // namespace

Loop::Loop(const Ranks& ranks)
    : ranks_(ranks),
      progress_(Buffer<Progress>::zeros(ranks.backend(), most_batch_columns)),
      history_(ranks.backend(), most_batch_columns * history_length) {}

void Loop::configure(Index columns, bool can_be_recorded, int unroll) {
    if (columns != this->columns() || unroll != unroll_) forget_recording();
    seen_.resize(columns);
    reported_.resize(columns);
    can_be_recorded_ = can_be_recorded && !ranks_;
    unroll_ = unroll;
}

void Loop::start(std::span<const Progress> columns, const LoopMonitor& monitor) {
    monitor_ = &monitor;
    heeds_deadline_ = monitor.heeds_deadline;
    for (Index j = 0; j < this->columns(); ++j) {
        seen_[j] = columns[j];
        seen_[j].column = static_cast<int>(j);
        seen_[j].history = monitor.on_iteration ? history_.data() + j * history_length : nullptr;
        reported_[j] = columns[j].iteration;
    }
    burst_ = 0;
    schedule_pause();
    progress_.upload(seen_);
}

/// Under a time limit, the next burst is sized from the speed of the last, to use about half the time left.
void Loop::schedule_pause() {
    const std::optional<double> left = heeds_deadline_ ? seconds_left() : std::nullopt;
    if (!is_outer()) {
        burst_ = nested_burst;
    } else if (!left) {
        burst_ = monitor_->burst;
    } else if (burst_ == 0) {
        burst_ = 1;
    } else {
        const double fitting = static_cast<double>(burst_) * *left / std::max(burst_clock_.seconds(), 1e-9);
        burst_ = static_cast<Index>(std::clamp<double>(fitting / 2, 1, static_cast<double>(monitor_->burst)));
    }
    burst_clock_ = {};
    for (Progress& column : seen_) column.pause_at = column.iteration + burst_;
}

/// Calls on_iteration for the iterations since the last report. Returns whether that stopped a column.
bool Loop::report() {
    bool stopped = false;
    std::array<double, history_length> ring;
    for (Index j = 0; j < columns(); ++j) {
        Progress& column = seen_[j];
        if (column.iteration - reported_[j] > 1) history_.download(ring, j * history_length);
        bool stop = false;
        while (reported_[j] < column.iteration) {
            const Index number = ++reported_[j];
            const double norm = number == column.iteration ? column.norm : ring[number % history_length];
            stop = monitor_->on_iteration(j, number, std::ldexp(norm, -column.exponent)) || stop;
        }
        const bool would_go_on = column.running() || column.phase == Phase::restart;
        if (stop && (monitor_->decides || would_go_on)) {
            column.phase = Phase::stopped;
            stopped = true;
        }
    }
    return stopped;
}

/// Returns whether the call must end. The check costs an all-reduce, so without a time limit several ranks
/// make it only at a pause.
bool Loop::check_deadline(bool paused) {
    if (!heeds_deadline_ || (ranks_ && !paused && !seconds_left()) || !Deadline::has_passed(ranks_))
        return false;
    for (Progress& column : seen_) column.end(Phase::out_of_time);
    return true;
}

bool Loop::poll() {
    progress_.download(seen_);
    if (is_monitored()) {
        const bool stopped = is_outer() && monitor_->on_iteration && report();
        const bool paused = std::ranges::any_of(seen_, [](const Progress& column) {
            return column.running() && column.iteration >= column.pause_at;
        });
        const bool late = check_deadline(paused);
        if (paused) schedule_pause();
        if (stopped || late || paused) progress_.upload(seen_);
    }
    return any_in(Phase::running);
}

bool Loop::any_in(Phase phase) const {
    return std::ranges::any_of(seen_, [=](const Progress& column) { return column.phase == phase; });
}

void Loop::resume(Phase phase) {
    for (Progress& column : seen_) {
        if (column.phase == phase) column.phase = Phase::running;
    }
    progress_.upload(seen_);
}

}  // namespace hornbeam::detail
