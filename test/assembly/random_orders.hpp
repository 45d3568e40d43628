#pragma once

// Random orders of the calls that concern Dirichlet conditions, followed on a dense matrix.

#include <algorithm>
#include <set>

#include "test/support/dense_models.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {

/// `World` makes the library's objects, on one rank or on many, for matrices with the entries of `pattern`.
template <class World>
class RandomOrders {
public:
    RandomOrders(const World& world, const Matrix& pattern, std::uint64_t seed)
        : world_(world), pattern_(pattern), random_(seed), a_(world.matrix()), other_(world.matrix()) {
        for (Index count = 1 + random_.below(3); count > 0; --count) {
            std::vector<Index> list(1 + random_.below(5));
            for (Index& unknown : list) unknown = random_.below(rows());
            conditions_.push_back({world.dirichlet(a_, list), list, {}});
        }
        assemble();
        assemble_b();
    }

    /// Returns how many solutions it has compared.
    int run(int steps) {
        for (int step = 0; step < steps; ++step) {
            const Index k = random_.below(std::ssize(conditions_));
            const Index choice = random_.below(24);
            if (choice < 7) eliminate(k);
            if (choice >= 7 && choice < 14) apply(k);
            if (choice >= 14 && choice < 17) assemble_b();
            if (choice == 17) assemble();
            if (choice == 18) write_values();
            if (choice == 19 || choice == 20) combine_with_itself();
            if (choice == 21) combine_from_another();
            if (choice == 22 && !may_refuse_) change_in_place();
            if (choice == 23 && !may_refuse_) restore(k);
        }
        return compared_;
    }

private:
    struct Listed {
        Dirichlet<double> handle;
        std::vector<Index> unknowns;
        Block values;
    };

    [[nodiscard]] Index rows() const { return pattern_.rows(); }
    [[nodiscard]] bool is_eliminated(Index k) const { return std::ranges::count(eliminated_, k) > 0; }
    Block random_vector(Index size) { return random_block({size, 1}, false, random_.below(1 << 30)); }

    /// Not symmetric, and with a dominant diagonal.
    Matrix random_matrix() {
        Matrix matrix = pattern_;
        for (Scalar& value : matrix.values) value = random_.small(false);
        for (Index row = 0; row < rows(); ++row) matrix.entry(row, row) += 40;
        return matrix;
    }

    void overwritten_by(const Matrix& matrix) {
        model_ = matrix;
        eliminated_.clear();
        applied_.clear();
        may_refuse_ = false;
    }

    void assemble() {
        overwritten_by(random_matrix());
        world_.assemble(model_, a_);
    }

    void write_values() {
        // The caller's writes are seen only in eliminated entries, so a doubt about a sum may outlast them.
        const bool was_in_doubt = may_refuse_;
        overwritten_by(random_matrix());
        world_.assemble(model_, other_);
        a_.values().copy_from(other_.values());
        may_refuse_ = was_in_doubt;
    }

    void combine_with_itself() {
        const Matrix term = random_matrix();
        world_.assemble(term, other_);
        combine(World::local(a_), {{2.0, World::local(a_)}, {1.0, World::local(other_)}}, 3.0);
        for (std::size_t k = 0; k < term.values.size(); ++k)
            model_.values[k] = 2.0 * model_.values[k] + term.values[k];
        for (Index row = 0; row < rows(); ++row) model_.entry(row, row) += 3;
        applied_.clear();
    }

    void combine_from_another() {
        const Matrix term = random_matrix();
        world_.assemble(term, other_);
        const bool lacks_entries = random_.below(3) == 0;
        if (lacks_entries) world_.dirichlet(other_, conditions_[0].unknowns).eliminate();
        combine(World::local(a_), {{2.0, World::local(other_)}});
        overwritten_by(2.0 * term);
        may_refuse_ = lacks_entries;
    }

    /// Doubles the values, or writes those of the first half of the rows again.
    void change_in_place() {
        const Dense<double> values(a_.values());
        if (random_.below(2) == 0) {
            values.scale(2);
            model_ = 2.0 * model_;
        } else {
            world_.assemble(model_, other_);
            const std::vector<Index> starts = World::local(a_).row_ptrs().to_vector();
            const Size half{starts[starts.size() / 2], 1};
            values.block(0, 0, half).copy_from(Dense<double>(other_.values()).block(0, 0, half));
        }
        applied_.clear();
        may_refuse_ = !eliminated_.empty();
        order_is_known_ = false;
    }

    void restore(Index k) {
        conditions_[k].handle.restore();
        overwritten_by(Matrix(model_));
    }

    void eliminate(Index k) {
        conditions_[k].handle.eliminate();
        if (eliminated_.empty()) order_is_known_ = true;
        if (!is_eliminated(k)) eliminated_.push_back(k);
    }

    void assemble_b() {
        loads_ = random_vector(rows());
        b_ = world_.vector(loads_);
        applied_.clear();
        ever_applied_.clear();
        // Conditions disagree on the unknowns that they share, unless it is open which came first.
        const Block agreed = random_vector(rows());
        values_agree_ = random_.below(2) == 0;
        for (Listed& listed : conditions_) {
            listed.values = random_vector(std::ssize(listed.unknowns));
            for (Index j = 0; values_agree_ && j < listed.values.size.rows; ++j)
                listed.values(j) = agreed(listed.unknowns[j]);
        }
    }

    void apply(Index k) {
        const auto refusal = message_of<InvalidInput>(
            [&] { conditions_[k].handle.apply(dense(exec(), conditions_[k].values), *b_); });
        if (refusal) {
            EXPECT_TRUE(may_refuse_ || !is_eliminated(k) || ever_applied_.contains(k) ||
                        applied_ != ever_applied_)
                << *refusal;
            return;
        }
        EXPECT_TRUE(is_eliminated(k));
        applied_.insert(k);
        ever_applied_.insert(k);
        if (applied_.size() == eliminated_.size() && applied_ == ever_applied_ &&
            (order_is_known_ || values_agree_))
            compare();
    }

    /// The rows of the constrained unknowns become those of the identity, and their columns stay.
    void compare() {
        Block matrix = whole(model_);
        Block right = loads_;
        std::set<Index> constrained;
        for (const Index k : eliminated_) {
            for (Index j = 0; j < std::ssize(conditions_[k].unknowns); ++j) {
                const Index row = conditions_[k].unknowns[j];
                if (!constrained.insert(row).second) continue;
                for (Index column = 0; column < rows(); ++column) matrix(row, column) = column == row ? 1 : 0;
                right(row) = conditions_[k].values(j);
            }
        }
        const Dense<double> x = world_.vector(Block(loads_.size));
        EXPECT_TRUE(make_solver(a_, Gmres{}).solve(*b_, x, {.tolerance = 1e-12}).converged());
        EXPECT_TRUE(near(world_.whole(x), inverse_of(matrix) * right, 1e-8));
        ++compared_;
    }

    const World& world_;
    const Matrix& pattern_;
    Random random_;
    typename World::Sparse a_;
    typename World::Sparse other_;
    std::vector<Listed> conditions_;
    std::optional<Dense<double>> b_;

    Matrix model_;  ///< With nothing eliminated.
    Block loads_;
    std::vector<Index> eliminated_;
    std::set<Index> applied_;       ///< To this b, for the matrix as it is.
    std::set<Index> ever_applied_;  ///< To this b.
    bool may_refuse_ = false;
    bool order_is_known_ = true;
    bool values_agree_ = false;
    int compared_ = 0;
};

/// The entries of a matrix, in its order.
struct Triplets {
    explicit Triplets(const Matrix& matrix) : columns(matrix.col_idxs) {
        for (Index row = 0; row < matrix.rows(); ++row) rows.resize(matrix.row_ptrs[row + 1], row);
    }

    std::vector<Index> rows;
    std::vector<Index> columns;
};

template <class World>
void expect_any_order_to_be_right(const World& world, const Matrix& pattern, int seeds) {
    int compared = 0;
    for (int seed = 0; seed < seeds; ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        compared += RandomOrders(world, pattern, seed).run(100);
    }
    EXPECT_GT(compared, seeds);
}

}  // namespace hornbeam::test
