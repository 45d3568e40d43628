#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "core/matrix/io/file.hpp"
#include "core/matrix/io/scanner.hpp"

namespace hornbeam::detail::io {
namespace {

constexpr std::string_view example_banner = "%%MatrixMarket matrix coordinate real general";

bool same_word(std::string_view word, std::string_view lower_case) {
    return std::ranges::equal(word, lower_case,
                              [](char a, char b) { return (a >= 'A' && a <= 'Z' ? a - 'A' + 'a' : a) == b; });
}

template <class Meaning>
using Keywords = std::initializer_list<std::pair<std::string_view, Meaning>>;

template <class Meaning>
Meaning take_keyword(std::string_view& line, std::string_view what, Keywords<Meaning> keywords) {
    const std::string_view word = take_word(line);
    std::string choices;
    for (const auto& [keyword, meaning] : keywords) {
        if (same_word(word, keyword)) return meaning;
        choices.append(choices.empty() ? "" : ", ").append(keyword);
    }
    throw BadLine(word.empty() ? fmt::format("the banner ends before its {}, one of {}", what, choices)
                               : fmt::format("unknown {} {}; it is one of {}", what, quoted(word), choices));
}

void parse_banner(std::string_view line, MatrixMarketFile& file) {
    if (line.find('\0') != std::string_view::npos) {
        throw BadLine(
            "this is neither text nor a binary format that can be read; if it is UTF-16, save it as UTF-8");
    }
    const std::string_view first = take_word(line);
    if (!same_word(first, "%%matrixmarket") && !same_word(first, "%matrixmarket")) {
        throw BadLine(fmt::format("a Matrix Market file starts with a banner like \"{}\", and not with {}",
                                  example_banner, quoted(first)));
    }
    MatrixMarketHeader& header = file.header;
    file.is_vector = take_keyword<bool>(line, "object", {{"matrix", false}, {"vector", true}});
    header.format =
        take_keyword<Format>(line, "format", {{"coordinate", Format::coordinate}, {"array", Format::array}});
    header.field = take_keyword<Field>(line, "field",
                                       {{"real", Field::real},
                                        {"double", Field::real},
                                        {"integer", Field::integer},
                                        {"unsigned-integer", Field::integer},
                                        {"complex", Field::complex},
                                        {"pattern", Field::pattern}});
    header.symmetry = take_keyword<Symmetry>(line, "symmetry",
                                             {{"general", Symmetry::general},
                                              {"symmetric", Symmetry::symmetric},
                                              {"skew-symmetric", Symmetry::skew_symmetric},
                                              {"hermitian", Symmetry::hermitian}});

    if (const std::string_view extra = take_word(line); !extra.empty()) {
        const bool after_bare_cr = line.substr(0, line.size() - 1).find('\r') < line.size() - 2;
        throw BadLine(after_bare_cr ? "the lines end in a bare CR; save the file with LF or CR LF"
                                    : fmt::format("unexpected {} after the banner", quoted(extra)));
    }
    if (header.field == Field::pattern && header.format == Format::array) {
        throw BadLine("a pattern has no values, so it cannot be an array");
    }
    if (header.field == Field::pattern && header.symmetry == Symmetry::skew_symmetric) {
        throw BadLine("a pattern has no signs, so it cannot be skew-symmetric");
    }
}

Index count_of(std::string_view word, std::string_view what, Index limit, std::string_view limit_name) {
    if (word.empty()) throw BadLine(fmt::format("the size line ends before the number of {}", what));
    const std::string whole = as_integer(word);
    const std::string_view digits =
        std::string_view(whole).substr(word.starts_with('+') && whole == word ? 1 : 0);
    std::uint64_t count = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
    if (error == std::errc::invalid_argument || end != digits.data() + digits.size()) {
        throw BadLine(fmt::format("the number of {} must be a whole number from 0 up, but is {}{}", what,
                                  quoted(word), separator_hint(word)));
    }
    // Whatever the caller allows, twice a count must still fit an Index.
    limit = std::min(limit, std::numeric_limits<Index>::max() / 2);
    if (error != std::errc{} || std::cmp_greater(count, limit)) {
        throw BadLine(fmt::format("the number of {}, {}, is past the limit of {} (ReadLimits::{})", what,
                                  quoted(word), limit, limit_name));
    }
    return static_cast<Index>(count);
}

Index array_entries(const MatrixMarketHeader& header, Index limit) {
    const auto [rows, columns] = header.size;
    Index entries = 0;
    const bool overflow = __builtin_mul_overflow(rows, columns, &entries);
    if (!overflow && header.symmetry != Symmetry::general) {
        entries = (entries - rows) / 2 + (header.symmetry == Symmetry::skew_symmetric ? 0 : rows);
    }
    if (overflow || entries > limit) {
        throw BadLine(fmt::format("a {} x {} array is past the limit of {} entries (ReadLimits::max_entries)",
                                  rows, columns, limit));
    }
    return entries;
}

void parse_size(std::string_view line, MatrixMarketFile& file) {
    MatrixMarketHeader& header = file.header;
    const ReadLimits& limits = file.limits;
    const Index rows = count_of(take_word(line), "rows", limits.max_dimension, "max_dimension");
    const Index columns =
        file.is_vector ? 1 : count_of(take_word(line), "columns", limits.max_dimension, "max_dimension");
    header.size = {rows, columns};
    if (header.symmetry != Symmetry::general && rows != columns) {
        throw BadLine(fmt::format("a matrix with a symmetry must be square, but is {} x {}", rows, columns));
    }
    header.entries = header.format == Format::array
                         ? array_entries(header, limits.max_entries)
                         : count_of(take_word(line), "entries", limits.max_entries, "max_entries");

    if (const std::string_view extra = take_word(line); !extra.empty() && !extra.starts_with('%')) {
        throw BadLine(
            fmt::format("unexpected {} after the size{}", quoted(extra),
                        header.format == Format::array ? "; an array does not count its entries" : ""));
    }
}

/// The next line that is not blank, nor a comment once the banner has been read.
std::string_view next_content(Lines& lines, MatrixMarketFile& file) {
    const bool before_banner = file.banner_line == 0;
    for (;;) {
        const std::string_view line = lines.next();
        if (line.empty()) {
            throw BadLine(before_banner ? "the file is empty" : "the file ends before the size line");
        }
        const char first = *skip_blanks(line.data());
        if (first != '\n' && (first != '%' || before_banner)) return line;
        file.header_comment_bytes += std::ssize(line);
        if (file.header_comment_bytes > file.limits.max_comment_bytes) {
            throw BadLine(too_many_comments(file.limits));
        }
    }
}

}  // namespace

std::string too_many_comments(const ReadLimits& limits) {
    return fmt::format(
        "comments and blank lines are past the limit of {} bytes (ReadLimits::max_comment_bytes)",
        limits.max_comment_bytes);
}

void read_header(MatrixMarketFile& file) {
    Lines lines(file.source);
    try {
        parse_banner(next_content(lines, file), file);
        file.banner_line = lines.number();
        parse_size(next_content(lines, file), file);
        file.size_line = lines.number();
    } catch (const BadLine& fault) {
        file.refuse(lines.number(), fault.what());
    }
    file.source.put_back(lines.rest());
}

void check_size(Size size, std::optional<Index> entries, const ReadLimits& limits) {
    for (const auto& [count, what] : {std::pair{size.rows, "rows"}, {size.columns, "columns"}})
        count_of(std::to_string(count), what, limits.max_dimension, "max_dimension");
    if (entries) {
        count_of(std::to_string(*entries), "entries", limits.max_entries, "max_entries");
    } else {
        array_entries({.size = size}, limits.max_entries);
    }
}

}  // namespace hornbeam::detail::io
