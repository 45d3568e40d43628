// BlockJacobi, Isai and Fsai: sparse matrices whose rows each come from a small dense system.

#include <fmt/core.h>

#include "core/matrix/sparse/patterns.hpp"
#include "core/preconditioners/checks.hpp"
#include "core/preconditioners/from_entries.hpp"
#include "core/preconditioners/incomplete/ldu.hpp"

namespace hornbeam::detail {
namespace {

struct LocalPattern {
    OwnedGraph graph;
    Buffer<Position> group_starts{};  ///< Empty if each row stands alone.
};

/// M, or if it is `factorised`, ±MᴴM.
template <class T>
class LocalInverse final : public PreconditionerBase<T> {
public:
    LocalInverse(SystemPointer<T> system, LocalPattern pattern, bool factorised)
        : PreconditionerBase<T>(system->executor(), system->size()),
          system_(std::move(system)),
          most_entries_(SelectionKernels::of(this->backend()).longest_row(pattern.graph)),
          matrix_(*system_, std::move(pattern.graph)),
          group_starts_(std::move(pattern.group_starts)),
          factorised_(factorised) {}

    Refresh refresh() override {
        const BlockCsrView<const T> a = usable_entries(*system_);
        const int sign = factorised_ ? sign_of_diagonal(*system_, "Fsai") : 0;
        const bool grouped = group_starts_.size() > 0;
        // A zero there would make M singular.
        if (!grouped && !factorised_)
            write_inverse_diagonal(*system_, {this->backend(), a.graph.rows}, "Isai");
        const PivotReport report =
            FactorKernels<T>::of(this->backend())
                .invert_locally({a, system_->analysis().weights(), matrix_.blocks(),
                                 grouped ? group_starts_.data() : nullptr,
                                 grouped ? group_starts_.size() - 1 : a.graph.rows, most_entries_, sign});
        if (report.has_wrong_sign()) {
            throw SetupFailed(
                fmt::format("Fsai needs a definite matrix, and this one is not, near {}; use Isai or Ilut",
                            system_->row_name(static_cast<Index>(report.first_wrong_sign))));
        }
        if (std::exchange(sign_, sign) != sign) this->invalidate_recordings();
        replaced_pivots_ = static_cast<Index>(report.replaced);
        matrix_.system()->update();
        product_.reset(matrix_.system()->product());
        if (factorised_) adjoint_.reset(matrix_.system()->adjoint());
        return Refresh::done;
    }

    void prepare(Index columns) override {
        if (factorised_) this->reserve(between_, columns);
    }

    void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
        if (!factorised_) return product_->apply(x, y);
        product_->apply(x, between_.view());
        adjoint_->apply_scaled(T(static_cast<Real<T>>(sign_)), between_.view(), T{0}, y);
    }

    void prepare_adjoint(Index columns) override {
        prepare(columns);
        adjoint_.reset(matrix_.system()->adjoint());
    }
    void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override {
        factorised_ ? apply(x, y) : adjoint_->apply(x, y);
    }
    void describe(const Description& description) override {
        description.add({matrix_.blocks().graph.entries, replaced_pivots_});
    }

private:
    [[nodiscard]] OperatorTraits own_traits(const OperatorTraits& /*children*/) const override {
        return only_launches_kernels;
    }

    SystemPointer<T> system_;
    int most_entries_;
    DerivedMatrix<T> matrix_;
    Buffer<Position> group_starts_;
    bool factorised_;
    int sign_ = 0;
    Index replaced_pivots_ = 0;
    OperatorNode::Child<Operator<T>> product_{*this, nullptr, ChildRole::forward};
    OperatorNode::Child<Operator<T>> adjoint_{*this, nullptr, ChildRole::forward};
    MultiVector<T> between_;
};

std::vector<Position> find_block_starts(Backend& backend, const Graph& graph, const BlockJacobi& options) {
    const Index most = options.block_size.value_or(options.max_block_size);
    const auto flags = Buffer<std::uint8_t>::zeros(backend, graph.rows);
    if (!options.block_size) SelectionKernels::of(backend).find_repeated_rows(graph, flags.data());
    const std::vector<std::uint8_t> repeats = flags.to_vector();
    std::vector<Position> starts{0};
    for (Index first = 0, last = 0; first < graph.rows; first = last) {
        do {
            ++last;
        } while (last < graph.rows && repeats[last] != 0 && last - first < most);
        if (last - starts.back() > most) starts.push_back(static_cast<Position>(first));
    }
    if (graph.rows > 0) starts.push_back(graph.rows);
    return starts;
}

LocalPattern block_diagonal(Backend& backend, const Graph& graph, const BlockJacobi& options) {
    Buffer<Position> starts(backend, find_block_starts(backend, graph, options));
    const OwnedGraph rows = identity_graph(backend, graph.rows);
    const Graph members{static_cast<Node>(starts.size() - 1), graph.rows, graph.rows, starts.data(),
                        rows.targets};
    const GraphKernels& kernels = GraphKernels::of(backend);
    return {kernels.multiply({kernels.transpose(members).graph, members}), std::move(starts)};
}

/// Rows are cut short on the way too, or one dense row would make the whole power dense.
template <class T>
LocalPattern pattern_of_power(System<T>& system, Index power, Index most, Part part) {
    Backend& backend = system.backend();
    const BlockCsrView<const T> a = usable_entries(system);
    const auto cut = [&](OwnedGraph graph, Index length) {
        if (SelectionKernels::of(backend).longest_row(graph) <= length) return graph;
        return sort_and_deduplicate(
            backend, FactorKernels<T>::of(backend).keep_largest(graph, a, static_cast<int>(length)));
    };
    OwnedGraph pattern = with_diagonal(backend, a.graph);
    if (power > 1) {
        const OwnedGraph step = cut(std::move(pattern), 4 * most);
        pattern = {Graph(step)};
        for (Index k = 1; k < power; ++k)
            pattern = GraphKernels::of(backend).multiply({cut(std::move(pattern), 4 * most), step});
    }
    return {cut(part == Part::whole ? std::move(pattern) : part_of(backend, pattern, part), most)};
}

}  // namespace

template <class T>
PreconditionerPointer<T> build_from_entries(const SystemPointer<T>& system, const BlockJacobi& options) {
    return set_up<LocalInverse<T>>(
        system, block_diagonal(system->backend(), system->analysis().sorted().graph, options), false);
}

template <class T>
PreconditionerPointer<T> build_from_entries(const SystemPointer<T>& system, const Fsai& options) {
    return set_up<LocalInverse<T>>(
        system, pattern_of_power(*system, options.power, options.max_row_entries, Part::lower), true);
}

template <class T>
PreconditionerPointer<T> build_from_entries(const SystemPointer<T>& system, const Isai& options) {
    return set_up<LocalInverse<T>>(
        system, pattern_of_power(*system, options.power, options.max_row_entries, Part::whole), false);
}

HB_BUILD_FROM_ENTRIES(BlockJacobi);
HB_BUILD_FROM_ENTRIES(Fsai);
HB_BUILD_FROM_ENTRIES(Isai);

}  // namespace hornbeam::detail
