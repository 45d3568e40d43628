#include <array>
#include <stdexcept>

#include "test/support/any_operator.hpp"

namespace hornbeam::test {
namespace {

template <IndexInteger I>
IndexArray upload_as(const Executor& exec, const std::vector<Index>& indices, int base) {
    std::vector<I> narrowed(indices.size());
    for (std::size_t k = 0; k < indices.size(); ++k) narrowed[k] = static_cast<I>(indices[k] + base);
    return Array<I>(exec, narrowed);
}

IndexArray upload(const Executor& exec, const std::vector<Index>& indices, IndexType type, int base) {
    if (type == IndexType::int32) return upload_as<std::int32_t>(exec, indices, base);
    if (type == IndexType::uint32) return upload_as<std::uint32_t>(exec, indices, base);
    if (type == IndexType::int64) return upload_as<std::int64_t>(exec, indices, base);
    return upload_as<std::uint64_t>(exec, indices, base);
}

std::vector<Index> download(const IndexArray& indices, int base) {
    std::vector<Index> result = indices.to_vector();
    for (Index& index : result) index -= base;
    return result;
}

AnyOperator upload(const Executor& exec, ValueType type, const Matrix& matrix, IndexFormat format) {
    const IndexArray row_ptrs = upload(exec, matrix.row_ptrs, format.pointers, format.base);
    const IndexArray col_idxs = upload(exec, matrix.col_idxs, format.columns, format.base);
    return type.visit([&]<class V>() -> AnyOperator {
        const Array<V> values(exec, narrow<V>(matrix.values));
        return Csr<V>(matrix.size(), row_ptrs, col_idxs, values, {.base = format.base});
    });
}

}  // namespace

std::string IndexFormat::name() const {
    const auto name_of = [](IndexType type) {
        return std::string(
            std::array{"int32", "uint32", "int64", "uint64"}.at(static_cast<std::size_t>(type)));
    };
    return name_of(pointers) + "_" + name_of(columns) + "_base" + std::to_string(base);
}

std::vector<IndexFormat> index_formats() {
    using enum IndexType;
    std::vector<IndexFormat> formats;
    for (const IndexType pointers : {int32, uint32, int64, uint64}) {
        for (const IndexType columns : {int32, uint32, int64, uint64}) {
            for (const int base : {0, 1}) formats.push_back({pointers, columns, base});
        }
    }
    return formats;
}

AnyCsr::AnyCsr(const Executor& exec, ValueType type, const Matrix& matrix, IndexFormat format)
    : AnyOperator(upload(exec, type, matrix, format)) {}

Matrix AnyCsr::read() const {
    Matrix matrix{.columns = size().columns};
    type().visit([&]<class V>() {
        const auto& source = as<Csr<V>>();
        matrix.row_ptrs = download(source.row_ptrs(), source.base());
        matrix.col_idxs = download(source.col_idxs(), source.base());
        matrix.values = widen(source.values().to_vector());
    });
    return matrix;
}

IndexFormat AnyCsr::format() const {
    return type().visit([&]<class V>() -> IndexFormat {
        const auto& source = as<Csr<V>>();
        return {source.row_ptrs().type(), source.col_idxs().type(), source.base()};
    });
}

void AnyCsr::write_values(const Matrix& matrix) const {
    type().visit([&]<class V>() {
        const std::vector<V> values = narrow<V>(matrix.values);
        as<Csr<V>>().values().copy_from(array_view(executor().master(), values));
    });
}

AnyCsr AnyCsr::clone(const Executor& exec, ValueType type) const {
    return this->type().visit([&]<class From>() {
        return type.visit([&]<class To>() -> AnyCsr {
            if constexpr (detail::ClonableAs<To, From>) return hornbeam::clone<To>(exec, as<Csr<From>>());
            throw std::logic_error("the test clones a complex matrix to a real one");
        });
    });
}

AnyCsr AnyCsr::transpose() const {
    return type().visit([&]<class V>() -> AnyCsr { return as<Csr<V>>().transpose(); });
}

AnyCsr AnyCsr::adjoint() const {
    return type().visit([&]<class V>() -> AnyCsr { return as<Csr<V>>().adjoint(); });
}

Csr<double> csr(const Executor& exec, const Matrix& matrix) {
    return AnyCsr(exec, real_double, matrix).as<Csr<double>>();
}

}  // namespace hornbeam::test
