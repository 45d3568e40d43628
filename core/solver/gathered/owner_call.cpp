#include "core/solver/gathered/owner_call.hpp"

#include "core/runtime/deadline.hpp"
#include "hornbeam/interrupt.hpp"

namespace hornbeam::detail {
namespace {

/// Ends the owners' work. The member that was interrupted holds the error that the caller is to see.
constexpr std::string_view interrupted = "a rank that shares this GPU was interrupted";

}  // namespace

OwnerCall::OwnerCall(const RankGroup& group, Handler handler)
    : group_(group), handler_(std::move(handler)), interrupt_check_(Deadline::interrupt_check()) {}

bool OwnerCall::answer(Event event, const Iteration& iteration) const {
    bool stops = true;
    group_.all().run_callback([&] {
        if (event == Event::interrupt_check && interrupt_check_ != nullptr) (*interrupt_check_)();
        stops = event != Event::interrupt_check && handler_(event, iteration);
    });
    Index any = stops ? 1 : 0;
    group_.members().all_reduce_max({&any, 1});
    return any != 0;
}

bool OwnerCall::ask(Event event, Iteration iteration) const {
    group_.share(event, iteration);
    return event != Event::done && answer(event, iteration);
}

void OwnerCall::run(const std::function<void()>& work) const {
    group_.all().check();
    if (group_.is_owner()) {
        const std::shared_ptr<void> release(nullptr, [&](void* /*nothing*/) { ask(Event::done); });
        std::optional<InterruptCheck> on_all_members;
        if (interrupt_check_ != nullptr) {
            on_all_members.emplace([&] {
                if (ask(Event::interrupt_check)) throw Error(std::string(interrupted));
            });
        }
        try {
            work();
        } catch (const Error& error) {
            if (!std::string_view(error.what()).ends_with(interrupted)) throw;
        }
    } else {
        Event event{};
        Iteration iteration;
        for (group_.share(event, iteration); event != Event::done; group_.share(event, iteration))
            static_cast<void>(answer(event, iteration));
    }
    group_.all().check();
}

}  // namespace hornbeam::detail
