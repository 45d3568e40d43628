#include "core/solver/gathered/gathered.hpp"

#include "core/base/instantiate.hpp"
#include "core/base/options/visit.hpp"
#include "core/runtime/sections.hpp"
#include "core/solver/gathered/gathered_operator.hpp"
#include "core/solver/gathered/gathered_options.hpp"
#include "core/solver/solver_state.hpp"

namespace hornbeam::detail {
namespace {

template <class T>
std::shared_ptr<RankGroup> group_for(const Executor& exec, const OperatorPointer<T>& matrix,
                                     const OperatorPointer<T>& preconditioner_matrix,
                                     const SolverOptions& options) {
    if (matrix->communicator() == nullptr) return nullptr;
    const Ranks all(matrix->communicator(), backend_of(exec));
    auto group = RankGroup::find(all, matrix->size().rows * Index{sizeof(T)});
    const bool suits = group && can_gather(all, options, matrix->size().rows) &&
                       GatheredMatrix<T>::can_gather(*group, matrix) &&
                       GatheredMatrix<T>::can_gather(*group, preconditioner_matrix);
    return suits ? group : nullptr;
}

void share_columns(const RankGroup& group, std::vector<ColumnResult>& columns) {
    for (ColumnResult& column : columns) {
        group.share(column.status, column.iterations, column.initial_residual, column.final_residual,
                    column.relative_residual, column.condition_estimate, column.nullspace_share);
        group.share(column.message);
        group.share(column.warning);
    }
}

template <class T>
class GatheredSolver final : public GatheredOperator<T, SolverBase<T>> {
    using Source = OperatorPointer<T>;
    using Vectors = Dense<Public<T>>;
    using Event = OwnerCall::Event;
    using GatheredOperator<T, SolverBase<T>>::group;

public:
    GatheredSolver(std::shared_ptr<RankGroup> ranks, const Executor& exec, const Source& matrix,
                   const Source& preconditioner_matrix, const SolverOptions& options)
        : GatheredOperator<T, SolverBase<T>>(std::move(ranks), exec, matrix, options) {
        this->set_up(matrix, preconditioner_matrix);
    }

    SolveResult solve(const Vectors& b, const Vectors& x, const Stop& stop, bool adjoint) override {
        const Stop whole_stop = merged(this->options().stop(), stop);
        const Deadline deadline(whole_stop.time_limit);
        Claims claims;
        this->begin_solve(b, x, stop, adjoint, claims);
        SolveResult result;
        this->ranks().together([&] {
            result = this->time_solve(b.size(), adjoint, deadline.clock(), [&](SolveResult& outcome) {
                outcome.value_check_seconds = follow_values();
                bring(b, x);
                outcome.columns = solve_on_owner(whole_stop, b.columns(), adjoint);
                take_back(this->output(), x, "x");
            });
        });
        return result;
    }

    void residual(const Vectors& b, const Vectors& x, const Vectors& r) override {
        Claims claims;
        this->ranks().together([&] {
            this->require_fit(b, x, "b");
            this->require_fit(r, x, "r");
            this->claim(claims);
            this->ranks().require_same(b.columns(), "the number of columns");
            bring(b, x);
            OwnerCall(group()).run([&] { setup_->solver->residual(whole_b(), whole_x(), whole_b()); });
            take_back(this->input(), r, "r");
        });
    }

    void values_changed() override {
        Claims claims;
        this->claim_own(claims);
        is_stale_ = true;
    }

    void refresh() override {
        Claims claims;
        this->claim(claims);
        this->ranks().require_same("refresh", "their calls of a solver");
        this->ranks().together([&] {
            this->time_setup("refresh", [&] {
                fetch_values();
                OwnerCall(group()).run([&] { setup_->solver->refresh(); });
                share_state();
            });
        });
    }

    [[nodiscard]] Decision decision() override { return decision_; }
    [[nodiscard]] std::pair<Source, Source> sources() const override { return setup_->sources; }

private:
    struct Setup {
        std::pair<Source, Source> sources;
        /// The matrix, and the preconditioner's if that is another.
        std::vector<GatheredMatrix<T>> matrices{};
        std::shared_ptr<SolverState<T>> solver{};  ///< Null except on an owner.
    };

    void replace_setup(const Source& a, const Source& p) override {
        if (!GatheredMatrix<T>::can_gather(group(), a) || !GatheredMatrix<T>::can_gather(group(), p)) {
            throw Unsupported(
                "this solver gathers the rows of ranks that share a GPU, and the new matrix cannot be "
                "gathered; make a new solver for it");
        }
        bool checks_values = false;
        visit_held<Methods>(this->options(),
                            [&](const auto& held) { checks_values = held.values == Values::checked; });
        Setup fresh{{a, p}};
        report(a->backend(), "matrix", true, [&] {
            fresh.matrices.emplace_back(group(), a, checks_values);
            if (p != a) fresh.matrices.emplace_back(group(), p, checks_values);
            return fresh.matrices[0].own_values().size() * Index{sizeof(T) + sizeof(Node)};
        });
        SolverOptions gathered = gather_arrays(group(), this->options());
        gathered.stop().criterion = {};
        OwnerCall(group()).run([&] {
            const Source& whole = fresh.matrices.front().whole();
            whole->ranks().together([&] {
                fresh.solver = std::make_shared<SolverState<T>>(this->executor(), whole,
                                                                fresh.matrices.back().whole(), gathered);
            });
        });
        this->adopt(fresh.solver, fresh.matrices[0].row_starts());
        setup_.emplace(std::move(fresh));
        share_state();
    }

    void share_state() {
        if (setup_->solver) decision_ = setup_->solver->decision();
        this->share_description();
        share_decision(group(), decision_, this->options());
    }

    /// `copy` returns the bytes of this rank's part, which lies in `home`.
    void report(Backend& home, const char* what, bool is_inbound, const std::function<Index()>& copy) {
        const Stopwatch clock;
        const Index bytes = in_section(this->backend(), "transfers", copy);
        if (home.space() == this->backend().space() || bytes == 0) return;
        const std::string& device = this->backend().name();
        this->listener()({what, is_inbound ? home.name() : device, is_inbound ? device : home.name(), bytes,
                          clock.seconds()});
    }

    void fetch_values() {
        is_stale_ = true;
        for (GatheredMatrix<T>& matrix : setup_->matrices) {
            report(backend_of(matrix.own_values().executor()), "matrix values", true, [&] {
                matrix.fetch_values();
                return matrix.own_values().storage().bytes();
            });
        }
        if (setup_->solver) setup_->solver->values_changed();
        is_stale_ = false;
    }

    /// Returns the seconds spent on looking.
    double follow_values() {
        const Stopwatch clock;
        const bool has_changed = setup_->matrices[0].has_changed();
        const double seconds = clock.seconds();
        if (this->ranks().any(is_stale_) || has_changed) fetch_values();
        return seconds;
    }

    void bring(const Vectors& b, const Vectors& x) {
        this->reserve_vectors(b.columns());
        const auto send = [&](const Vectors& own, MultiVectorView<T> whole, const char* what) {
            Backend& home = backend_of(own.executor());
            report(home, what, true, [&] {
                this->gather(home, staged_.read(home, own, what, {}), whole);
                return own.rows() * own.columns() * Index{sizeof(T)};
            });
        };
        send(b, this->input(), "b");
        send(x, this->output(), "x");
    }

    void take_back(MultiVectorView<const T> whole, const Vectors& own, const char* what) {
        Backend& home = backend_of(own.executor());
        report(home, what, false, [&] {
            this->scatter(whole, home, staged_.write(home, own, false, what, {}));
            staged_.write_back(home, own, what, {});
            home.synchronize();
            return own.rows() * own.columns() * Index{sizeof(T)};
        });
    }

    [[nodiscard]] Vectors whole_b() const { return dense_of(this->executor(), this->input()); }
    [[nodiscard]] Vectors whole_x() const { return dense_of(this->executor(), this->output()); }

    std::vector<ColumnResult> solve_on_owner(Stop stop, Index columns, bool adjoint) {
        const OwnerCall call(group(), [this, criterion = stop.criterion](Event event, const Iteration& now) {
            if (event == Event::criterion) return criterion(now);
            this->notify(event == Event::iteration ? &Logger::on_iteration : &Logger::on_true_residual, now);
            return false;
        });
        const auto forward = [&](Event event) { return std::bind_front(&OwnerCall::ask, &call, event); };
        // The shortest limit of any rank holds.
        const double haste =
            this->ranks().largest_of(stop.time_limit ? 1 / std::max(*stop.time_limit, 1e-12) : 0);
        if (haste > 0) stop.time_limit = 1 / haste;
        if (stop.criterion) stop.criterion = forward(Event::criterion);
        Logger logger{.on_transfer = this->listener()};
        if (this->ranks().any(this->any_listens(&Logger::on_iteration)))
            logger.on_iteration = forward(Event::iteration);
        if (this->ranks().any(this->any_listens(&Logger::on_true_residual)))
            logger.on_true_residual = forward(Event::true_residual);
        if (this->any_listens(&Logger::on_section)) {
            logger.on_section = [this](Section section) {
                if (section.path.starts_with("set-up")) return;
                section.path = "owner's " + section.path;
                this->notify(&Logger::on_section, section);
            };
        }
        std::vector<ColumnResult> results(columns);
        call.run([&] {
            SolverState<T>& solver = *setup_->solver;
            const std::shared_ptr<void> removal(
                nullptr,
                [&, id = solver.add_logger(logger)](void* /*nothing*/) { solver.remove_logger(id); });
            results = solver.solve(whole_b(), whole_x(), stop, adjoint).columns;
        });
        share_columns(group(), results);
        share_state();
        return results;
    }

    std::optional<Setup> setup_;
    Decision decision_;
    StagedArgument<T> staged_;
    bool is_stale_ = false;
};

/// It takes its vectors where the matrix lives, so that those in host memory go straight to the owner.
template <class T>
class GatheredInverse final : public GatheredOperator<T, Operator<T>> {
public:
    GatheredInverse(const std::shared_ptr<RankGroup>& ranks, const Executor& exec,
                    const OperatorPointer<T>& matrix, const SolverOptions& options)
        : GatheredOperator<T, Operator<T>>(ranks, matrix->executor(), matrix->size(), Sharing::exclusive,
                                           matrix->communicator()),
          matrix_(*ranks, matrix, false) {
        const SolverOptions gathered = gather_arrays(*ranks, options);
        OwnerCall(*ranks).run([&] {
            matrix_.whole()->ranks().together(
                [&] { whole_ = make_lone_inverse(exec, matrix_.whole(), gathered.preconditioner()); });
        });
        this->adopt(whole_.inverse, matrix_.row_starts());
        this->share_description();
    }

    void refresh() {
        this->ranks().together([&] {
            matrix_.fetch_values();
            OwnerCall(this->group()).run(whole_.refresh);
            this->share_description();
        });
    }

private:
    GatheredMatrix<T> matrix_;
    LoneInverse<T> whole_;
};

}  // namespace

template <class T>
std::shared_ptr<SolverBase<T>> make_gathered_solver(const Executor& exec, const OperatorPointer<T>& matrix,
                                                    const OperatorPointer<T>& preconditioner_matrix,
                                                    const SolverOptions& options) {
    const auto group = group_for(exec, matrix, preconditioner_matrix, options);
    if (!group) return nullptr;
    return std::make_shared<GatheredSolver<T>>(group, exec, matrix, preconditioner_matrix, options);
}

template <class T>
LoneInverse<T> make_gathered_inverse(const Executor& exec, const OperatorPointer<T>& matrix,
                                     const Preconditioner& options) {
    const SolverOptions holder = Gmres{.preconditioner = options};
    const auto group = group_for(exec, matrix, matrix, holder);
    if (!group) return {};
    const auto inverse = std::make_shared<GatheredInverse<T>>(group, exec, matrix, holder);
    return {inverse, std::bind_front(&GatheredInverse<T>::refresh, inverse)};
}

#define HB_MAKE_GATHERED(V)                                                                    \
    template std::shared_ptr<SolverBase<Native<V>>> make_gathered_solver(                      \
        const Executor&, const OperatorPointer<Native<V>>&, const OperatorPointer<Native<V>>&, \
        const SolverOptions&);                                                                 \
    template LoneInverse<Native<V>> make_gathered_inverse(                                     \
        const Executor&, const OperatorPointer<Native<V>>&, const Preconditioner&)
HB_FOR_EACH_VALUE(HB_MAKE_GATHERED);

}  // namespace hornbeam::detail
