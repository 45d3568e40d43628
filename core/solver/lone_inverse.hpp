#pragma once

#include "core/runtime/deadline.hpp"
#include "core/solver/factory.hpp"

namespace hornbeam::detail {

/// A preconditioner that no solver holds.
template <class T>
struct LoneInverse {
    OperatorPointer<T> inverse;
    std::function<void()> refresh;
};

/// If it `heeds_limit`, the time limit of the enclosing call ends its set-ups with SetupFailed.
template <class T>
LoneInverse<T> make_lone_inverse(const Executor& exec, const OperatorPointer<T>& matrix,
                                 const Preconditioner& options, bool heeds_limit = false) {
    const auto system =
        std::make_shared<System<T>>(exec, matrix, Packing::automatic, Values::on_refresh, TransferListener{});
    const auto run = [ranks = system->ranks(), heeds_limit](const std::function<void()>& work) {
        std::optional<Deadline> no_limit;
        if (!heeds_limit) no_limit.emplace();
        if (!Deadline::run_set_up(ranks, work)) throw SetupFailed("the time ran out");
    };
    BuiltPointer<T> built;
    run([&] { built = build_preconditioner(system, options); });
    return {or_identity(built, *system), [=] {
                run([&] {
                    system->update();
                    if (built) built->refresh();
                });
            }};
}

}  // namespace hornbeam::detail
