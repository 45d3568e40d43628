#include "core/matrix/io/decoded.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/matrix/io/scanner.hpp"

namespace hornbeam::detail::io {
namespace {

template <class Stored, class Wanted>
std::vector<Wanted> converted(const Numbers& numbers) {
    std::vector<Wanted> result(numbers.count);
    const bool is_swapped = numbers.is_big_endian != (std::endian::native == std::endian::big);
    for (Index k = 0; k < numbers.count; ++k) {
        std::array<char, sizeof(Stored)> bytes{};
        std::memcpy(bytes.data(), numbers.data + k * numbers.step * sizeof(Stored), sizeof(Stored));
        if (is_swapped) std::ranges::reverse(bytes);
        result[k] = static_cast<Wanted>(+std::bit_cast<Stored>(bytes));
    }
    return result;
}

template <class Wanted, class... Stored>
std::vector<Wanted> converted_from_any(const Numbers& numbers) {
    std::vector<Wanted> result;
    if (!((numbers.width == sizeof(Stored) && (result = converted<Stored, Wanted>(numbers), true)) || ...))
        throw BadLine(
            fmt::format("numbers of {} bytes cannot be read; save them as float64 or int64", numbers.width));
    return result;
}

template <class Wanted>
std::vector<Wanted> converted_integers(const Numbers& numbers) {
    return numbers.kind == 'i'
               ? converted_from_any<Wanted, std::int8_t, std::int16_t, std::int32_t, std::int64_t>(numbers)
               : converted_from_any<Wanted, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(
                     numbers);
}

}  // namespace

std::size_t choose_member(std::span<const Member> members, const Request& request) {
    const bool wants_matrix = request.role == FileRole::matrix;
    // The field of a MATLAB struct is called "Problem.A".
    const auto is_called = [](const Member& member, const std::string& name) {
        return member.name == name || member.name.ends_with('.' + name);
    };
    using Rule = std::function<bool(const Member&)>;
    const std::vector<Rule> named{[&](const Member& member) { return member.name == request.member; },
                                  [&](const Member& member) { return is_called(member, request.member); }};
    const std::vector<Rule> unnamed{
        [&](const Member& /*only one*/) { return true; },
        [&](const Member& member) { return is_called(member, wants_matrix ? "A" : "b"); },
        [&](const Member& member) { return member.is_sparse == wants_matrix && member.size != Size(1, 1); },
        [&](const Member& member) {
            return (member.size.rows == member.size.columns) == wants_matrix && member.size != Size(1, 1);
        }};
    for (const Rule& rule : request.member.empty() ? unnamed : named) {
        if (std::ranges::count_if(members, rule) == 1)
            return std::ranges::find_if(members, rule) - members.begin();
    }
    refuse_members(members, request);
}

void refuse_members(std::span<const Member> members, const Request& request) {
    if (members.empty()) throw BadLine("the file holds no matrix or vector of numbers");
    std::string names;
    for (const Member& member : members.first(std::min<std::size_t>(members.size(), 20)))
        names += (names.empty() ? "" : ", ") + io::quoted(member.name);
    throw BadLine(fmt::format("{}; the file holds {}; name one, as in {}:NAME",
                              request.member.empty()
                                  ? "it is not clear which array is meant"
                                  : "no single array is called " + io::quoted(request.member),
                              names, request.path));
}

Numbers Numbers::imaginary_parts() const {
    Numbers parts = *this;
    parts.data += step == 2 && count > 0 ? width : 0;
    parts.count = step == 2 ? count : 0;
    return parts;
}

std::vector<double> Numbers::as_values() const {
    return kind == 'f' ? converted_from_any<double, float, double>(*this) : converted_integers<double>(*this);
}

std::vector<Index> Numbers::as_indices() const {
    if (kind == 'f') throw BadLine("the indices are not integers");
    return converted_integers<Index>(*this);
}

std::vector<Index> expand_pointers(std::span<const Index> pointers, Index outer, Index most_entries) {
    if (std::ssize(pointers) != outer + 1)
        throw BadLine(
            fmt::format("there are {} pointers, but the size calls for {}", pointers.size(), outer + 1));
    if (pointers.front() != 0 || !std::ranges::is_sorted(pointers) || pointers.back() > most_entries)
        throw BadLine(fmt::format(
            "the pointers do not rise from the first of the {} entries to at most the last", most_entries));
    std::vector<Index> expanded(pointers.back());
    for (Index k = 0; k < outer; ++k)
        std::fill_n(expanded.data() + pointers[k], pointers[k + 1] - pointers[k], k);
    return expanded;
}

Decoded sparse_matrix(Size size, DecodedEntries entries, const ReadLimits& limits) {
    const auto count = std::min(std::ssize(entries.rows), std::ssize(entries.columns));
    check_size(size, count, limits);
    const bool is_complex = !entries.imaginary.empty();
    if (std::ssize(entries.real) < count || (is_complex && std::ssize(entries.imaginary) < count))
        throw BadLine(fmt::format("there are fewer values than the {} entries", count));
    return {{.field = is_complex ? Field::complex : Field::real, .size = size, .entries = count},
            std::move(entries)};
}

Decoded dense_matrix(Size size, DecodedEntries entries, Order order) {
    const Index count = size.rows * size.columns;
    const bool is_complex = !entries.imaginary.empty();
    for (std::vector<double>* part : {&entries.real, &entries.imaginary}) {
        if (part == &entries.imaginary && !is_complex) break;
        if (std::ssize(*part) < count)
            throw BadLine(fmt::format("the file ends after {} of {} values", part->size(), count));
        if (order == Order::column_major || size.columns == 1) continue;
        const std::vector<double> by_rows = *part;
        for (Index k = 0; k < count; ++k)
            (*part)[k % size.columns * size.rows + k / size.columns] = by_rows[k];
    }
    return {{.format = Format::array,
             .field = is_complex ? Field::complex : Field::real,
             .size = size,
             .entries = count},
            std::move(entries)};
}

}  // namespace hornbeam::detail::io
