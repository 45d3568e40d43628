// Ilu and Ic, whose patterns follow from levels of fill.

#include <fmt/core.h>

#include "core/matrix/sparse/patterns.hpp"
#include "core/preconditioners/checks.hpp"
#include "core/preconditioners/from_entries.hpp"
#include "core/preconditioners/incomplete/dense_blocks.hpp"
#include "core/preconditioners/incomplete/ldu.hpp"

namespace hornbeam::detail {
namespace {

constexpr double first_shift = 1e-3;
/// A definite matrix is diagonally dominant long before this.
constexpr double last_shift = 1e9;

struct Triangles {
    OwnedGraph lower;
    OwnedGraph upper;
};

/// A dense row that is eliminated early fills in all rows that touch it, at a cubic cost.
void require_bounded_fill(Backend& backend, const Triangles& given) {
    constexpr Index harmless_entries = 10'000'000;
    constexpr Index most_growth = 100;
    const Index least = GraphKernels::of(backend).least_product_entries(given.lower, given.upper);
    if (least <= std::max(harmless_entries, most_growth * (given.lower.entries + given.upper.entries)))
        return;
    throw SetupFailed(
        fmt::format("a dense row would give one level of fill at least {} entries; set "
                    "ordering to amd, which puts such rows last, or level to 0",
                    least));
}

/// An entry of level a times one of level b makes one of level a + b + 1.
Triangles with_fill(Backend& backend, Triangles given, Index level) {
    if (level > 0) require_bounded_fill(backend, given);
    std::vector<Triangles> up_to;
    up_to.push_back(std::move(given));
    for (Index next = 1; next <= level; ++next) {
        OwnedGraph all = unite(backend, up_to.back().lower.pattern(), up_to.back().upper.pattern());
        for (Index a = 0; a < next; ++a) {
            const OwnedGraph fill =
                GraphKernels::of(backend).multiply({up_to[a].lower, up_to[next - 1 - a].upper});
            all = unite(backend, all.pattern(), fill.pattern());
        }
        up_to.push_back(
            {part_of(backend, all, Part::strictly_lower), part_of(backend, all, Part::strictly_upper)});
    }
    return std::move(up_to.back());
}

template <class T>
class IncompleteLu final : public Delegating<T> {
public:
    IncompleteLu(SystemPointer<T> system, const DenseBlocks& blocks, Index level)
        : Delegating<T>(factors_for(*system, blocks, level)), system_(std::move(system)) {}

    Refresh refresh() override {
        auto& factors = this->template inverse<Ldu<T>>();
        const BlockCsrView<const T> a = usable_entries(*system_);
        if (factors.lower().height > 1) {
            factors.factor_blocks(*system_);
        } else {
            factors.load(a);
            factors.eliminate(*system_);
        }
        return Refresh::done;
    }

private:
    static OperatorPointer<T> factors_for(System<T>& system, const DenseBlocks& blocks, Index level) {
        Backend& backend = system.backend();
        const Graph graph = blocks.graph;
        auto [lower, upper] = with_fill(
            backend,
            {part_of(backend, graph, Part::strictly_lower), part_of(backend, graph, Part::strictly_upper)},
            level);
        return std::make_shared<Ldu<T>>(system.executor(), std::move(lower), std::move(upper), blocks.size,
                                        Index{graph.rows} * blocks.size - system.size().rows);
    }

    SystemPointer<T> system_;
};

/// The lower triangle of a Cholesky factor, and its mirror image.
struct MirroredTriangles {
    OwnedGraph lower;
    TransposedGraph upper;
};

MirroredTriangles cholesky_pattern(Backend& backend, Graph graph, Index level) {
    OwnedGraph lower = part_of(backend, graph, Part::strictly_lower);
    TransposedGraph upper = GraphKernels::of(backend).transpose(lower);
    if (level > 0) {
        lower = with_fill(backend, {std::move(lower), std::move(upper.graph)}, level).lower;
        upper = GraphKernels::of(backend).transpose(lower);
    }
    return {std::move(lower), std::move(upper)};
}

/// The shifts are Manteuffel's (Math. Comp. 34, 1980).
template <class T>
class IncompleteCholesky final : public Delegating<T> {
public:
    IncompleteCholesky(SystemPointer<T> system, MirroredTriangles pattern)
        : Delegating<T>(std::make_shared<Ldu<T>>(system->executor(), std::move(pattern.lower),
                                                 std::move(pattern.upper.graph))),
          system_(std::move(system)),
          mirror_(std::move(pattern.upper.order)) {}

    Refresh refresh() override {
        auto& factors = this->template inverse<Ldu<T>>();
        const BlockCsrView<const T> a = usable_entries(*system_);
        // The first entry is on the diagonal. The other diagonal entries are checked only if a pivot is
        // wrong.
        const int sign =
            a.graph.rows > 0 && real(system_->host_transfer().fetch(a.values, 1)[0]) < 0 ? -1 : 1;
        for (double shift = 0;; shift = std::max(2 * shift, first_shift)) {
            TransformKernels<T>::of(this->backend()).pick(a, {}, {}, factors.lower());
            SpgemmKernels<T>::of(this->backend())
                .transpose(factors.lower().read_only(), mirror_.data(), true, factors.upper());
            const PivotReport report = factors.eliminate(*system_, {}, sign, shift);
            if (report.replaced > 0 || report.has_wrong_sign()) sign_of_diagonal(*system_, "Ic");
            if (!report.has_wrong_sign()) return Refresh::done;
            if (shift > last_shift) {
                throw SetupFailed(
                    fmt::format("Ic needs a definite matrix, and no shift mends the pivot of {}",
                                system_->row_name(static_cast<Index>(report.first_wrong_sign))));
            }
        }
    }

private:
    SystemPointer<T> system_;
    Buffer<Position> mirror_;  ///< Where each entry of the upper triangle stands in the lower.
};

}  // namespace

template <class T>
PreconditionerPointer<T> build_from_entries(const SystemPointer<T>& system, const Ilu& options) {
    if (options.block_size > 1 && options.ordering != Ordering::natural) {
        const Ilu rest{options.level, Ordering::natural, options.scaling, options.block_size};
        return in_new_order(
            system, order_of_blocks(*system, static_cast<int>(*options.block_size), options.ordering),
            [=](const SystemPointer<T>& ordered) { return build_from_entries(ordered, rest); });
    }
    return preprocessed(system, {options.ordering, options.scaling}, [=](const SystemPointer<T>& ready) {
        return set_up<IncompleteLu<T>>(ready, blocks_for_factors(*ready, options.block_size), options.level);
    });
}

template <class T>
PreconditionerPointer<T> build_from_entries(const SystemPointer<T>& system, const Ic& options) {
    return preprocessed(system, {options.ordering}, [=](const SystemPointer<T>& ordered) {
        return set_up<IncompleteCholesky<T>>(
            ordered, cholesky_pattern(ordered->backend(), ordered->analysis().sorted().graph, options.level));
    });
}

HB_BUILD_FROM_ENTRIES(Ilu);
HB_BUILD_FROM_ENTRIES(Ic);

}  // namespace hornbeam::detail
