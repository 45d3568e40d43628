// NumPy's .npy, and the .npz files of numpy.savez and scipy.sparse.save_npz.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/matrix/io/archive.hpp"
#include "core/matrix/io/decoded.hpp"
#include "core/matrix/io/scanner.hpp"

namespace hornbeam::detail::io {
namespace {

struct NumpyArray {
    std::string type;  ///< Such as "<f8".
    Order order = Order::row_major;
    std::vector<Index> shape;
    std::string bytes;

    [[nodiscard]] bool holds_numbers() const {
        return type.size() > 2 && std::string_view("fiubc").find(type[1]) != std::string_view::npos;
    }
    [[nodiscard]] Size size() const {
        return {shape.empty() ? 1 : shape[0], shape.size() > 1 ? shape[1] : 1};
    }

    [[nodiscard]] Numbers numbers() const {
        const int width = holds_numbers() ? std::atoi(type.substr(2, 2).c_str()) : 0;
        if (width < 1)
            throw BadLine(fmt::format("the array is of type {}, and not of numbers", io::quoted(type)));
        const int parts = type[1] == 'c' ? 2 : 1;
        return {bytes.data(),
                std::ssize(bytes) / width,
                parts == 2 ? 'f' : type[1],
                width / parts,
                type[0] == '>',
                parts};
    }

    [[nodiscard]] DecodedEntries values() const {
        return {.real = numbers().as_values(), .imaginary = numbers().imaginary_parts().as_values()};
    }
};

/// In a header such as {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), }, the text of one value.
std::string_view header_value(std::string_view header, std::string_view key, char end) {
    const std::size_t at = header.find(fmt::format("'{}': ", key));
    if (at == std::string_view::npos)
        throw BadLine(fmt::format("the header of the .npy data has no '{}'", key));
    header.remove_prefix(at + key.size() + 4);
    return header.substr(0, header.find(end, 1));
}

NumpyArray read_numpy_array(ByteSource& source, const ReadLimits& limits) {
    const std::string magic = source.take(8);
    if (magic.size() < 8 || !magic.starts_with("\x93NUMPY")) throw BadLine("the .npy data has no header");
    const int width = magic[6] == 1 ? 2 : 4;
    const std::string length = source.take(width);
    const Index header_bytes =
        std::ssize(length) < width ? 0 : Numbers{length.data(), 1, 'u', width}.as_indices()[0];
    const std::string header = source.take(std::min<Index>(header_bytes, 1 << 20));

    NumpyArray array;
    array.type = header_value(header, "descr", '\'');
    array.type.erase(0, 1);
    array.order =
        header_value(header, "fortran_order", ',') == "True" ? Order::column_major : Order::row_major;
    std::string shape = std::string(header_value(header, "shape", ')')) + '\n';
    std::ranges::replace_if(
        shape, [](char c) { return c == '(' || c == ',' || c == 'L'; }, ' ');
    Index count = 1;
    for (std::string_view rest = shape, word; !(word = take_word(rest)).empty();) {
        const double extent = parse_number(word);
        array.shape.push_back(std::abs(extent) < 0x1p62 ? static_cast<Index>(extent) : -1);
        check_size({1, 1}, array.shape.back(), limits);
        if (__builtin_mul_overflow(count, array.shape.back(), &count))
            count = std::numeric_limits<Index>::max();
        check_size({1, 1}, count, limits);
    }
    if (!array.holds_numbers()) {
        array.bytes = source.take(64);
        return array;
    }
    const Numbers each = array.numbers();
    const std::size_t bytes = static_cast<std::size_t>(count) * each.width * each.step;
    array.bytes = source.take(bytes);
    if (array.bytes.size() < bytes)
        throw BadLine(fmt::format("the file ends after {} of {} values", array.numbers().count, count));
    return array;
}

Decoded dense_of(const NumpyArray& array, const ReadLimits& limits) {
    if (array.type.find('O') == 1)
        throw BadLine("the array holds pickled objects; save a sparse matrix with scipy.sparse.save_npz");
    if (array.shape.size() > 2) throw BadLine(fmt::format("the array has {} dimensions", array.shape.size()));
    check_size(array.size(), {}, limits);
    return dense_matrix(array.size(), array.values(), array.order);
}

using NumpyArrays = std::map<std::string, NumpyArray>;

const NumpyArray& part_of(const NumpyArrays& arrays, const std::string& name) {
    const auto found = arrays.find(name);
    if (found == arrays.end()) throw BadLine(fmt::format("the sparse matrix lacks its array '{}'", name));
    return found->second;
}

std::vector<Index> indices_in(const NumpyArrays& arrays, const std::string& name) {
    return part_of(arrays, name).numbers().as_indices();
}

void place_blocks(const NumpyArrays& arrays, Size size, DecodedEntries& entries) {
    const NumpyArray& data = part_of(arrays, "data");
    if (data.shape.size() != 3 || data.shape[1] * data.shape[2] == 0 || data.order != Order::row_major)
        throw BadLine("the blocks of the BSR matrix are not one array in C order; save it as CSR");
    const Index height = data.shape[1];
    const Index width = data.shape[2];
    const std::vector<Index> columns = indices_in(arrays, "indices");
    const std::vector<Index> rows = expand_pointers(indices_in(arrays, "indptr"), size.rows / height,
                                                    std::min(std::ssize(columns), data.shape[0]));
    for (Index block = 0; block < std::ssize(rows); ++block) {
        for (Index k = 0; k < height * width; ++k) {
            entries.rows.push_back(rows[block] * height + k / width);
            entries.columns.push_back(
                std::clamp<Index>(columns[block], -1, size.columns / width + 1) * width + k % width);
        }
    }
}

/// A diagonal is stored by columns, with padding where it leaves the matrix. Its zeros are no entries.
DecodedEntries place_diagonals(const NumpyArrays& arrays, Size size, const DecodedEntries& stored) {
    const NumpyArray& data = part_of(arrays, "data");
    const std::vector<Index> offsets = indices_in(arrays, "offsets");
    if (data.shape.size() != 2 || data.shape[0] != std::ssize(offsets))
        throw BadLine("the diagonals do not match their offsets");
    const Strides strides = strides_of(data.size(), data.order);
    DecodedEntries entries;
    for (Index d = 0; d < data.shape[0]; ++d) {
        for (Index column = 0; column < std::min(data.shape[1], size.columns); ++column) {
            const Index row = column - std::clamp(offsets[d], -size.rows, size.columns);
            const Index k = d * strides.row + column * strides.column;
            const bool is_complex = !stored.imaginary.empty();
            if (row < 0 || row >= size.rows ||
                (stored.real[k] == 0 && (!is_complex || stored.imaginary[k] == 0)))
                continue;
            entries.rows.push_back(row);
            entries.columns.push_back(column);
            entries.real.push_back(stored.real[k]);
            if (is_complex) entries.imaginary.push_back(stored.imaginary[k]);
        }
    }
    return entries;
}

Decoded sparse_of(const NumpyArrays& arrays, const ReadLimits& limits) {
    std::string format = part_of(arrays, "format").bytes;
    std::erase(format, '\0');
    const std::vector<Index> shape = indices_in(arrays, "shape");
    if (shape.size() != 2)
        throw BadLine(fmt::format("the sparse array has {} dimensions, and not 2", shape.size()));
    const Size size = declared_size(shape[0], shape[1]);
    check_size(size, 0, limits);
    DecodedEntries entries = part_of(arrays, "data").values();
    if (format == "csr" || format == "csc") {
        entries.columns = indices_in(arrays, "indices");
        entries.rows = expand_pointers(indices_in(arrays, "indptr"), shape[format == "csr" ? 0 : 1],
                                       std::ssize(entries.columns));
        if (format == "csc") std::swap(entries.rows, entries.columns);
    } else if (format == "coo") {
        entries.rows = indices_in(arrays, "row");
        entries.columns = indices_in(arrays, "col");
        if (entries.rows.size() != entries.real.size() || entries.columns.size() != entries.real.size())
            throw BadLine("the rows, columns and values of the COO matrix differ in length");
    } else if (format == "bsr") {
        place_blocks(arrays, size, entries);
    } else if (format == "dia") {
        entries = place_diagonals(arrays, size, entries);
    } else {
        throw BadLine(fmt::format("the sparse format {} is unknown", io::quoted(format)));
    }
    return sparse_matrix(size, std::move(entries), limits);
}

}  // namespace

Decoded read_npy(ByteSource& bytes, const Request& request) {
    if (!request.member.empty()) throw BadLine("a .npy file holds one array, which has no name");
    return dense_of(read_numpy_array(bytes, request.limits), request.limits);
}

Decoded read_npz(ByteSource bytes, const Request& request) {
    Archive archive(std::move(bytes));
    NumpyArrays arrays;
    while (const std::optional<std::string> name = archive.next()) {
        if (!name->ends_with(".npy"))
            throw BadLine(
                fmt::format("the file is a zip archive with {}, and not NumPy's .npz; unpack it first",
                            io::quoted(*name)));
        ByteSource member([&](char* into, std::size_t most) { return archive.read(into, most); });
        arrays[name->substr(0, name->size() - 4)] = read_numpy_array(member, request.limits);
        // The checksum is compared at the end.
        static_cast<void>(member.peek(1));
    }
    if (request.member.empty() && arrays.contains("format") && arrays.contains("shape"))
        return sparse_of(arrays, request.limits);
    std::vector<Member> members;
    for (const auto& [name, array] : arrays) members.push_back({name, false, array.size()});
    return dense_of(arrays.at(members[choose_member(members, request)].name), request.limits);
}

}  // namespace hornbeam::detail::io
