#pragma once

// Formats other than Matrix Market are decoded into memory when the file is opened. A fault throws BadLine.

#include <span>

#include "core/matrix/io/file.hpp"

namespace hornbeam::detail::io {

struct Decoded {
    MatrixMarketHeader header{};
    DecodedEntries entries{};
};

/// Which array of a file is wanted.
struct Request {
    std::string path;
    std::string member;  ///< Empty if the caller has named none.
    FileRole role;
    ReadLimits limits;
};

/// An array that a file offers.
struct Member {
    std::string name;
    bool is_sparse;
    Size size;
};

/// The place of the one that is named, or else of the only one that suits the role, or else of "A" or "b".
std::size_t choose_member(std::span<const Member> members, const Request& request);
[[noreturn]] void refuse_members(std::span<const Member> members, const Request& request);

/// Numbers of one type in memory, which need not be aligned.
struct Numbers {
    const char* data = nullptr;
    Index count = 0;
    char kind = 'f';  ///< As in NumPy: 'f', 'i' or 'u'.
    int width = 8;    ///< In bytes.
    bool is_big_endian = false;
    int step = 1;  ///< 2 for one part of complex numbers.

    [[nodiscard]] Numbers imaginary_parts() const;
    [[nodiscard]] std::vector<double> as_values() const;
    [[nodiscard]] std::vector<Index> as_indices() const;
};

inline Size declared_size(Index rows, Index columns) {
    if (rows < 0 || columns < 0) throw BadLine("the number of rows or columns is negative");
    return {rows, columns};
}

/// For compressed rows or columns: the row or column of each entry.
std::vector<Index> expand_pointers(std::span<const Index> pointers, Index outer, Index most_entries);

/// These fill in the header from the entries, which are complex if they have imaginary parts. Values and
/// indices past the last of the rows or columns are dropped.
Decoded sparse_matrix(Size size, DecodedEntries entries, const ReadLimits& limits);
Decoded dense_matrix(Size size, DecodedEntries entries, Order order);

Decoded read_petsc(ByteSource& bytes, const Request& request);
Decoded read_npy(ByteSource& bytes, const Request& request);
Decoded read_npz(ByteSource bytes, const Request& request);
Decoded read_mat(const Request& request);
Decoded read_rutherford_boeing(Lines& lines, const Request& request);
Decoded read_number_list(Lines& lines, const Request& request);

}  // namespace hornbeam::detail::io
