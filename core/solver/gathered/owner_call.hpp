#pragma once

#include "core/distributed/rank_group.hpp"
#include "hornbeam/stop.hpp"

namespace hornbeam::detail {

/// Runs work on the owner of a group, while the other members wait, and run their callbacks when it asks.
class OwnerCall {
public:
    enum class Event { iteration, true_residual, criterion, interrupt_check, done };
    /// Runs one member's callbacks for one of the first three events, and returns whether to stop.
    using Handler = std::function<bool(Event, const Iteration&)>;

    explicit OwnerCall(const RankGroup& group, Handler handler = {});

    /// Collective among all ranks. An error of the work, or of a callback, is thrown on all.
    void run(const std::function<void()>& work) const;
    /// For the work: calls every member's handler. Returns whether any said to stop, or threw.
    bool ask(Event event, Iteration iteration = {}) const;

private:
    [[nodiscard]] bool answer(Event event, const Iteration& iteration) const;

    const RankGroup& group_;
    Handler handler_;
    const std::function<void()>* interrupt_check_;
};

}  // namespace hornbeam::detail
