#include "core/solver/gathered/gathered_options.hpp"

#include "core/base/options/numbering.hpp"
#include "core/base/options/slots.hpp"
#include "core/matrix/dense/staging.hpp"
#include "hornbeam/json.hpp"

namespace hornbeam::detail {
namespace {

using ValueTypes = TypeList<float, double, std::complex<float>, std::complex<double>>;

/// What all ranks must agree on, or −1 for a slot that cannot be gathered.
Index form_of(const Slot& slot) {
    if (const auto* nested = std::get_if<Preconditioner*>(&slot.field)) {
        const auto* schur = (*nested)->get_if<Schur>();
        return holds_operator(**nested) || (schur != nullptr && schur->split) ? -1 : 0;
    }
    if (const auto* matrix = std::get_if<RealMatrix*>(&slot.field)) return (*matrix)->empty() ? 0 : -1;
    if (const auto* indices = std::get_if<std::optional<IndexArray>*>(&slot.field))
        return !**indices ? 0 : slot.path.ends_with("fields") ? 1 : -1;
    Index form = 0;
    ValueTypes::for_each([&]<class V>() {
        if (const auto* vectors = std::get<Basis*>(slot.field)->get_if<V>())
            form = 64 * vectors->columns() + Index{sizeof(V)} + (is_complex<V> ? 1 : 0);
    });
    return form;
}

/// An array that does not fit this rank might still fit once gathered. So it is left to an ordinary solver,
/// which refuses it. Those of one field have other rows.
bool has_rows(const Slot& slot, Index rows) {
    if (slot.path.find("solvers") != std::string::npos) return true;
    if (const auto* labels = std::get_if<std::optional<IndexArray>*>(&slot.field))
        return !**labels || (**labels)->size() == rows;
    bool fits = true;
    ValueTypes::for_each([&]<class V>() {
        if (!slot.path.ends_with("nullspace")) return;
        if (const auto* vectors = std::get<Basis*>(slot.field)->get_if<V>()) fits = vectors->rows() == rows;
    });
    return fits;
}

template <Value V>
Basis gather_vectors(RankGroup& group, const Dense<V>& own) {
    Backend& home = backend_of(own.executor());
    StagedArgument<Native<V>> staged;
    const auto columns = staged.read(home, own, "a hint", {});
    group.all().check();
    const std::vector<Index> starts = group.starts_of(own.rows());
    const Dense<V> whole(Access::executor(group.all().backend()),
                         {group.is_owner() ? starts.back() : 0, own.columns()});
    for (Index j = 0; j < own.columns(); ++j)
        group.gather(starts, sizeof(V), home, columns.column(j), whole.mutable_data() + j * whole.rows());
    return whole;
}

IndexArray gather_labels(RankGroup& group, const IndexArray& labels) {
    const std::vector<Index> own = labels.to_vector();
    Backend& backend = group.all().backend();
    group.all().check();
    const std::vector<Index> starts = group.starts_of(labels.size());
    const Array<Index> whole(Access::executor(backend), group.is_owner() ? starts.back() : 0);
    group.gather(starts, sizeof(Index), backend.master(), own.data(), whole.mutable_data());
    return whole;
}

void share_options(const RankGroup& group, SolverOptions& options, const SolverOptions& given) {
    std::string text;
    if (group.is_owner()) {
        options.stop().criterion = {};
        for (const Slot& slot : slots_of(options)) {
            const auto clear = []<class Field>(Field* field) {
                if constexpr (!std::same_as<Field, Preconditioner>) *field = Field{};
            };
            std::visit(clear, slot.field);
        }
        text = to_json(options);
    }
    group.share(text);
    options = options_from_json(text);
    options.stop().criterion = given.stop().criterion;
    inherit_arrays(options, given);
}

}  // namespace

bool can_gather(const Ranks& all, SolverOptions options, Index rows) {
    std::uint64_t forms = 0;
    bool is_possible = true;
    for (const Slot& slot : slots_of(options)) {
        is_possible = is_possible && form_of(slot) >= 0 && has_rows(slot, rows);
        forms = mix(forms, form_of(slot));
    }
    const auto own = static_cast<Index>(forms);
    const bool differs = all.largest(own) != own;
    return !all.any(!is_possible || differs);
}

SolverOptions gather_arrays(RankGroup& group, SolverOptions options) {
    for (const Slot& slot : slots_of(options)) {
        if (form_of(slot) == 0) continue;
        if (auto* const* labels = std::get_if<std::optional<IndexArray>*>(&slot.field)) {
            **labels = gather_labels(group, ***labels);
            continue;
        }
        Basis& vectors = *std::get<Basis*>(slot.field);
        ValueTypes::for_each([&]<class V>() {
            if (const auto* own = vectors.get_if<V>()) vectors = gather_vectors(group, *own);
        });
    }
    return options;
}

void share_decision(const RankGroup& group, Decision& decision, const SolverOptions& given) {
    group.share(decision.reason);
    if (given.get_if<Auto>() == nullptr) {
        decision.options = given;
        return;
    }
    share_options(group, decision.options, given);
    std::size_t attempts = decision.abandoned.size();
    group.share(attempts);
    decision.abandoned.resize(attempts);
    for (Attempt& attempt : decision.abandoned) {
        share_options(group, attempt.options, given);
        group.share(attempt.outcome);
        group.share(attempt.iterations);
    }
}

}  // namespace hornbeam::detail
