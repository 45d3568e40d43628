// Any file is either refused with InvalidInput, or gives one matrix however it is read: as Csr, as Dense,
// some rows at a time, and after it has been written again.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <hornbeam/matrix_market.hpp>

#include "core/matrix/io/some_rows.hpp"
#include "test/fuzz/require.hpp"

namespace hornbeam::test {
namespace {

/// They let indices pass 32 bits, but no input take much memory.
constexpr ReadLimits limits{.max_implied_zeros = 2000, .max_comment_bytes = 200};

class MemoryFile {
public:
    explicit MemoryFile(std::string_view bytes = {}) : descriptor_(memfd_create("fuzz", 0)) {
        require(write(descriptor_, bytes.data(), bytes.size()) == std::ssize(bytes), "the input is stored");
    }
    MemoryFile(const MemoryFile&) = delete;
    MemoryFile& operator=(const MemoryFile&) = delete;
    ~MemoryFile() { close(descriptor_); }

    [[nodiscard]] std::string path() const { return "/dev/fd/" + std::to_string(descriptor_); }

private:
    int descriptor_;
};

template <class Read>
auto unless_refused(Read read) -> std::optional<decltype(read())> {
    try {
        return read();
    } catch (const InvalidInput& error) {
        require(std::string_view(error.what()).starts_with("/dev/fd/"), "a message names the file");
        return {};
    } catch (const Unsupported&) {
        return {};  // This build leaves out the formats that other libraries parse.
    }
}

template <Value V>
bool same_value(V a, V b) {
    const auto same = [](auto x, auto y) { return x == y || (std::isnan(x) && std::isnan(y)); };
    return same(std::real(a), std::real(b)) && same(std::imag(a), std::imag(b));
}

template <Value V>
void check_structure(const Csr<V>& matrix) {
    const std::vector<Index> ptrs = matrix.row_ptrs().to_vector();
    const std::vector<Index> columns = matrix.col_idxs().to_vector();
    require(ptrs.front() == 0 && ptrs.back() == std::ssize(columns) && std::ranges::is_sorted(ptrs),
            "the row pointers span the entries");
    for (Index row = 0; row < matrix.rows(); ++row) {
        for (Index k = ptrs[row]; k < ptrs[row + 1]; ++k) {
            require(columns[k] > (k == ptrs[row] ? -1 : columns[k - 1]) && columns[k] < matrix.columns(),
                    "a row's columns rise, within range");
        }
    }
}

/// Column by column.
template <Value V>
std::vector<V> elements_of(const Csr<V>& matrix) {
    const std::vector<Index> ptrs = matrix.row_ptrs().to_vector();
    const std::vector<Index> columns = matrix.col_idxs().to_vector();
    const Index rows = matrix.rows();
    std::vector<V> elements(rows * matrix.columns());
    for (Index row = 0; row < rows; ++row) {
        for (Index k = ptrs[row]; k < ptrs[row + 1]; ++k)
            elements[columns[k] * rows + row] = matrix.values().data()[k];
    }
    return elements;
}

template <Value V>
void check_round_trip(const Executor& host, const Csr<V>& matrix) {
    const MemoryFile copy;
    write_matrix_market(copy.path(), matrix);
    const Csr<V> again = read_csr<V>(host, copy.path());
    require(again.size() == matrix.size() && again.row_ptrs().to_vector() == matrix.row_ptrs().to_vector() &&
                again.col_idxs().to_vector() == matrix.col_idxs().to_vector() &&
                std::ranges::equal(again.values().to_vector(), matrix.values().to_vector(), same_value<V>),
            "a written matrix reads back the same");
}

/// As a rank reads them. This one keeps all rows, from the last to the first.
template <Value V>
Dense<V> read_upside_down(const Executor& host, const std::string& path) {
    const MatrixMarketReader reader(path, limits);
    const Index rows = reader.header().size.rows;
    const auto flip = [=](Index row) { return row < rows ? rows - 1 - row : -1; };
    return detail::io::SomeRows(reader, {rows, flip, flip, {}}).read_dense<V>(host);
}

template <Value V>
void read_in_every_way(const Executor& host, const std::string& path) {
    const auto sparse = unless_refused([&] { return read_csr<V>(host, path, limits); });
    if (sparse) {
        check_structure(*sparse);
        check_round_trip(host, *sparse);
    }
    // As vectors, a file may give another of its arrays, or be a plain list.
    unless_refused([&] { return read_dense<V>(host, path, limits); });
    const auto dense = unless_refused([&] { return MatrixMarketReader(path, limits).read_dense<V>(host); });
    const auto flipped = unless_refused([&] { return read_upside_down<V>(host, path); });
    require(dense.has_value() == flipped.has_value(), "ranks refuse what one process does");
    if (!dense) return;

    const std::vector<V> elements = dense->to_vector();
    if (sparse)
        require(std::ranges::equal(elements_of(*sparse), elements, same_value<V>), "Csr and Dense agree");
    const Index rows = dense->rows();
    for (Index k = 0; k < std::ssize(elements); ++k) {
        require(same_value(flipped->at(rows - 1 - k % rows, k / rows), elements[k]),
                "ranks read what one process does");
    }
}

}  // namespace
}  // namespace hornbeam::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace hornbeam;
    static const Executor host = make_executor("reference");
    const test::MemoryFile file({reinterpret_cast<const char*>(data), size});
    test::read_in_every_way<float>(host, file.path());
    test::read_in_every_way<std::complex<double>>(host, file.path());
    return 0;
}
