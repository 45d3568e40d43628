#include "core/solver/solver_base.hpp"

#include "core/base/geometry.hpp"
#include "core/base/instantiate.hpp"
#include "core/base/options/validate.hpp"
#include "core/runtime/deadline.hpp"
#include "core/runtime/sections.hpp"
#include "core/solver/convergence/stop_rule.hpp"
#include "core/solver/result.hpp"
#include "core/solver/same_options.hpp"

namespace hornbeam::detail {

template <class T>
SolverBase<T>::SolverBase(const Executor& exec, const Source& matrix, SolverOptions options)
    : Operator<T>(exec, {matrix->size().columns, matrix->size().rows}, Sharing::exclusive,
                  matrix->communicator()),
      options_(std::move(options)) {
    this->set_partitions(matrix->partitions().transposed());
    validate(options_);
    require_same_options(this->ranks(), exec, options_);
    settled_options_ = options_;
    settled_options_.stop() = StopRule::of<T>(options_.stop()).as_stop();
    const std::optional<double> tolerance = options_.stop().tolerance;
    options_.stop() = settled_options_.stop();
    options_.stop().tolerance = tolerance;
}

template <class T>
TransferListener SolverBase<T>::listener() {
    return [this](const Transfer& transfer) {
        traffic_.transferred_bytes += transfer.bytes;
        traffic_.transfer_seconds += transfer.seconds;
        notify(&Logger::on_transfer, transfer);
    };
}

template <class T>
void SolverBase<T>::time_setup(const char* name, const std::function<void()>& work) {
    const Deadline deadline(options_.stop().time_limit);
    const bool is_first = !first_sections_;
    SectionTimer recorder(this->backend(), is_first || any_listens(&Logger::on_section));
    traffic_ = {};
    in_section(this->backend(), name, work);
    this->backend().synchronize();
    setup_report_ = traffic_;
    setup_report_.seconds = deadline.clock().seconds();
    for (const Section& section : recorder.sections()) notify(&Logger::on_section, section);
    if (is_first) first_sections_ = std::move(recorder.sections());
}

template <class T>
void SolverBase<T>::set_up(const Source& matrix, const Source& preconditioner_matrix) {
    Claims claims;
    this->claim_own(claims);
    const Source a = matrix ? matrix : sources().first;
    const Source p = preconditioner_matrix ? preconditioner_matrix : sources().second;
    this->ranks().together([&] {
        if (a->communicator() != this->communicator() || p->communicator() != this->communicator())
            throw InvalidInput(
                "a solver's matrices must all be whole, or all distributed over one communicator");
        for (const auto& [source, name] :
             {std::pair{a, "the new matrix"}, {p, "the preconditioner's matrix"}}) {
            require_partition(source->partitions().rows, this->partitions().columns, name);
            require_partition(source->partitions().columns, this->partitions().rows, name);
        }
        const Size shape{this->size().columns, this->size().rows};
        require_size(a->size(), shape, "the new matrix");
        require_size(p->size(), shape, "the preconditioner's matrix");
        {
            // A matrix that has this solver somewhere inside it finds it in use.
            Claims other;
            a->claim(other);
            p->claim(other);
        }
        this->ranks().require_same(a == p ? "set-up" : "set-up from two matrices", "their calls of a solver");
        time_setup("set-up", [&] { replace_setup(a, p); });
    });
}

template <class T>
void SolverBase<T>::require_fit(const Vectors& b, const Vectors& x, const char* name) const {
    require_partition(Access::partition_key(b), this->partitions().columns, name);
    require_partition(Access::partition_key(x), this->partitions().rows, "x");
    require_size(b.size(), {this->size().columns, b.columns()}, name);
    require_size(x.size(), {this->size().rows, b.columns()}, "x");
    require_apart(b, x, (std::string(name) + " and x").c_str());
}

template <class T>
void SolverBase<T>::begin_solve(const Vectors& b, const Vectors& x, const Stop& stop, bool adjoint,
                                Claims& claims) {
    this->ranks().together([&] {
        validate(stop);
        if (adjoint && !is_square(*this)) throw Unsupported("an adjoint solve needs a square matrix");
        require_fit(b, x, "b");
        static_cast<void>(x.mutable_data());
        this->claim(claims);
        require_same_solve(this->ranks(), stop, b.columns(), adjoint);
    });
}

template <class T>
SolveResult SolverBase<T>::time_solve(Size size, bool adjoint, const Stopwatch& clock,
                                      const std::function<void(SolveResult&)>& work) {
    SolveResult result;
    traffic_ = {};
    notify(&Logger::on_start, size);
    SectionTimer recorder(this->backend(), any_listens(&Logger::on_section));
    in_section(this->backend(), adjoint ? "adjoint solve" : "solve", [&] { work(result); });

    summarise(result);
    result.transferred_bytes = traffic_.transferred_bytes;
    result.transfer_seconds = traffic_.transfer_seconds;
    result.seconds = clock.seconds();
    for (const Section& section : recorder.sections()) notify(&Logger::on_section, section);
    notify(&Logger::on_finish, result);
    return result;
}

template <class T>
LoggerId SolverBase<T>::add_logger(Logger logger) {
    Claims claims;
    this->claim_own(claims);
    if (logger.on_section) std::ranges::for_each(*first_sections_, std::ref(logger.on_section));
    const LoggerId id{next_logger_++};
    loggers_.emplace(id, std::move(logger));
    return id;
}

template <class T>
void SolverBase<T>::remove_logger(LoggerId id) {
    Claims claims;
    this->claim_own(claims);
    loggers_.erase(id);
}

HB_INSTANTIATE_NATIVE(SolverBase);

}  // namespace hornbeam::detail
