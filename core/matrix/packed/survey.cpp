#include "core/matrix/packed/survey.hpp"

#include <algorithm>
#include <array>

namespace hornbeam::detail {
namespace {

/// A diagonal is stored if at least this fraction of the rows has an entry on it.
constexpr double least_fill = 0.125;
/// The cost of rereading a diagonal from cache, relative to reading it from memory.
constexpr double cached_read = 0.25;
/// DIA needs no gather, so it may move this many times the bytes of slices and still be faster. The second
/// factor applies while the matrix fits in cache, where bytes matter even less.
constexpr double band_allowance = 1.15;
constexpr double cached_band_allowance = 1.7;
constexpr double cache_bytes = 4e6;

using Row = std::span<const std::int32_t>;

/// The diagonals that are full enough, with the number of sampled entries on each.
std::vector<std::pair<std::int32_t, Index>> full_diagonals(const std::vector<Row>& rows, Index sampled) {
    // Open addressing, since this count is much of the cost of packing a small matrix.
    constexpr unsigned slot_bits = 11;
    std::array<std::uint16_t, 1U << slot_bits> slots{};  // 0, or 1 more than a place in `full`
    std::vector<std::pair<std::int32_t, Index>> full;
    for (const Row& row : rows) {
        for (const std::int32_t offset : row) {
            std::size_t slot = (static_cast<std::uint32_t>(offset) * 0x9e3779b9U) >> (32 - slot_bits);
            while (slots[slot] > 0 && full[slots[slot] - 1].first != offset) slot = (slot + 1) % slots.size();
            if (slots[slot] == 0) {
                if (full.size() == slots.size() / 2) return {};
                full.emplace_back(offset, 0);
                slots[slot] = static_cast<std::uint16_t>(full.size());
            }
            ++full[slots[slot] - 1].second;
        }
    }
    std::erase_if(full, [&](const auto& diagonal) {
        return static_cast<double>(diagonal.second) < least_fill * static_cast<double>(sampled);
    });
    std::ranges::sort(full);
    return full;
}

void choose_diagonals(Survey& result, const std::vector<Row>& rows, Index sampled, const Pattern& a,
                      Index value_size, int widest_band) {
    double held = 0;
    std::vector<std::int32_t> own;
    for (const auto& [offset, count] : full_diagonals(rows, sampled)) {
        own.push_back(offset);
        held += static_cast<double>(count * a.size.rows) / static_cast<double>(sampled);
    }
    if (own.empty() || std::ssize(own) > widest_band) return;
    std::vector<std::int32_t> both = own;
    for (const std::int32_t offset : own) both.push_back(-offset);
    std::ranges::sort(both);
    both.erase(std::unique(both.begin(), both.end()), both.end());
    // The sample may leave a thin diagonal just above the threshold and its mirror just below.
    const bool two_sided = a.size.rows == a.size.columns && std::ssize(both) <= widest_band &&
                           both.size() > 1 && both.size() <= own.size() + own.size() / 8;
    result.diagonals = two_sided ? both : own;

    const auto entries = static_cast<double>(a.entries);
    const auto strays = std::max(entries - held, 0.0);
    const auto diagonal_bytes = static_cast<double>(a.size.rows * value_size);
    const double stray_bytes = 2 * strays * static_cast<double>(value_size + 4);
    const double sliced_bytes =
        entries * static_cast<double>(value_size) + 4 * static_cast<double>(a.size.rows);
    const double budget =
        sliced_bytes * (sliced_bytes < cache_bytes ? cached_band_allowance : band_allowance);
    const auto count = static_cast<double>(result.diagonals.size());
    // For a small matrix, a second pass over the off-band entries would cost more than the band gains.
    if (strays > (sliced_bytes < cache_bytes ? 0.03 : 0.2) * entries) return;
    result.banded = count * diagonal_bytes + stray_bytes <= budget;
    result.mirrored = two_sided && (count + 1) / 2 * (1 + cached_read) * diagonal_bytes + stray_bytes <=
                                       (result.banded ? budget : budget / band_allowance);
}

bool few_patterns(const std::vector<Row>& rows) {
    std::vector<std::uint64_t> patterns;
    for (const Row& row : rows) {
        std::uint64_t hash = 0;
        for (const std::int32_t offset : row)
            hash = hash * 0x9e3779b97f4a7c15U + static_cast<std::uint32_t>(offset) + 1;
        if (patterns.empty() || patterns.back() != hash) patterns.push_back(hash);
    }
    std::ranges::sort(patterns);
    return 4 * (std::unique(patterns.begin(), patterns.end()) - patterns.begin()) <= std::ssize(rows);
}

}  // namespace

Survey survey(const Backend& backend, const Pattern& a, Index value_size, Regularity regularity) {
    const Index mean = divide_up(a.entries, a.size.rows);
    Survey result;
    result.longest_sliced_row = std::min<Index>(8 * mean + 32, longest_sliced_row);
    if (regularity == Regularity::none) return result;

    const Index sampled = std::min(a.size.rows, std::clamp<Index>(16384 / mean, 256, 1024));
    const Index width = std::min<Index>(3 * mean + 8, longest_sliced_row);
    const std::vector<std::int32_t> numbers = LayoutKernels::of(backend).sample(a, sampled, width);
    std::vector<Row> rows;
    rows.reserve(sampled);
    for (Index sample = 0; sample < sampled; ++sample) {
        const std::int32_t* row = &numbers[sample * (1 + width)];
        if (row[0] >= 0) rows.emplace_back(row + 1, row[0]);
    }
    choose_diagonals(result, rows, sampled, a, value_size,
                     std::min(most_diagonals, backend.tuning().widest_band));
    result.patterned = few_patterns(rows);
    return result;
}

}  // namespace hornbeam::detail
