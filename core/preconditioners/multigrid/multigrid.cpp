#include "core/preconditioners/multigrid/multigrid.hpp"

#include "core/base/instantiate.hpp"
#include "core/preconditioners/multigrid/levels.hpp"
#include "core/preconditioners/multigrid/rounding_probe.hpp"

namespace hornbeam::detail {
namespace {

/// Plain aggregation overrates the energy of smooth error, so its corrections are too short. Two cycles never
/// overshoot, so any factor under 2 keeps the whole cycle positive definite.
constexpr double overcorrection = 1.5;

/// If the rows' scales span 2^k, a cycle's vectors span 2^(k/2), and need some range below that to converge
/// in. Single precision can hold the first of these spreads. Within the second, it has so many bits to spare.
constexpr int widest_single_spread = 110;
constexpr int narrow_spread = 40;
constexpr int spare_bits = 32;

/// Whether the scale of each row is within 2^spread of the typical one.
template <class T>
bool has_scales_within(System<T>& system, int spread) {
    const CycleKernels<T>& kernels = CycleKernels<T>::of(system.backend());
    const Real<T>* weights = system.analysis().weights();
    return !system.ranks().any(
        kernels.count_outliers(weights, system.size().rows, -system.analysis().magnitude(), spread) > 0);
}

template <class T>
int slack_for(System<T>& system) {
    return has_scales_within(system, narrow_spread) ? spare_bits : 0;
}

/// One cycle as an operator on vectors of type T. The levels are stored in S.
template <class T, class S>
class Multigrid final : public PreconditionerBase<T> {
public:
    Multigrid(const SystemPointer<T>& system, const Amg& options, PreconditionerFactory<S> factory)
        : PreconditionerBase<T>(system->executor(), system->size(), Sharing::exclusive,
                                system->communicator()),
          levels_(*this, std::make_shared<Levels<T, S>>(system, options, factory)),
          slack_(slack_for(*system)) {}

    Refresh refresh() override { return renew(levels().options().renewal); }
    Refresh renew(Renewal grade) override {
        levels().refresh(grade);
        if (const int slack = slack_for(levels().system()); slack != std::exchange(slack_, slack))
            this->invalidate_recordings();
        return is_spoilt_by_rounding() ? Refresh::needs_rebuild : Refresh::done;
    }
    /// Measured on CPUs.
    [[nodiscard]] std::vector<RenewalCost> renewal_costs() const override {
        if (levels().plan().is_plain()) return {{Renewal::interpolation, 10}, {Renewal::everything, 20}};
        return {{Renewal::coarse_matrices, 12}, {Renewal::interpolation, 17}, {Renewal::everything, 32}};
    }

    /// Whether the levels need the working precision after all. Collective.
    [[nodiscard]] bool is_spoilt_by_rounding() {
        if (std::is_same_v<S, T> || levels().count() == 0 || !levels().has_hubs()) return false;
        const Index columns = levels()[0].level.b().size.columns;
        prepare(1);
        const bool is_spoilt = overshoots(levels().system(), *this);
        if (columns > 1) prepare(columns);
        return is_spoilt;
    }

    void prepare(Index columns) override {
        if (levels().is_incomplete()) levels().refresh();
        reserve_levels(columns);
        if (Operator<S>* coarse = levels().coarse_solver()) coarse->prepare(columns);
    }
    void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override { cycle(false, x, y); }

    void prepare_adjoint(Index columns) override {
        this->ranks().check();
        levels().keep_adjoints();
        prepare(columns);
        if (Operator<S>* coarse = levels().coarse_solver()) coarse->prepare_adjoint(columns);
    }
    void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override { cycle(true, x, y); }

    /// Where there are several multigrids, the hierarchy is that of the first.
    void describe(const Description& description) override {
        levels().describe({.factors = description.factors});
        if (description.hierarchy != nullptr && description.hierarchy->levels.empty())
            describe_levels(*description.hierarchy, description.times_cycles);
    }

private:
    [[nodiscard]] OperatorTraits own_traits(const OperatorTraits& /*children*/) const override {
        OperatorTraits traits = only_launches_kernels;
        traits.is_linear = std::is_same_v<S, T> && levels().plan().cycle != Cycle::k;
        return traits;
    }

    [[nodiscard]] Levels<T, S>& levels() const { return *levels_; }
    [[nodiscard]] Level<S>* level_after(Index l) const {
        return l + 1 < levels().count() ? &levels()[l + 1].level : nullptr;
    }

    void reserve_levels(Index columns) {
        // The old vectors are freed first, so recordings must count as invalid if an allocation throws.
        bool moved = std::exchange(reserve_threw_, true);
        for (Index l = 0; l < levels().count(); ++l)
            moved = levels()[l].level.reserve(columns, levels()[l].doubled) || moved;
        norms_.reserve(this->backend(), columns);
        reserve_threw_ = false;
        if (moved) this->invalidate_recordings();
    }

    void cycle(bool adjoint, MultiVectorView<const T> x, MultiVectorView<T> y) {
        if (levels().count() == 0) return;
        const CycleKernels<T>& kernels = CycleKernels<T>::of(this->backend());
        const CycleScale<T> scale{levels().finest_scaling(), adjoint, norms_.data(), slack_};
        for (Index l = 0; l < levels().count(); ++l) levels()[l].level.use_adjoint(adjoint);
        kernels.enter(x, scale, levels()[0].level.b());
        // A linear cycle in double precision has range to spare, so on several ranks it saves the all-reduce.
        if (this->ranks() && this->is_linear() && std::is_same_v<Real<S>, double>) {
            this->backend().zero(norms_.data(), x.size.columns * Index{sizeof(SquareSum)});
        } else {
            this->ranks().sum(norms_.data(), x.size.columns);
            kernels.enter_again(x, scale, levels()[0].level.b());
        }
        kernels.leave(MultiVectorView<const S>(solve(0)), scale, y);
    }

    /// For the right-hand side that level l holds.
    MultiVectorView<S> solve(Index l) {
        Level<S>& level = levels()[l].level;
        const MultigridPlan& plan = levels().plan();
        const auto once = [&](MultiVectorView<const S> b) {
            return level.cycle(b, level_after(l), [&] { return solve(l + 1); });
        };
        if (!levels()[l].doubled) return once(level.b());
        const bool overcorrects = plan.hermitian && levels().follows_plain(l);
        return level.cycle_twice(plan.cycle == Cycle::k, plan.hermitian,
                                 static_cast<Real<S>>(overcorrects ? overcorrection : 1), once);
    }

    /// It makes no collective call, so that one rank alone may ask.
    void describe_levels(Hierarchy& hierarchy, bool times_cycles) {
        if (levels().is_incomplete() && !this->ranks()) levels().refresh();
        const MultigridPlan& plan = levels().plan();
        hierarchy = {
            .coarsening = plan.coarsening, .smoother = plan.smoother, .sweeps = levels().sweeps_on(0)};
        if (levels().count() == 0 || levels().is_incomplete()) return;
        const Index columns = std::max<Index>(levels()[0].level.b().size.columns, 1);
        this->ranks() ? reserve_levels(columns) : prepare(columns);
        double visits = 1;
        for (Index l = 0; l < levels().count(); ++l) {
            auto& stage = levels()[l];
            visits *= stage.doubled ? 2 : 1;
            hierarchy.levels.push_back({stage.rows, stage.entries, stage.block, stage.level.matrix().layout(),
                                        levels().bytes_of(l), stage.setup_seconds,
                                        times_cycles ? visits * time_level(l) : 0, stage.owners});
            hierarchy.operator_complexity +=
                static_cast<double>(stage.entries) / static_cast<double>(levels()[0].entries);
            hierarchy.grid_complexity +=
                static_cast<double>(stage.rows) / static_cast<double>(levels().all_rows());
            hierarchy.bytes += levels().bytes_of(l);
        }
    }

    /// The seconds of one visit, without the levels below.
    double time_level(Index l) {
        constexpr int visits = 3;
        Level<S>& level = levels()[l].level;
        Level<S>* next = level_after(l);
        if (next == nullptr && levels().coarse_solver() != nullptr && this->ranks()) return 0;
        level.use_adjoint(false);
        const auto visit = [&] {
            level.set_alone(true);
            level.cycle(level.b(), next, [&] { return next->b(); });
            level.set_alone(false);
        };
        DenseKernels<S>::of(this->backend()).fill_with_noise(level.b(), 0, 0);
        visit();
        this->backend().synchronize();
        const Stopwatch clock;
        for (int k = 0; k < visits; ++k) visit();
        this->backend().synchronize();
        return clock.seconds() / visits;
    }

    OperatorNode::Child<Levels<T, S>> levels_;
    int slack_;
    Buffer<SquareSum> norms_;
    bool reserve_threw_ = false;
};

}  // namespace

template <class T>
PreconditionerPointer<T> build_multigrid(const SystemPointer<T>& system, const Amg& options,
                                         PreconditionerFactory<T> working,
                                         PreconditionerFactory<WithPrecision<T, float>> single) {
    if (options.precision == Precision::single &&
        (std::is_same_v<Real<T>, float> || has_scales_within(*system, widest_single_spread))) {
        auto rounded = std::make_shared<Multigrid<T, WithPrecision<T, float>>>(system, options, single);
        if (!rounded->is_spoilt_by_rounding()) return rounded;
    }
    return std::make_shared<Multigrid<T, T>>(system, options, working);
}

#define HB_BUILD_MULTIGRID(V)                                                          \
    template PreconditionerPointer<Native<V>> build_multigrid(                         \
        const SystemPointer<Native<V>>&, const Amg&, PreconditionerFactory<Native<V>>, \
        PreconditionerFactory<WithPrecision<Native<V>, float>>)
HB_FOR_EACH_VALUE(HB_BUILD_MULTIGRID);

}  // namespace hornbeam::detail
