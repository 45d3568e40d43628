#include "core/runtime/deadline.hpp"

#include <utility>

#include "hornbeam/errors.hpp"
#include "hornbeam/interrupt.hpp"

namespace hornbeam {
namespace {

constexpr double seconds_between_polls = 0.05;
/// An aborted set-up is wasted work, so a set-up may overrun the time limit by this much.
constexpr double set_up_grace_seconds = 0.25;

thread_local const std::function<void()>* current_check = nullptr;
thread_local detail::Deadline* current_deadline = nullptr;

}  // namespace

InterruptCheck::InterruptCheck(std::function<void()> check)
    : check_(std::move(check)), hidden_(std::exchange(current_check, check_ ? &check_ : nullptr)) {}

InterruptCheck::~InterruptCheck() { current_check = hidden_; }

namespace detail {

Deadline::Deadline(std::optional<double> time_limit)
    : time_limit_(time_limit), hidden_(std::exchange(current_deadline, this)) {}

Deadline::~Deadline() { current_deadline = hidden_; }

Deadline* Deadline::current() {
    const bool can_end =
        current_deadline != nullptr && (current_deadline->time_limit_ || current_check != nullptr);
    return can_end ? current_deadline : nullptr;
}

std::optional<double> Deadline::seconds_left() const {
    return time_limit_ ? std::optional(*time_limit_ - clock_.seconds()) : std::nullopt;
}

const std::function<void()>* Deadline::interrupt_check() { return current_check; }

void Deadline::poll(const Ranks& ranks) {
    if (current_check == nullptr || is_interrupted_ || clock_.seconds() < last_poll_ + seconds_between_polls)
        return;
    last_poll_ = clock_.seconds();
    is_interrupted_ = !ranks.run_callback(*current_check);
}

bool Deadline::has_passed(const Ranks& ranks) {
    Deadline* deadline = current();
    if (deadline == nullptr) return false;
    deadline->poll(ranks);
    return ranks.any(deadline->is_interrupted_ || deadline->seconds_left().value_or(1) <= 0);
}

bool Deadline::is_overdue() const { return seconds_left().value_or(1) < -set_up_grace_seconds; }

bool Deadline::ends_set_ups(const Ranks& ranks) {
    const Deadline* deadline = current();
    return deadline != nullptr && deadline->time_limit_ && ranks.any(deadline->is_overdue());
}

bool Deadline::run_set_up(const Ranks& ranks, const std::function<void()>& set_up) {
    Deadline* deadline = current();
    try {
        ranks.together([&] {
            if (deadline == nullptr) return set_up();
            const std::shared_ptr<void> restore(
                nullptr, [=, before = std::exchange(deadline->is_in_set_up_, true)](void* /*nothing*/) {
                    deadline->is_in_set_up_ = before;
                });
            set_up();
        });
        return true;
    } catch (const SetupFailed&) {
        if (!ends_set_ups(ranks)) throw;
        return false;
    }
}

void Deadline::checkpoint() {
    Deadline* deadline = current();
    if (deadline == nullptr || !deadline->is_in_set_up_) return;
    deadline->poll({});
    if (deadline->is_overdue()) throw SetupFailed("the time ran out");
}

}  // namespace detail
}  // namespace hornbeam
