#include <vector>

#include "test/cuda/runtime.hpp"
#include "test/support/suite.hpp"

namespace hornbeam::test {
namespace {

/// Complex values that start 8 bytes past a multiple of 16.
class Misaligned {
public:
    explicit Misaligned(const std::vector<Scalar>& values)
        : buffer_(MemoryKind::device, std::vector<double>(2 * values.size() + 1)),
          view_(array_view(exec(), std::span(reinterpret_cast<Scalar*>(buffer_.data() + 1), values.size()))) {
        view_.copy_from(array_view(host(), values));
    }

    [[nodiscard]] const Array<Scalar>& array() const { return view_; }
    [[nodiscard]] AnyDense dense(Size size) const { return Dense<Scalar>(view_, size, {1, size.rows}); }

private:
    UserBuffer buffer_;
    Array<Scalar> view_;
};

TEST(CudaAlignment, ComplexVectorsAlignedToEightBytes) {
    const Block a = random_block({33, 33}, true, 1);
    const Block b = random_block({33, 33}, true, 2);
    const Misaligned first(a.entries);
    const Misaligned second(b.entries);
    const Misaligned third(b.entries);
    const AnyDense x = first.dense(a.size);
    const AnyDense y = third.dense(a.size);
    EXPECT_EQ(x.dot(y), dot(a, b));
    EXPECT_NEAR(x.norm(), norm(a), 1e-10);
    y.add(2, x);
    y.scale(3);
    x.apply(1, second.dense(a.size), 1, y);
    EXPECT_TRUE(equal(y.read(), a * b + 3 * (b + 2 * a)));
    y.copy_from(x);
    EXPECT_TRUE(equal(y.clone(exec(), complex_double.other_precision()).read(), a));
}

TEST_EACH(CudaAlignment, ComplexMatricesAlignedToEightBytes, family, solvable_families()) {
    for (const Index n : {301, 100'003}) {
        const Matrix model = family.make(n, true);
        const Block b = random_block({n, 1}, true);
        const Misaligned values(model.values);
        const Misaligned input(b.entries);
        const Misaligned output(b.entries);
        const Csr<Scalar> aligned = AnyCsr(exec(), complex_double, model).as<Csr<Scalar>>();
        const AnyCsr matrix =
            Csr<Scalar>(model.size(), aligned.row_ptrs(), aligned.col_idxs(), values.array());
        const AnyDense y = output.dense(b.size);
        for (const AnyOperator& op : {AnyOperator(matrix), AnyOperator(AnyPacked(exec(), matrix))}) {
            y.fill(nan);
            op.apply(1, input.dense(b.size), 0, y);
            EXPECT_TRUE(equal(y.read(), model * b));
        }
        if (n > 301) continue;
        EXPECT_TRUE(equal(matrix.adjoint_times(b), adjoint(model) * b));
        const SolveResult result = AnySolver(exec(), matrix, {}).solve(input.dense(b.size), y);
        EXPECT_TRUE(solves({result, y.read()}, complex_double, model, b));
    }
}

}  // namespace
}  // namespace hornbeam::test
