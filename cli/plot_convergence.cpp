#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/plots.hpp"
#include "cli/svg.hpp"

namespace hornbeam::cli {
namespace {

constexpr double chart_width = 640;
constexpr double chart_height = 380;
constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                             "#e69f00", "#56b4e9", "#000000", "#999999"};

/// The least of 1, 2, 5, 10, 20 and so on that cuts `span` into at most ten steps.
Index tick_step(Index span) {
    for (Index decade = 1;; decade *= 10) {
        for (const Index step : {decade, 2 * decade, 5 * decade}) {
            if (span <= 10 * step) return step;
        }
    }
}

struct Axes {
    Index iterations = 1;
    /// Powers of ten.
    Index lowest = 0;
    Index highest = 1;

    [[nodiscard]] double x(Index iteration) const {
        return chart_width * static_cast<double>(iteration) / static_cast<double>(iterations);
    }
    /// A residual of zero lies on the lower edge.
    [[nodiscard]] double y(double exponent) const {
        return std::min(chart_height, chart_height * (static_cast<double>(highest) - exponent) /
                                          static_cast<double>(highest - lowest));
    }
};

Axes axes_for(const Convergence& history, Index columns) {
    Axes axes;
    std::optional<std::pair<double, double>> range;
    for (Index j = 0; j < columns; ++j) {
        axes.iterations = std::max(axes.iterations, std::ssize(history.residual_norms(j)) - 1);
        for (const double norm : history.residual_norms(j)) {
            if (!(norm > 0) || std::isinf(norm)) continue;
            range = range ? std::pair{std::min(range->first, norm), std::max(range->second, norm)}
                          : std::pair{norm, norm};
        }
    }
    if (!range) return axes;
    axes.lowest = static_cast<Index>(std::ceil(std::log10(range->first))) - 1;
    axes.highest = static_cast<Index>(std::floor(std::log10(range->second))) + 1;
    return axes;
}

void draw_axes(Svg& svg, const Axes& axes) {
    std::string grid;
    for (Index k = 0; k <= axes.iterations; k += tick_step(axes.iterations)) {
        grid += fmt::format("M{:.1f} 0V{}", axes.x(k), chart_height);
        svg.text(axes.x(k), chart_height + 18, "middle", std::to_string(k));
    }
    for (Index k = axes.highest; k >= axes.lowest; k -= tick_step(axes.highest - axes.lowest)) {
        grid += fmt::format("M0 {:.1f}H{}", axes.y(static_cast<double>(k)), chart_width);
        svg.text(-8, axes.y(static_cast<double>(k)) + 4, "end", fmt::format("1e{}", k));
    }
    svg.path(grid, R"(stroke="#ddd")");
    svg.text(chart_width / 2, chart_height + 40, "middle", "iteration");
    svg.side_label("‖b − Ax‖");
}

/// Of the iterations that share a pixel, it keeps the highest and the lowest, and always the last.
std::string curve(const std::vector<double>& norms, const Axes& axes) {
    const Index count =
        std::ranges::find_if_not(norms, [](double norm) { return std::isfinite(norm); }) - norms.begin();
    const Index group = axes.iterations / static_cast<Index>(chart_width) + 1;
    std::string data;
    Index drawn = -1;
    const auto visit = [&](Index k) {
        if (k <= drawn) return;
        data +=
            fmt::format("{}{:.1f} {:.1f}", data.empty() ? 'M' : 'L', axes.x(k), axes.y(std::log10(norms[k])));
        drawn = k;
    };
    for (Index first = 0; first < count; first += group) {
        const auto [low, high] =
            std::minmax_element(norms.begin() + first, norms.begin() + std::min(first + group, count));
        visit(std::min(low, high) - norms.begin());
        visit(std::max(low, high) - norms.begin());
    }
    visit(count - 1);
    // A line of no length still shows its round ends.
    return count == 1 ? data + "h0" : data;
}

}  // namespace

void plot_convergence(const std::string& file, const std::string& title, const Convergence& history,
                      const SolveResult& result) {
    const Index columns = std::min(std::ssize(result.columns), std::ssize(colours));
    Svg svg(chart_width, chart_height, title,
            fmt::format(
                "{}: {} iterations, relative residual {:.3g}{}", to_string(result.status), result.iterations,
                result.relative_residual,
                columns < std::ssize(result.columns) ? fmt::format("; the first {} columns", columns) : ""));
    const Axes axes = axes_for(history, columns);
    draw_axes(svg, axes);
    for (Index j = 0; j < columns; ++j) {
        const std::string pen = fmt::format(
            R"(fill="none" stroke="{}" stroke-width="2" stroke-linecap="round" stroke-linejoin="round")",
            colours.at(j));
        svg.path(curve(history.residual_norms(j), axes), R"(class="history" )" + pen);
        if (columns == 1) continue;
        const auto y = static_cast<double>(16 * (j + 1));
        svg.path(fmt::format("M{} {}h16", chart_width - 96, y), pen);
        svg.text(chart_width - 74, y + 4, "start", fmt::format("column {}", j + 1));
    }
    svg.write(file);
}

}  // namespace hornbeam::cli
