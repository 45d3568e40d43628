#pragma once

#include "core/base/stopwatch.hpp"
#include "core/matrix/sparse/selection_kernels.hpp"
#include "core/preconditioners/multigrid/coarsener.hpp"
#include "core/preconditioners/multigrid/finest_level.hpp"
#include "core/preconditioners/multigrid/level.hpp"
#include "core/preconditioners/multigrid/near_nullspace.hpp"
#include "core/preconditioners/multigrid/small_world.hpp"
#include "core/preconditioners/multigrid/vertices.hpp"
#include "core/preconditioners/preconditioner.hpp"

namespace hornbeam::detail {

/// Where coarsening has stalled, a level up to this size is still inverted. A larger one is only smoothed.
inline constexpr Index most_inverted_rows = 400;
/// A level is visited twice only if it has this many times fewer entries than the last that was, so that the
/// work of a cycle stays bounded.
inline constexpr double least_gain_between_doublings = 2.5;

/// The rounding error of a row's sum grows with its length. Up to this one, single precision has room for it.
inline constexpr int longest_harmless_row = 1024;

/// The set-up of multigrid. The levels are computed in T, and stored in S.
template <class T, class S>
class Levels final : public OperatorNode {
public:
    /// One level: what the cycle reads, and what a refresh needs to compute the next level again.
    struct Stage {
        Stage(const Ranks& ranks, const Graph& a)
            : rows(ranks.total(a.rows)),
              entries(ranks.total(a.entries)),
              owners(ranks.total(a.rows > 0 ? 1 : 0)),
              level(ranks, a.rows) {}

        [[nodiscard]] Accuracy accuracy() const { return coarsener ? coarsener->accuracy() : Accuracy::full; }

        // Over all ranks.
        Index rows;
        Index entries;
        Index owners;
        int block = 1;                            ///< The unknowns of a node.
        std::unique_ptr<Coarsener<T>> coarsener;  ///< Null on the last level.
        Level<S> level;
        // For the cheap grades of renewal: the values of P, and how the level was scaled.
        std::optional<Buffer<T>> interpolation;
        OwnedScaling<T> scaling;
        bool doubled = false;     ///< Whether a W- or K-cycle visits it twice.
        bool is_checked = false;  ///< Whether the next level is known not to turn dense.
        double setup_seconds = 0;
    };

    Levels(SystemPointer<T> system, Amg options, PreconditionerFactory<S> factory)
        : OperatorNode(Sharing::concurrent),
          system_(std::move(system)),
          options_(std::move(options)),
          factory_(factory),
          given_(given_near_nullspace<T>(*system_, options_.near_nullspace)),
          finest_(backend(), system_->stored()->data().pattern, system_->distribution()),
          all_rows_(ranks().total(system_->size().rows)),
          keeps_interpolation_(options_.renewal < Renewal::interpolation) {
        ScaledLevel<T> finest = finest_level();
        has_hubs_ = ranks().any(SelectionKernels::of(backend()).longest_row(finest.whole.graph) >
                                longest_harmless_row);
        plan_.emplace(options_, traits_of(finest));
        if (plan_->block > 1) finest = {};
        finest_.set_block(plan_->block);
        set_up(*plan_, plan_->block > 1 ? finest_level() : std::move(finest), Renewal::everything);
    }

    /// It may do more than the grade asks for.
    void refresh(Renewal grade = Renewal::interpolation) {
        ScaledLevel<T> finest = finest_level();
        MultigridPlan plan = *plan_;
        plan.follow_values(options_, traits_of(finest));
        const bool has_interpolation = keeps_interpolation_ && !is_incomplete_;
        keeps_interpolation_ = keeps_interpolation_ || grade < Renewal::interpolation;
        set_up(plan, std::move(finest), has_interpolation ? grade : std::max(grade, Renewal::interpolation));
    }

    /// True if a set-up failed half way. Call refresh() before the next use.
    [[nodiscard]] bool is_incomplete() const { return is_incomplete_; }
    /// Asks for the adjoints of the matrices. Packing has freed their values, so the first call makes the
    /// levels incomplete.
    void keep_adjoints() {
        if (!std::exchange(with_adjoint_, true)) is_incomplete_ = true;
    }

    [[nodiscard]] const Amg& options() const { return options_; }
    [[nodiscard]] const MultigridPlan& plan() const { return *plan_; }
    [[nodiscard]] System<T>& system() const { return *system_; }
    [[nodiscard]] bool has_hubs() const { return has_hubs_; }
    [[nodiscard]] Index count() const { return std::ssize(stages_); }
    [[nodiscard]] Stage& operator[](Index l) const { return *stages_[l]; }
    [[nodiscard]] Index all_rows() const { return all_rows_; }
    [[nodiscard]] LevelScaling<T> finest_scaling() const { return scaling_.view(); }
    /// Null unless the options name one.
    [[nodiscard]] Operator<S>* coarse_solver() const { return coarse_solver_.get(); }

    [[nodiscard]] Index sweeps_on(Index l) const {
        return plan_->sweeps_on(l, l < std::ssize(stages_) ? stages_[l]->accuracy() : Accuracy::full);
    }
    /// Whether a level was made by plain aggregation.
    [[nodiscard]] bool follows_plain(Index l) const {
        return l > 0 && stages_[l - 1]->accuracy() == Accuracy::plain;
    }

    [[nodiscard]] Index bytes_of(Index l) const {
        const Stage& stage = *stages_[l];
        const Index of_finest = finest_.bytes() + scaling_.left.bytes() + chosen_for_.bytes() +
                                given_.vectors.bytes() + (vertices_ ? vertices_->bytes() : 0);
        return stage.level.bytes() + (stage.coarsener ? stage.coarsener->bytes() : 0) +
               (stage.interpolation ? stage.interpolation->bytes() : 0) + (l == 0 ? of_finest : 0);
    }

private:
    [[nodiscard]] OperatorTraits own_traits(const OperatorTraits& children) const override {
        return children;
    }

    [[nodiscard]] Backend& backend() const { return system_->backend(); }
    [[nodiscard]] Ranks ranks() const { return system_->ranks(); }
    [[nodiscard]] const CycleKernels<T>& kernels() const { return CycleKernels<T>::of(backend()); }

    [[nodiscard]] ScaledLevel<T> finest_level() const {
        return finest_.with_values(system_->stored()->data().values);
    }
    [[nodiscard]] MatrixTraits traits_of(const ScaledLevel<T>& finest) {
        const BlockCsrView<const T> a = finest.whole;
        return {
            .rows = all_rows_,
            .asymmetry = finest_.mean_asymmetry(kernels().asymmetry(a)),
            .vectors = given_.count,
            .block_fill = [this] { return finest_.block_fill(); },
            .entries = ranks().total(a.graph.entries),
            .statistics =
                [this, a](bool hermitian) {
                    return finest_.mean_statistics(FinestKernels<T>::of(backend()).sample_rows(a, hermitian));
                },
            .find_vertices =
                [this, a] {
                    vertices_ = find_vertices(backend(), a, system_->distribution().columns);
                    return vertices_.has_value();
                },
            .is_small_world = [this, a] { return is_small_world(ranks(), a.graph.pattern()); }};
    }

    void upwind(ScaledLevel<T>& finest) const {
        Buffer<T> values(backend(), finest.whole.graph.entries);
        FinestKernels<T>::of(backend()).upwind(finest.whole, values.data());
        finest.whole.values = finest.blocks.values = values.data();
        finest.values = std::move(values);
    }

    /// If the values cannot be scaled, this throws and the old levels stay. A refresh keeps the coarse nodes,
    /// unless some rows have become Dirichlet rows, or no longer are. The old nodes would then be of no use.
    void set_up(const MultigridPlan& plan, ScaledLevel<T> finest, Renewal grade) {
        if (all_rows_ == 0) return;
        if (plan.upwinds) upwind(finest);
        if (vertices_) finest.vertices = vertices_->data();
        OwnedScaling<T> scaling = scale_finest(backend(), finest.whole, plan.scales_by_l1(),
                                               [&](Index row) { return system_->row_name(row); });
        scaling.share(finest_.neighbours(), plan.block);
        scaling_ = std::move(scaling);
        plan_ = plan;
        invalidate_recordings();
        is_incomplete_ = true;
        finest.scaling = scaling_.view();
        const bool keeps_levels =
            is_chosen_ && grade != Renewal::everything &&
            !ranks().any(kernels().count_changed_rows(chosen_for_.data(), finest.scaling.dominance,
                                                      system_->size().rows) > 0);
        // An error may stop ranks at different levels, and then they must all choose anew.
        is_chosen_ = keeps_levels && !ranks();
        if (keeps_levels) {
            descend(std::move(finest), nullptr, grade);
        } else {
            chosen_for_ = {};
            forget_coarse_solver();
            stages_.clear();
            Buffer<T> vectors = finest_vectors();
            descend(std::move(finest), &vectors, Renewal::everything);
            choose_doubled_levels();
            chosen_for_ = std::move(scaling_.dominance);
        }
        scaling_.dominance = {};
        ranks().check();
        is_chosen_ = true;
        is_incomplete_ = false;
    }

    [[nodiscard]] Buffer<T> finest_vectors() const {
        if (plan_->coarsening != Coarsening::aggregation && !plan_->has_vectors) return {};
        if (!plan_->has_vectors) return constant_vectors<T>(backend(), system_->size().rows, plan_->block);
        Buffer<T> copy(backend(), given_.vectors.size());
        copy.copy_in(given_.vectors.data(), copy.size());
        return copy;
    }

    /// Computes the values of the levels. Unless `vectors`, the near-nullspace, is null, it also chooses
    /// them.
    void descend(ScaledLevel<T> fine, Buffer<T>* vectors, Renewal grade) {
        Backend& backend = this->backend();
        Stopwatch clock;
        const Flag overflow(backend);
        for (Index l = 0;; ++l) {
            if (vectors != nullptr) add_stage(fine, *vectors);
            Stage& stage = *stages_[l];
            const bool last = !stage.coarsener;
            if (l == 1 && keeps_interpolation_) stage.scaling = std::move(fine.own_scaling);
            if (last && options_.coarse_solver.get_if<None>() == nullptr) {
                fill_coarse_solver(fine, overflow);
                stage.level.set_solver(coarse_solver_.get());
            } else if (last && stage.owners == 1 &&
                       stage.rows <= std::max(plan_->coarsest_rows, most_inverted_rows)) {
                stage.level.set_inverse(stage.level.rows() > 0 ? invert_level(system_->host_transfer(), fine)
                                                               : Buffer<Wide<T>>());
            } else {
                fine = fill_stage(stage, l, fine, grade, overflow);
            }
            stage.setup_seconds = std::exchange(clock, {}).seconds();
            if (last || grade == Renewal::smoothers) break;
        }
        if (overflow.raised()) {
            throw SetupFailed(std::is_same_v<S, T> ? "multigrid overflowed, as the matrix's entries dwarf "
                                                     "its diagonal; choose another preconditioner"
                                                   : "the matrix's entries dwarf its diagonal by more than "
                                                     "single precision can hold; use Precision::working");
        }
    }

    void fill_coarse_solver(const ScaledLevel<T>& last, const Flag& overflow) {
        if (!coarse_matrix_)
            coarse_matrix_.emplace(system_->executor(), OwnedGraph{last.whole.graph}, plan_->packing,
                                   system_->listener(), last.distribution());
        kernels().scale({last.whole, last.scaling, last.scaling, ScaledMatrix<T>::Invert::neither},
                        coarse_matrix_->blocks().values, overflow.raiser());
        const SystemPointer<S>& system = coarse_matrix_->system();
        system->update();
        if (coarse_solver_) return static_cast<void>(coarse_solver_->refresh());
        system->name_rows([](Index row) { return "row " + std::to_string(row) + " of the coarsest level"; });
        coarse_solver_.reset(factory_.build(system, options_.coarse_solver));
    }

    void forget_coarse_solver() {
        coarse_solver_.reset();
        coarse_matrix_.reset();
    }

    void add_stage(const ScaledLevel<T>& fine, Buffer<T>& vectors) {
        const Index l = std::ssize(stages_);
        Stage& stage = *stages_.emplace_back(std::make_unique<Stage>(ranks(), fine.whole.graph));
        stage.block = fine.blocks.height;
        // A level can only be inverted once it lies on one rank.
        if ((stage.rows > plan_->coarsest_rows || stage.owners > 1) && l + 1 < plan_->max_levels)
            stage.coarsener =
                Coarsener<T>::choose(backend(), follows_plain(l) ? plan_->plain() : *plan_, l, fine, vectors);
    }

    /// Returns the values of the interpolation. A new classical level that turns dense is chosen again, by
    /// plain aggregation.
    Buffer<T> interpolate(Stage& stage, Index l, const ScaledLevel<T>& fine, double radius) {
        Buffer<T> p = stage.coarsener->interpolate(*plan_, fine, radius);
        if (std::exchange(stage.is_checked, true) || !plan_->may_turn_plain ||
            plan_->coarsening != Coarsening::classical ||
            !plan_->turns_dense(stages_[0]->entries, stage.entries,
                                ranks().total(stage.coarsener->coarse_graph().entries)))
            return p;
        Buffer<T> constant;
        auto plain = Coarsener<T>::choose(backend(), plan_->plain(), l, fine, constant);
        if (!plain) return p;
        stage.coarsener = std::move(plain);
        return stage.coarsener->interpolate(*plan_, fine, radius);
    }

    /// Returns the next level, if there is one and the grade reaches it.
    ScaledLevel<T> fill_stage(Stage& stage, Index l, const ScaledLevel<T>& fine, Renewal grade,
                              const Flag& overflow) {
        using Invert = typename ScaledMatrix<T>::Invert;
        Backend& backend = this->backend();
        if (!plan_->has_factor(l)) stage.level.drop_factor();
        const auto store = [&](LevelMatrix<S>& target, const ScaledMatrix<T>& source,
                               const Distribution& distribution) {
            Buffer<S> values(backend, source.matrix.graph.entries);
            kernels().scale(source, values.data(), overflow.raiser());
            if (source.invert == Invert::neither && plan_->has_factor(l))
                stage.level.fill_factor({source.matrix.graph, 1, 1, values.data()}, plan_->packing);
            const bool sweeps_rows =
                source.invert == Invert::neither && plan_->smoother == Smoother::gauss_seidel;
            // Coarse nodes are chosen by chance.
            const bool is_finest = l == 0 && source.invert == Invert::neither;
            target.assign(backend, source.matrix.graph, distribution, std::move(values),
                          {plan_->packing, sweeps_rows, with_adjoint_,
                           is_finest ? Regularity::possible : Regularity::none});
        };
        const int height = fine.blocks.height;
        store(stage.level.matrix(), {fine.whole, fine.scaling, fine.scaling, Invert::neither},
              fine.distribution());
        const double radius =
            stage.level.spectral_radius(*plan_, fine.neighbours->first() * height, fine.scaling.dominance);
        std::optional<Buffer<T>> p = std::exchange(stage.interpolation, {});
        if (grade >= Renewal::interpolation) p.reset();
        if (stage.coarsener && !p) p = interpolate(stage, l, fine, radius);
        stage.level.set_smoother(*plan_, sweeps_on(l), radius);
        if (!p) return {};

        Coarsener<T>& coarsener = *stage.coarsener;
        const bool has_coarse = grade > Renewal::smoothers;
        GalerkinValues<T> values = has_coarse ? coarsener.compute(*plan_, fine, *std::move(p))
                                              : coarsener.transfers(*plan_, fine, *std::move(p));
        const BlockCsrView<const T> r{coarsener.r_graph(), 1, 1, values.r.data()};
        Buffer<T> left;
        const LevelScaling<T> restricted{coarsener.restricted().with_ghosts(fine.scaling.left, height, left),
                                         nullptr};
        ScaledLevel<T> coarse =
            has_coarse ? scaled_coarse_level(coarsener, fine, std::move(values.coarse), r, restricted, l)
                       : ScaledLevel<T>{};
        const LevelScaling<T> coarse_scaling = has_coarse ? coarse.scaling : stages_[1]->scaling.view();
        store(stage.level.restriction(), {r, coarse_scaling, restricted, Invert::columns},
              coarsener.r_distribution());
        values.r = {};
        store(stage.level.interpolation(),
              {{coarsener.p_graph(), 1, 1, values.p.data()}, fine.scaling, coarse_scaling, Invert::rows},
              coarsener.p_distribution());
        if (keeps_interpolation_) stage.interpolation = std::move(values.p);
        return coarse;
    }

    /// The level after level l, from its values. `restricted` scales the columns of the restriction r.
    ScaledLevel<T> scaled_coarse_level(const Coarsener<T>& coarsener, const ScaledLevel<T>& fine,
                                       Buffer<T> values, BlockCsrView<const T> r, LevelScaling<T> restricted,
                                       Index l) const {
        T* entries = values.data();
        ScaledLevel<T> coarse{.whole = {coarsener.coarse_graph(), 1, 1, entries},
                              .blocks = coarsener.coarse_blocks(entries),
                              .scaling = {},
                              .neighbours = &coarsener.coarse_neighbours(),
                              .values = std::move(values),
                              .own_scaling = {backend(), coarsener.coarse_graph().columns},
                              .mass = {backend(), r.graph.rows}};
        coarse.scaling = coarse.own_scaling.view();
        Buffer<Real<T>> mass;
        kernels().restrict_mass(
            r, restricted,
            l > 0 ? coarsener.restricted().with_ghosts(fine.mass.data(), fine.blocks.height, mass) : nullptr,
            coarse.mass.data());
        kernels().find_coarse_scaling(coarse.whole, plan_->scales_by_l1(), coarse.mass.data(),
                                      coarse.scaling);
        coarse.own_scaling.share(*coarse.neighbours, coarse.blocks.height);
        return coarse;
    }

    /// A V-cycle over plain aggregation would lose a factor on each level, so those are always doubled.
    void choose_doubled_levels() {
        // A graph's rows are short, and each costs as much as a few entries.
        const Index row_cost = plan_->is_plain() ? 4 : 0;
        const auto cost = [&](const Stage& stage) {
            return static_cast<double>(stage.entries + row_cost * stage.rows);
        };
        double allowed = cost(*stages_[0]) / least_gain_between_doublings;
        for (Index l = 1; l < count(); ++l) {
            Stage& stage = *stages_[l];
            stage.doubled = (plan_->cycle != Cycle::v || follows_plain(l)) && !stage.level.is_inverted() &&
                            cost(stage) <= allowed;
            if (stage.doubled) allowed /= least_gain_between_doublings;
        }
    }

    SystemPointer<T> system_;
    Amg options_;
    PreconditionerFactory<S> factory_;
    NearNullspace<T> given_;
    FinestPattern finest_;
    Index all_rows_;
    bool keeps_interpolation_;
    std::optional<Buffer<std::uint8_t>> vertices_;
    std::optional<MultigridPlan> plan_;
    OwnedScaling<T> scaling_;  ///< Of the finest level.
    std::vector<std::unique_ptr<Stage>> stages_;
    std::optional<DerivedMatrix<S>> coarse_matrix_;
    Child<BuiltPreconditioner<S>> coarse_solver_{*this};
    bool is_chosen_ = false;        ///< Whether a refresh may keep the coarse nodes.
    Buffer<Dominance> chosen_for_;  ///< The finest rows as they were when those were chosen.
    bool has_hubs_ = false;
    bool with_adjoint_ = false;
    bool is_incomplete_ = false;
};

}  // namespace hornbeam::detail
