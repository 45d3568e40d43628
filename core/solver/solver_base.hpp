#pragma once

#include <algorithm>
#include <map>

#include "core/base/stopwatch.hpp"
#include "core/matrix/operator/operator.hpp"
#include "hornbeam/solver.hpp"

namespace hornbeam::detail {

/// On several ranks, its rows and its columns must also have one partition.
template <class T>
bool is_square(const Operator<T>& op) {
    return op.size().rows == op.size().columns && op.partitions().rows == op.partitions().columns;
}

/// What stands behind the public Solver. This base holds the options and the loggers, and checks arguments.
template <class T>
class SolverBase : public Operator<T> {
public:
    using Source = OperatorPointer<T>;
    using Vectors = Dense<Public<T>>;

    virtual SolveResult solve(const Vectors& b, const Vectors& x, const Stop& stop, bool adjoint) = 0;
    virtual void residual(const Vectors& b, const Vectors& x, const Vectors& r) = 0;
    virtual void values_changed() = 0;
    virtual void refresh() = 0;
    /// Null arguments keep the present matrices.
    void set_up(const Source& matrix, const Source& preconditioner_matrix);

    LoggerId add_logger(Logger logger);
    void remove_logger(LoggerId id);
    /// Both have the defaults of their Stop filled in. The first leaves an unset tolerance unset, since a
    /// tolerance that is given is strict.
    [[nodiscard]] const SolverOptions& options() const { return options_; }
    [[nodiscard]] const SolverOptions& settled_options() const { return settled_options_; }
    [[nodiscard]] SetupReport setup_report() const { return setup_report_; }
    [[nodiscard]] virtual Decision decision() = 0;
    /// The matrix, and the preconditioner's.
    [[nodiscard]] virtual std::pair<Source, Source> sources() const = 0;

protected:
    SolverBase(const Executor& exec, const Source& matrix, SolverOptions options);

    /// `name` is that of `b`, or of a vector like it.
    void require_fit(const Vectors& b, const Vectors& x, const char* name) const;
    /// Checks the arguments of a solve on all ranks, and claims the workspaces.
    void begin_solve(const Vectors& b, const Vectors& x, const Stop& stop, bool adjoint, Claims& claims);
    /// Runs a set-up or a refresh as a section, under the time limit, and notes what it cost.
    void time_setup(const char* name, const std::function<void()>& work);
    /// The same for a solve, with the loggers' events before and after it.
    SolveResult time_solve(Size size, bool adjoint, const Stopwatch& clock,
                           const std::function<void(SolveResult&)>& work);
    [[nodiscard]] TransferListener listener();

    template <class Call>
    [[nodiscard]] bool any_listens(Call Logger::*call) const {
        return std::ranges::any_of(loggers_,
                                   [=](const auto& entry) { return static_cast<bool>(entry.second.*call); });
    }

    template <class Event>
    void notify(std::function<void(Event)> Logger::*call, std::type_identity_t<Event> event) const {
        for (const auto& [id, logger] : loggers_) {
            if (const auto& listener = logger.*call) this->ranks().run_callback([&] { listener(event); });
        }
    }

private:
    /// If it throws, the old set-up stays.
    virtual void replace_setup(const Source& matrix, const Source& preconditioner_matrix) = 0;

    std::shared_ptr<void> keeps_memory_ = this->backend().keep_freed_memory();
    SolverOptions options_;
    SolverOptions settled_options_;
    std::map<LoggerId, Logger> loggers_;
    Index next_logger_ = 0;
    SetupReport traffic_;  ///< Of the call in progress.
    SetupReport setup_report_;
    /// Of make_solver, which no logger can hear at the time.
    std::optional<std::vector<Section>> first_sections_;
};

template <Value V>
SolverBase<Native<V>>& state_of(const Solver<V>& solver) {
    return static_cast<SolverBase<Native<V>>&>(*Access::implementation<V>(solver));
}

}  // namespace hornbeam::detail
