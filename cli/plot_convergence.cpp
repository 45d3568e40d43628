#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/plots.hpp"
#include "cli/report.hpp"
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

/// The norm that the first column had to reach, or 0 if its result does not tell.
double tolerated_norm(const SolveRecord& record) {
    const Stop& stop = record.decision.options.stop();
    const ColumnResult& first = record.result.columns.front();
    const double reference =
        first.relative_residual > 0 ? first.final_residual / first.relative_residual : first.initial_residual;
    const double norm = std::max(stop.tolerance.value_or(0) * reference, stop.absolute_tolerance.value_or(0));
    return std::isfinite(norm) ? norm : 0;
}

Axes axes_for(const Convergence& history, Index columns, double tolerated) {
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
    if (tolerated > 0) range = {std::min(range->first, tolerated), std::max(range->second, tolerated)};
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

void draw_tolerance(Svg& svg, const Axes& axes, double norm) {
    if (norm <= 0) return;
    const double y = axes.y(std::log10(norm));
    svg.path(fmt::format("M0 {:.1f}H{}", y, chart_width),
             R"(class="tolerance" stroke="#555" stroke-dasharray="6 4")");
    svg.text(6, y - 5, "start", "tolerance; dots are recomputed residuals");
}

/// At most one dot in every few pixels, and always the last.
void draw_true_residuals(Svg& svg, const Axes& axes, std::vector<Iteration> residuals, Index column) {
    std::erase_if(residuals, [&](const Iteration& each) {
        return each.column != column || !std::isfinite(each.residual_norm);
    });
    std::string dots;
    double free_from = 0;
    for (const Iteration& each : residuals) {
        const double x = axes.x(std::min(each.number, axes.iterations));
        if (x < free_from && &each != &residuals.back()) continue;
        dots += fmt::format("M{:.1f} {:.1f}h0", x, std::max(0.0, axes.y(std::log10(each.residual_norm))));
        free_from = x + 8;
    }
    if (dots.empty()) return;
    svg.path(dots,
             fmt::format(R"(class="true-residuals" stroke="{}" stroke-width="7" stroke-linecap="round")",
                         colours.at(column)));
}

/// A line where Auto gave up each method, and the name of the one that followed.
void draw_changes(Svg& svg, const Axes& axes, const Decision& decision) {
    if (decision.abandoned.empty()) return;
    Index start = 0;
    for (Index k = 0; k <= std::ssize(decision.abandoned); ++k) {
        const bool is_last = k == std::ssize(decision.abandoned);
        const double x = axes.x(std::min(start, axes.iterations));
        if (k > 0)
            svg.path(fmt::format("M{:.1f} 0V{}", x, chart_height),
                     R"(class="change" stroke="#555" stroke-dasharray="2 3")");
        const bool is_left = x < chart_width / 2;
        svg.text(x + (is_left ? 5 : -5), static_cast<double>(16 * (k + 1)), is_left ? "start" : "end",
                 method_chain(is_last ? decision.options : decision.abandoned[k].options));
        if (!is_last) start += decision.abandoned[k].iterations;
    }
}

}  // namespace

void plot_convergence(const std::string& file, const std::string& title, const SolveRecord& record) {
    const auto& [history, true_residuals, decision, result] = record;
    const Index columns = std::min(std::ssize(result.columns), std::ssize(colours));
    Svg svg(chart_width, chart_height, title,
            fmt::format(
                "{}: {} iterations, relative residual {:.3g}{}", to_string(result.status), result.iterations,
                result.relative_residual,
                columns < std::ssize(result.columns) ? fmt::format("; the first {} columns", columns) : ""));
    const Axes axes = axes_for(history, columns, tolerated_norm(record));
    draw_axes(svg, axes);
    draw_tolerance(svg, axes, tolerated_norm(record));
    draw_changes(svg, axes, decision);
    for (Index j = 0; j < columns; ++j) {
        const std::string pen = fmt::format(
            R"(fill="none" stroke="{}" stroke-width="2" stroke-linecap="round" stroke-linejoin="round")",
            colours.at(j));
        svg.path(curve(history.residual_norms(j), axes), R"(class="history" )" + pen);
        draw_true_residuals(svg, axes, true_residuals, j);
        if (columns == 1) continue;
        const auto y = static_cast<double>(16 * (j + 1));
        svg.path(fmt::format("M{} {}h16", chart_width - 96, y), pen);
        svg.text(chart_width - 74, y + 4, "start", fmt::format("column {}", j + 1));
    }
    svg.write(file);
}

}  // namespace hornbeam::cli
