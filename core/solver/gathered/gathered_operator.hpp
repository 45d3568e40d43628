#pragma once

#include "core/distributed/gathered_matrix.hpp"
#include "core/solver/gathered/owner_call.hpp"
#include "hornbeam/amg.hpp"
#include "hornbeam/preconditioners.hpp"

namespace hornbeam::detail {

/// Stands on every rank for an operator that only the owners hold. `Base` is an Operator<T>.
template <class T, class Base>
class GatheredOperator : public Base {
public:
    void prepare(Index columns) final { prepare_with(&Operator<T>::prepare, columns); }
    void apply(MultiVectorView<const T> x, MultiVectorView<T> y) final { pass(&Operator<T>::apply, x, y); }
    void prepare_adjoint(Index columns) final { prepare_with(&Operator<T>::prepare_adjoint, columns); }
    void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) final {
        pass(&Operator<T>::apply_adjoint, x, y);
    }

    /// It makes no collective call, so the other members report what the owner last told them.
    void describe(const Description& description) final {
        if (inner_) return inner_->describe(description);
        description.add(factors_);
        if (description.hierarchy != nullptr && description.hierarchy->levels.empty())
            *description.hierarchy = hierarchy_;
    }

protected:
    template <class... Arguments>
    explicit GatheredOperator(std::shared_ptr<RankGroup> group, Arguments&&... arguments)
        : Base(std::forward<Arguments>(arguments)...),
          group_(std::move(group)),
          communicator_(group_->all().communicator().shared_from_this()),
          backend_(group_->all().backend().shared_from_this()) {}

    [[nodiscard]] RankGroup& group() const { return *group_; }

    /// `inner` is null except on an owner. `starts` says where each member's rows begin.
    void adopt(OperatorPointer<T> inner, std::vector<Index> starts) {
        inner_ = std::move(inner);
        starts_ = std::move(starts);
    }

    /// Tells the members what the inner operator is like now.
    void share_description() {
        if (inner_) {
            factors_ = {};
            hierarchy_ = {};
            traits_ = inner_->traits();
            inner_->describe({.hierarchy = &hierarchy_, .factors = &factors_, .times_cycles = false});
        }
        group_->all().check();
        Hierarchy& h = hierarchy_;
        group_->share(traits_, factors_, h.coarsening, h.smoother, h.sweeps, h.operator_complexity,
                      h.grid_complexity, h.bytes);
        group_->share(h.levels);
    }

    /// The owner's vectors, which have no rows on the other members.
    void reserve_vectors(Index columns) {
        for (MultiVector<T>* vectors : {&input_, &output_})
            vectors->reserve(*backend_, {inner_ ? starts_.back() : 0, columns});
    }
    [[nodiscard]] MultiVectorView<T> input() const { return input_.view(); }
    [[nodiscard]] MultiVectorView<T> output() const { return output_.view(); }

    void gather(Backend& home, MultiVectorView<const T> own, MultiVectorView<T> whole) const {
        for (Index j = 0; j < own.size.columns; ++j)
            group_->gather(starts_, sizeof(T), home, own.column(j), whole.column(j));
    }
    void scatter(MultiVectorView<const T> whole, Backend& home, MultiVectorView<T> own) const {
        for (Index j = 0; j < own.size.columns; ++j)
            group_->scatter(starts_, sizeof(T), whole.column(j), home, own.column(j));
    }

private:
    [[nodiscard]] OperatorTraits own_traits(const OperatorTraits& /*children*/) const final {
        return {.has_adjoint = traits_.has_adjoint, .is_linear = traits_.is_linear};
    }

    void prepare_with(void (Operator<T>::*prepare_inner)(Index), Index columns) {
        reserve_vectors(columns);
        OwnerCall(*group_).run([&] { inner_->ranks().together([&] { (*inner_.*prepare_inner)(columns); }); });
    }

    template <class Apply>
    void pass(Apply apply_inner, MultiVectorView<const T> x, MultiVectorView<T> y) {
        const MultiVectorView<T> from = input().columns(0, x.size.columns);
        const MultiVectorView<T> to = output().columns(0, x.size.columns);
        gather(this->backend(), x, from);
        if (inner_) inner_->ranks().steadily([&] { (*inner_.*apply_inner)(from, to); });
        scatter(to, this->backend(), y);
    }

    std::shared_ptr<RankGroup> group_;
    // The group only points to these two.
    std::shared_ptr<Communicator> communicator_;
    std::shared_ptr<Backend> backend_;
    OperatorPointer<T> inner_;
    std::vector<Index> starts_;
    MultiVector<T> input_;
    MultiVector<T> output_;
    OperatorTraits traits_;
    Factors factors_;
    Hierarchy hierarchy_;
};

}  // namespace hornbeam::detail
