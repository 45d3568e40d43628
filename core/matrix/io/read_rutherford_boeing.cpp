// Rutherford-Boeing files, and the Harwell-Boeing files from which they grew: compressed columns in Fortran's
// fixed fields.

#include <fmt/core.h>

#include <algorithm>

#include "core/matrix/io/decoded.hpp"
#include "core/matrix/io/scanner.hpp"

namespace hornbeam::detail::io {
namespace {

struct FortranFormat {
    Index fields = 1;
    Index width = 0;
};

std::string_view required_line(Lines& lines) {
    const std::string_view line = lines.next();
    if (line.empty()) throw BadLine("the Rutherford-Boeing file is cut short");
    return line;
}

std::vector<std::string_view> words_of(std::string_view line) {
    std::vector<std::string_view> words;
    for (std::string_view word; !(word = take_word(line)).empty();) words.push_back(word);
    return words;
}

Index whole_number(double number) {
    if (!(std::abs(number) < 0x1p53) || number != std::floor(number))
        throw BadLine(fmt::format("{} is not a whole number", number));
    return static_cast<Index>(number);
}

Index word_as_count(const std::vector<std::string_view>& words, std::size_t k) {
    return k < words.size() ? whole_number(parse_number(words[k])) : 0;
}

/// Those of a line such as "(16I5) (16I5) (1P,4E20.12)". The scale factor 1P changes no number that has an
/// exponent.
std::vector<FortranFormat> formats_of(std::string_view line) {
    std::vector<FortranFormat> formats;
    for (std::size_t at = 0; (at = line.find_first_of("IEDFGiedfg", at)) != std::string_view::npos;
         at = line.find(')', at)) {
        FortranFormat format;
        const std::size_t repeat = line.substr(0, at).find_last_not_of("0123456789") + 1;
        std::from_chars(line.data() + repeat, line.data() + at, format.fields);
        const std::size_t width = std::min(line.find_first_of("0123456789", at), line.size());
        std::from_chars(line.data() + width, line.data() + line.size(), format.width);
        if (format.fields < 1 || format.width < 1 || format.width > 1000)
            throw BadLine("a Fortran format cannot be read");
        formats.push_back(format);
    }
    return formats;
}

/// Fields may touch. But some programs write other widths than they declare, so blanks count first.
std::vector<double> read_fields(Lines& lines, FortranFormat format, Index count) {
    std::vector<double> numbers;
    while (std::ssize(numbers) < count) {
        const std::string_view line = required_line(lines);
        const Index expected = std::min(format.fields, count - std::ssize(numbers));
        const std::vector<std::string_view> words = words_of(line);
        const bool is_spaced =
            std::ssize(words) == expected && std::ranges::all_of(words, [&](std::string_view word) {
                return std::ssize(word) <= format.width;
            });
        for (Index k = 0; k < expected; ++k) {
            std::string field(is_spaced
                                  ? words[k]
                                  : line.substr(std::min(k * format.width, std::ssize(line)), format.width));
            std::erase_if(field, ends_word);
            numbers.push_back(parse_number(field));
        }
    }
    return numbers;
}

std::vector<Index> read_positions(Lines& lines, FortranFormat format, Index count) {
    std::vector<Index> positions;
    for (const double number : read_fields(lines, format, count))
        positions.push_back(whole_number(number) - 1);
    return positions;
}

DecodedEntries read_values(Lines& lines, FortranFormat format, Index count, bool is_complex) {
    if (!is_complex) return {.real = read_fields(lines, format, count)};
    const std::vector<double> parts = read_fields(lines, format, 2 * count);
    DecodedEntries entries;
    for (Index k = 0; k < 2 * count; ++k) (k % 2 == 0 ? entries.real : entries.imaginary).push_back(parts[k]);
    return entries;
}

}  // namespace

Decoded read_rutherford_boeing(Lines& lines, const Request& request) {
    required_line(lines);
    const bool has_vectors = word_as_count(words_of(required_line(lines)), 4) > 0;
    const std::vector<std::string_view> words = words_of(required_line(lines));
    std::string type(words.at(0));
    for (char& letter : type) letter = static_cast<char>(letter | 0x20);
    if (type[2] == 'e')
        throw BadLine("the Rutherford-Boeing file holds elements; only an assembled matrix can be read");
    const Size size = declared_size(word_as_count(words, 1), word_as_count(words, 2));
    const Index count = word_as_count(words, 3);
    check_size(size, count, request.limits);
    const Symmetry symmetry = type[1] == 's'   ? Symmetry::symmetric
                              : type[1] == 'h' ? Symmetry::hermitian
                              : type[1] == 'z' ? Symmetry::skew_symmetric
                                               : Symmetry::general;
    if (symmetry != Symmetry::general && size.rows != size.columns)
        throw BadLine("a matrix with a symmetry must be square");

    const bool has_values = type[0] != 'p' && type[0] != 'q';
    const std::vector<FortranFormat> formats = formats_of(required_line(lines));
    if (formats.size() < (has_values ? 3U : 2U)) throw BadLine("a Fortran format is missing");
    Index dense_vectors = 0;
    if (has_vectors) {
        const std::vector<std::string_view> kind = words_of(required_line(lines));
        if (!kind.empty() && (kind[0][0] | 0x20) == 'f' && formats.size() > 3)
            dense_vectors = word_as_count(kind, 1);
    }

    const std::vector<Index> pointers = read_positions(lines, formats[0], size.columns + 1);
    std::vector<Index> rows = read_positions(lines, formats[1], count);
    DecodedEntries entries = has_values ? read_values(lines, formats[2], count, type[0] == 'c')
                                        : DecodedEntries{.real = std::vector<double>(count, 1)};
    if (request.role == FileRole::vectors && dense_vectors > 0) {
        check_size({size.rows, dense_vectors}, {}, request.limits);
        return dense_matrix({size.rows, dense_vectors},
                            read_values(lines, formats[3], size.rows * dense_vectors, type[0] == 'c'),
                            Order::column_major);
    }
    entries.rows = std::move(rows);
    entries.columns = expand_pointers(pointers, size.columns, count);
    if (std::ssize(entries.columns) != count)
        throw BadLine(fmt::format("the pointers do not cover the {} entries", count));
    Decoded matrix = sparse_matrix(size, std::move(entries), request.limits);
    matrix.header.symmetry = symmetry;
    if (!has_values) matrix.header.field = Field::pattern;
    return matrix;
}

}  // namespace hornbeam::detail::io
