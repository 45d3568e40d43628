#pragma once

// For set-up algorithms, a launcher also supplies:
//
//   for_each_row(rows, entries, f)  calls f(RowTeam, row); the team's size suits the mean row length
//   for_each_task(count, f)         calls f(i) on one lane, for work too irregular to vectorise

#include "core/base/atomic.hpp"
#include "core/runtime/buffer.hpp"

namespace hornbeam::detail {

/// As for_each_row(), for the rows that picks(row) accepts. A GPU gathers those first, so that no lane idles.
template <class On, class Picks, class F>
void for_each_row_where(const On& on, Index rows, Index entries, Picks picks, F f) {
    if constexpr (requires { on.for_each_row_where(rows, entries, picks, f); }) {
        on.for_each_row_where(rows, entries, picks, f);
    } else {
        on.for_each_row(rows, entries, [=](auto team, Index row) {
            if (picks(row)) f(team, row);
        });
    }
}

/// The same for for_each_task().
template <class On, class Picks, class F>
void for_each_task_where(const On& on, Index count, Picks picks, F f) {
    if constexpr (requires { on.for_each_task_where(count, picks, f); }) {
        on.for_each_task_where(count, picks, f);
    } else {
        on.for_each_task(count, [=](Index i) {
            if (picks(i)) f(i);
        });
    }
}

/// Turns a team's fold() into a maximum, since += keeps the larger value. Values must not be negative.
template <class T>
struct Largest {
    T value;

    HB_INLINE Largest& operator+=(const Largest& other) {
        value = larger(value, other.value);
        return *this;
    }
};

/// The largest of value(k), or 0 if that is larger.
template <class Team, class F>
HB_KERNEL auto largest_in(Team team, Index count, F value) {
    using Top = Largest<decltype(value(count))>;
    return team.template fold<Top>(count, [&](Top& top, Index k) { top += {value(k)}; }).value;
}

/// A boolean that any thread of a kernel can set, and the host can read.
class Flag {
public:
    struct Raiser {
        Word* word;

        /// Loads first, since a store would take the cache line from all other threads.
        HB_KERNEL void operator()() const {
            if (atomic_load(*word) == 0) atomic_increment(*word);
        }
    };

    explicit Flag(Backend& backend) : backend_(backend), word_(Buffer<Word>::zeros(backend, 1)) {}

    [[nodiscard]] Raiser raiser() const { return {word_.data()}; }
    [[nodiscard]] bool raised() const { return word_.read(0) != 0; }
    void lower() const { backend_.zero(word_.data(), word_.bytes()); }

private:
    Backend& backend_;
    Buffer<Word> word_;
};

}  // namespace hornbeam::detail
