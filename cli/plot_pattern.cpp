#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/plots.hpp"
#include "cli/svg.hpp"

namespace hornbeam::cli {
namespace {

constexpr double longer_side = 600;
constexpr double shortest_side = 24;
constexpr Index most_cells = 300;
/// From the emptiest cell that has an entry to the fullest.
constexpr std::array shades{"#9ecae1", "#4292c6", "#2171b5", "#08306b"};

/// The entries in each square of `side` rows and columns.
struct Cells {
    Index side;
    Size size;
    std::vector<Index> counts = std::vector<Index>(size.rows * size.columns);
};

template <class Visit>
void with_indices(const IndexArray& indices, Visit visit) {
    indices.type() == IndexType::int32 ? visit(indices.as<std::int32_t>().data())
                                       : visit(indices.as<Index>().data());
}

Cells count_entries(Size size, const IndexArray& row_ptrs, const IndexArray& col_idxs) {
    const auto groups = [](Index count, Index each) { return std::max<Index>((count + each - 1) / each, 1); };
    const Index side = groups(std::max(size.rows, size.columns), most_cells);
    Cells cells{side, {groups(size.rows, side), groups(size.columns, side)}};
    with_indices(row_ptrs, [&](const auto* starts) {
        with_indices(col_idxs, [&](const auto* columns) {
            for (Index row = 0; row < size.rows; ++row) {
                Index* line = &cells.counts[row / side * cells.size.columns];
                for (Index k = starts[row]; k < starts[row + 1]; ++k) ++line[columns[k] / side];
            }
        });
    });
    return cells;
}

/// For each shade, a rectangle for each run of cells in a line.
std::array<std::string, shades.size()> outlines_of(const Cells& cells) {
    const double fullest = std::log1p(static_cast<double>(std::ranges::max(cells.counts)));
    const auto shade_at = [&](Index row, Index column) {
        const auto count = static_cast<double>(cells.counts[row * cells.size.columns + column]);
        return count == 0 ? -1 : static_cast<int>(std::ceil(std::log1p(count) / fullest * shades.size())) - 1;
    };
    std::array<std::string, shades.size()> outlines;
    for (Index row = 0; row < cells.size.rows; ++row) {
        for (Index first = 0, end = 0; first < cells.size.columns; first = end) {
            const int shade = shade_at(row, first);
            while (end < cells.size.columns && shade_at(row, end) == shade) ++end;
            if (shade >= 0)
                outlines.at(shade) += fmt::format("M{0} {1}h{2}v1h-{2}z", first, row, end - first);
        }
    }
    return outlines;
}

}  // namespace

void plot_pattern(const std::string& file, const std::string& title, Size size, const IndexArray& row_ptrs,
                  const IndexArray& col_idxs) {
    const Cells cells = count_entries(size, row_ptrs, col_idxs);
    const auto across = static_cast<double>(cells.size.columns);
    const auto down = static_cast<double>(cells.size.rows);
    const double width = std::max(std::round(longer_side * across / std::max(across, down)), shortest_side);
    const double height = std::max(std::round(longer_side * down / std::max(across, down)), shortest_side);
    Svg svg(width, height, title,
            fmt::format("{} × {}, {} entries{}", size.rows, size.columns, col_idxs.size(),
                        cells.side > 1
                            ? fmt::format("; a dot is {0} × {0}, and darker where it holds more", cells.side)
                            : ""));
    const auto outlines = outlines_of(cells);
    for (std::size_t k = 0; k < shades.size(); ++k) {
        svg.path(
            outlines.at(k),
            fmt::format(
                R"svg(class="entries" fill="{}" shape-rendering="crispEdges" transform="scale({:.6g} {:.6g})")svg",
                shades.at(k), width / across, height / down));
    }
    svg.text(-8, 10, "end", "1");
    svg.text(-8, height, "end", std::to_string(size.rows));
    svg.text(0, height + 18, "start", "1");
    svg.text(width, height + 18, width > 100 ? "end" : "start", std::to_string(size.columns));
    svg.write(file);
}

}  // namespace hornbeam::cli
