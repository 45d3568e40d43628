#pragma once

#include <optional>

#include "core/base/exclusive_use.hpp"
#include "core/runtime/multi_vector.hpp"

namespace hornbeam {
struct Factors;
struct Hierarchy;
}  // namespace hornbeam

namespace hornbeam::detail {

/// Collects what the preconditioners inside an operator report. A null member is not asked for.
struct Description {
    Hierarchy* hierarchy = nullptr;
    Factors* factors = nullptr;
    /// Whether the operator that is asked inverts the caller's own matrix, and not a part or a scaled copy of
    /// it.
    bool is_of_whole_matrix = true;
    /// Whether a multigrid runs a few cycles to time its levels.
    bool times_cycles = true;

    /// Adds what one preconditioner holds.
    void add(const Factors& more) const;
};

/// What a solver must know about an operator. The defaults are safe for any linear one.
struct OperatorTraits {
    // These four hold for an operator only if they also hold for its children.
    bool has_adjoint = false;
    /// False if the result depends on x otherwise than through a fixed matrix, as an inner solve's does.
    bool is_linear = true;
    /// Whether apply() only launches kernels, so that they can be recorded and replayed.
    bool can_be_recorded = false;
    bool adjoint_can_be_recorded = false;

    bool has_diagonal = false;
    /// Whether it is a matrix in memory, so that a needless apply() is cheap and has no side effect.
    bool is_stored = false;
    /// False for a callback that is handed one column at a time.
    bool takes_several_columns = true;
};

/// The traits of an operator whose apply() and apply_adjoint() are linear, and only launch kernels.
inline constexpr OperatorTraits only_launches_kernels{
    .has_adjoint = true, .can_be_recorded = true, .adjoint_can_be_recorded = true};

enum class Sharing {
    exclusive,   ///< It has a workspace, so a second call at the same time is refused.
    concurrent,  ///< Any number of threads may apply it at once.
};

/// When an operator applies a child.
enum class ChildRole {
    both,     ///< apply() calls the child's apply(), and apply_adjoint() its apply_adjoint().
    forward,  ///< Only apply() calls it. The adjoint uses a separate child.
    adjoint,  ///< Only apply_adjoint() calls it, through the child's apply().
};

/// Operators are built from other operators, and so form a tree. A node declares each operator that it
/// applies as a Child member. All that depends on the whole tree is then worked out here, so that no wrapper
/// has to pass it on, and none can forget to.
class OperatorNode : public Interface {
public:
    [[nodiscard]] OperatorTraits traits() const;
    [[nodiscard]] bool has_adjoint() const { return traits().has_adjoint; }
    [[nodiscard]] bool is_linear() const { return traits().is_linear; }

    /// Grows whenever a recording of this tree's launches would go out of date.
    [[nodiscard]] Index revision() const;

    /// Claims the workspaces of the tree for one call. Throws InvalidInput if another call holds one.
    void claim(Claims& claims);

    /// Declares that the caller's callbacks may launch other kernels from now on. Returns whether the tree
    /// has a callback.
    bool invalidate_callbacks();

    /// By default, a node reports what its children do, as of parts of the matrix.
    virtual void describe(const Description& description);

protected:
    explicit OperatorNode(Sharing sharing);

    /// A node's hold on another. Replacing the child puts the owner's recordings out of date.
    class ChildBase {
    public:
        ChildBase(const ChildBase&) = delete;
        ChildBase& operator=(const ChildBase&) = delete;

        explicit operator bool() const { return node_ != nullptr; }

    protected:
        ChildBase(OperatorNode& owner, std::shared_ptr<OperatorNode> node, ChildRole role);
        ~ChildBase() = default;

        [[nodiscard]] const std::shared_ptr<OperatorNode>& node() const { return node_; }
        void replace(std::shared_ptr<OperatorNode> node);

    private:
        friend OperatorNode;

        OperatorNode& owner_;
        std::shared_ptr<OperatorNode> node_;
        ChildRole role_;
    };

    /// A pointer, which may be null, that is a member of `owner`.
    template <class Node>
    class Child final : public ChildBase {
    public:
        explicit Child(OperatorNode& owner, std::shared_ptr<Node> child = {},
                       ChildRole role = ChildRole::both)
            : ChildBase(owner, std::move(child), role) {}

        void reset(std::shared_ptr<Node> child = {}) { replace(std::move(child)); }
        [[nodiscard]] Node* get() const { return static_cast<Node*>(node().get()); }
        [[nodiscard]] std::shared_ptr<Node> shared() const { return std::static_pointer_cast<Node>(node()); }
        Node& operator*() const { return *get(); }
        Node* operator->() const { return get(); }
    };

    /// Call it when apply() will launch other kernels, or pass them other pointers or scalars.
    void invalidate_recordings() { ++revision_; }

    /// Gives a workspace this size. If it moves, recordings are invalidated.
    template <class U>
    void reserve(MultiVector<U>& vectors, Backend& backend, Size size) {
        ++revision_;  // The old memory is freed first, so this must hold if the allocation throws.
        if (!vectors.reserve(backend, size)) --revision_;
    }

    /// As claim(), without the children.
    void claim_own(Claims& claims);

private:
    /// `children` has each trait that all of the children have.
    [[nodiscard]] virtual OperatorTraits own_traits(const OperatorTraits& children) const = 0;
    /// For a node with a member that counts its own revisions.
    [[nodiscard]] virtual Index own_revision() const { return 0; }
    /// Called on each node after its children, by invalidate_callbacks(). Returns whether it has a callback.
    virtual bool on_callbacks_invalidated(bool children_have_callbacks) { return children_have_callbacks; }

    std::vector<const ChildBase*> children_;
    Index revision_ = 0;
    std::optional<ExclusiveUse> use_;
};

}  // namespace hornbeam::detail
