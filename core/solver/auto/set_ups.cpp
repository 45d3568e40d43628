#include "core/solver/auto/set_ups.hpp"

#include "core/runtime/deadline.hpp"

namespace hornbeam::detail {

bool succeeds(const Ranks& ranks, const SolverOptions& options,
              const std::function<void(const SolverOptions&)>& set_up, std::vector<Attempt>& abandoned) {
    const auto failure = failure_of(ranks, [&] { set_up(options); });
    if (failure) abandoned.push_back({options, "set-up failed: " + *failure});
    return !failure;
}

std::optional<std::string> failure_of(const Ranks& ranks, const std::function<void()>& set_up) {
    ranks.check();  // A rank that has failed earlier would not come to the next candidate.
    try {
        ranks.together(set_up);
        return {};
    } catch (const SetupFailed& error) {
        if (Deadline::ends_set_ups(ranks)) throw;
        return error.what();
    } catch (const Unsupported& error) {
        return error.what();
    } catch (const OutOfMemory& error) {
        return error.what();
    }
}

std::size_t set_up_first(Agenda& agenda, const Ranks& ranks,
                         const std::function<void(const SolverOptions&)>& set_up,
                         std::vector<Attempt>& abandoned) {
    while (true) {
        const std::size_t place = agenda.next(1).value_or(0);
        const SolverOptions& options = agenda[place].options;
        agenda.mark_tried(place);
        if (agenda.is_last(place)) {
            set_up(options);
            return place;
        }
        if (succeeds(ranks, options, set_up, abandoned)) return place;
    }
}

}  // namespace hornbeam::detail
