#include "core/matrix/operator/operator_node.hpp"

#include <algorithm>

#include "hornbeam/preconditioners.hpp"

namespace hornbeam::detail {

void Description::add(const Factors& more) const {
    if (factors == nullptr) return;
    factors->nonzeros += more.nonzeros;
    factors->replaced_pivots += more.replaced_pivots;
    factors->shift = std::max(factors->shift, more.shift);
    factors->null_pivots += more.null_pivots;
    if (!is_of_whole_matrix) return;
    factors->factorization = more.factorization;
    factors->precision = more.precision;
    factors->determinant = more.determinant;
    factors->inertia = more.inertia;
}

OperatorNode::OperatorNode(Sharing sharing) {
    if (sharing == Sharing::exclusive) use_.emplace();
}

OperatorNode::ChildBase::ChildBase(OperatorNode& owner, std::shared_ptr<OperatorNode> node, ChildRole role)
    : owner_(owner), node_(std::move(node)), role_(role) {
    owner.children_.push_back(this);
}

void OperatorNode::ChildBase::replace(std::shared_ptr<OperatorNode> node) {
    if (node == node_) return;
    // The owner keeps the old child's count, so that its own never falls.
    owner_.revision_ += 1 + (node_ ? node_->revision() : 0);
    node_ = std::move(node);
}

OperatorTraits OperatorNode::traits() const {
    OperatorTraits all{true, true, true, true, true, true, true};
    for (const ChildBase* held : children_) {
        if (!*held) continue;
        const OperatorTraits child = held->node_->traits();
        if (held->role_ == ChildRole::adjoint) {
            all.adjoint_can_be_recorded &= child.can_be_recorded;
            continue;
        }
        if (held->role_ == ChildRole::both) all.adjoint_can_be_recorded &= child.adjoint_can_be_recorded;
        all.has_adjoint &= child.has_adjoint;
        all.is_linear &= child.is_linear;
        all.can_be_recorded &= child.can_be_recorded;
        all.has_diagonal &= child.has_diagonal;
        all.is_stored &= child.is_stored;
        all.takes_several_columns &= child.takes_several_columns;
    }
    OperatorTraits own = own_traits(all);
    own.has_adjoint &= all.has_adjoint;
    own.is_linear &= all.is_linear;
    own.can_be_recorded &= all.can_be_recorded;
    own.adjoint_can_be_recorded &= all.adjoint_can_be_recorded && own.can_be_recorded;
    return own;
}

Index OperatorNode::revision() const {
    Index sum = revision_ + own_revision();
    for (const ChildBase* held : children_) sum += *held ? held->node_->revision() : 0;
    return sum;
}

void OperatorNode::claim_own(Claims& claims) {
    if (use_) use_->claim(claims);
}

void OperatorNode::claim(Claims& claims) {
    claim_own(claims);
    for (const ChildBase* held : children_) {
        if (*held) held->node_->claim(claims);
    }
}

bool OperatorNode::invalidate_callbacks() {
    bool found = false;
    for (const ChildBase* held : children_) found |= *held && held->node_->invalidate_callbacks();
    return on_callbacks_invalidated(found);
}

void OperatorNode::describe(const Description& description) {
    for (const ChildBase* held : children_) {
        if (*held && held->role_ != ChildRole::adjoint)
            held->node_->describe(
                {description.hierarchy, description.factors, false, description.times_cycles});
    }
}

}  // namespace hornbeam::detail
