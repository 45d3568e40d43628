#pragma once

#include "core/matrix/io/file.hpp"

namespace hornbeam::detail::io {

/// Reads a file as its MatrixMarketReader would, but keeps only some rows, and takes no memory for the
/// others. Reading is collective among the ranks of the choice, and throws InvalidInput if their files
/// differ.
class SomeRows {
public:
    SomeRows(const MatrixMarketReader& reader, RowChoice choice)
        : file_(*reader.file_), choice_(std::move(choice)) {}

    /// Collective. Call this first, since the size decides how the rows are partitioned.
    static void require_same_size(const MatrixMarketReader& reader, const Ranks& ranks);

    [[nodiscard]] const std::string& path() const { return file_.path; }

    template <Value V>
    [[nodiscard]] Csr<V> read_csr(const Executor& exec) const;
    template <Value V>
    [[nodiscard]] Dense<V> read_dense(const Executor& exec) const;

private:
    MatrixMarketFile& file_;
    RowChoice choice_;
};

}  // namespace hornbeam::detail::io
