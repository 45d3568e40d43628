// Incomplete LU by rows, with a drop tolerance and column pivoting (Saad's ILUTP, 1994). Rows share one
// budget of fill, and one of work.

#include <algorithm>
#include <numeric>
#include <queue>

#include "core/preconditioners/incomplete/host_factors.hpp"
#include "core/runtime/deadline.hpp"

namespace hornbeam::detail {
namespace {

/// Of an entry, over the largest that its row had. Past it no digit is left, and nothing is dropped any more.
constexpr double most_growth = 1e12;
/// The multiply-adds that each entry of the factors may cost. Around hubs, rows fill up before they are cut
/// short, which would take quadratic time.
constexpr double steps_per_entry = 200;
/// What it costs to open, sort and cut an entry.
constexpr double steps_per_cell = 32;
/// The entries of a hub's row of U that may bring fill.
constexpr Position hub_fill = 64;
/// What it costs to look a column up in such a row.
constexpr Index steps_per_search = 32;

template <class W>
class ThresholdElimination {
public:
    ThresholdElimination(const HostMatrix<W>& a, const Ilut& options, double rounding, Rationing rationing)
        : a_(a),
          options_(options),
          rounding_(rounding),
          rationing_(rationing),
          spare_((options.max_fill - 1) * static_cast<double>(a.entries())),
          spare_steps_(steps_per_entry * options.max_fill * static_cast<double>(a.entries())),
          longest_row_(std::max(4.0 * hub_fill, spare_steps_ / steps_per_cell / std::max(a.rows(), 1))),
          cells_(a.rows()),
          place_of_(a.rows()) {
        std::iota(place_of_.begin(), place_of_.end(), 0);
        factors_.column_sources = place_of_;
    }

    std::optional<HostFactors<W>> run() && {
        for (row_ = 0; row_ < a_.rows(); ++row_) {
            if (row_ % 16 == 0) Deadline::checkpoint();
            load();
            eliminate();
            const W inverse = 1.0 / take_pivot();
            limit_fill();
            if (rationing_ == Rationing::none && spare_ < 0) return {};
            factors_.inverse_pivots.push_back(inverse);
            for (const Node column : left_) {
                const Node place = place_of_[column];
                factors_.lower.add(place, cells_[column].value * factors_.inverse_pivots[place]);
            }
            if (is_hub(std::ssize(right_))) arrange_hub();
            for (const Node column : right_) factors_.upper.add(column, cells_[column].value * inverse);
            factors_.lower.end_row();
            factors_.upper.end_row();
        }
        for (Node& column : factors_.upper.targets) column = place_of_[column];
        factors_.upper = transposed(transposed(factors_.upper, false), false);
        return std::move(factors_);
    }

private:
    /// An entry of the row in hand, by its column in A.
    struct Cell {
        W value{};
        Node row = -1;
        bool original = false;
    };

    /// Within a factor of √2 of the modulus, at a fraction of its cost.
    static double size(W value) { return std::abs(std::real(value)) + std::abs(std::imag(value)); }

    /// Orders columns by the size of their cells.
    [[nodiscard]] auto by_size() const {
        return [this](Node column) { return std::pair(size(cells_[column].value), column); };
    }

    /// Of a row of U. Nearly every later row may have to subtract it.
    [[nodiscard]] bool is_hub(Index length) const {
        return rationing_ == Rationing::even && static_cast<double>(length) > longest_row_;
    }

    /// Puts the largest entries first, and sorts the rest by column, so that they can be searched.
    void arrange_hub() {
        const auto rest = right_.begin() + hub_fill;
        std::ranges::nth_element(right_, rest, std::greater{}, by_size());
        std::sort(rest, right_.end());
    }

    void open(Node column, W value, bool original) {
        cells_[column] = {value, row_, original};
        opened_.push_back(column);
        spare_steps_ -= steps_per_cell;
        if (place_of_[column] < row_) {
            waiting_.push(place_of_[column]);
        } else {
            right_.push_back(column);
        }
    }

    void load() {
        opened_.clear();
        left_.clear();
        right_.clear();
        top_ = 0;
        for (Position k = a_.starts[row_]; k < a_.starts[row_ + 1]; ++k) {
            open(a_.targets[k], a_.values[k], true);
            top_ = std::max(top_, size(a_.values[k]));
        }
        const Node diagonal = factors_.column_sources[row_];
        if (cells_[diagonal].row != row_) open(diagonal, W{0}, false);
    }

    [[nodiscard]] bool is_dropped(Node column) const {
        return !cells_[column].original && !(size(cells_[column].value) > options_.drop_tolerance * top_);
    }

    /// With how many fill entries the row can afford to eliminate, if their rows are like the last.
    [[nodiscard]] double affordable_rows() const {
        if (row_ == 0 || rationing_ == Rationing::none) return a_.rows();
        constexpr double fewest = 16;
        const auto length = static_cast<double>(factors_.upper.row(row_ - 1).size() + 1);
        return std::max(fewest, spare_steps_ / static_cast<double>(a_.rows() - row_) / length);
    }

    /// Whether a fill entry is not among the `most` largest of the row so far.
    bool is_crowded_out(Node column, double most) {
        if (cells_[column].original || most >= row_) return false;
        const double own = size(cells_[column].value);
        if (static_cast<double>(largest_.size()) >= most) {
            if (own <= largest_.top()) return true;
            largest_.pop();
        }
        largest_.push(own);
        return false;
    }

    /// Subtracts a multiple of a row of U. The lesser entries of a hub change only the cells that are open,
    /// where looking those up is quicker than reading the whole row.
    void subtract(Native<W> factor, Node place) {
        const HostMatrix<W>& upper = factors_.upper;
        const auto update = [&](Index k) {
            cells_[upper.targets[k]].value -= to_public(factor * to_native(upper.values[k]));
        };
        const Position begin = upper.starts[place];
        const Position end = upper.starts[place + 1];
        const Index search_steps = steps_per_search * std::ssize(opened_);
        const Position filling = is_hub(end - begin) && search_steps < end - begin ? begin + hub_fill : end;
        spare_steps_ -= filling - begin;
        for (Position k = begin; k < filling; ++k) {
            if (cells_[upper.targets[k]].row != row_) open(upper.targets[k], W{0}, false);
            update(k);
        }
        if (filling == end) return;
        const std::span rest = upper.row(place).subspan(hub_fill);
        spare_steps_ -= static_cast<double>(search_steps);
        for (const Node column : opened_) {
            const auto found = std::ranges::lower_bound(rest, column);
            if (found != rest.end() && *found == column) update(filling + (found - rest.begin()));
        }
    }

    void eliminate() {
        const double most_used = affordable_rows();
        largest_ = {};
        while (!waiting_.empty()) {
            const Node place = waiting_.top();
            waiting_.pop();
            const Node column = factors_.column_sources[place];
            if (is_dropped(column) || is_crowded_out(column, most_used)) continue;
            if (size(cells_[column].value) > most_growth * top_) {
                throw SetupFailed(
                    "Ilut's factors are unstable: their entries grow without bound; raise max_fill or "
                    "pivot_threshold, or use Direct");
            }
            left_.push_back(column);
            subtract(to_native(cells_[column].value), place);
        }
    }

    /// Removes it from the entries on the right.
    W take_pivot() {
        Node& diagonal = factors_.column_sources[row_];
        const Node best =
            std::ranges::max(right_, {}, [&](Node column) { return size(cells_[column].value); });
        if (size(cells_[diagonal].value) < options_.pivot_threshold * size(cells_[best].value)) {
            factors_.column_sources[place_of_[best]] = diagonal;
            std::swap(place_of_[best], place_of_[diagonal]);
            diagonal = best;
        }
        std::erase_if(right_, [&](Node column) { return column == diagonal || is_dropped(column); });
        spare_ -= cells_[diagonal].original ? 0 : 1;
        const W pivot = cells_[diagonal].value;
        if (size(pivot) > rounding_ * top_) return pivot;
        ++factors_.replaced_pivots;
        return std::real(pivot) < 0 ? -top_ : top_;
    }

    void limit_fill() {
        const auto rows_left = static_cast<double>(a_.rows() - row_);
        const double allowed = std::max(0.0, std::min(spare_, 2 * spare_ / rows_left));
        fill_.clear();
        for (const std::vector<Node>* side : {&left_, &right_}) {
            std::ranges::copy_if(*side, std::back_inserter(fill_),
                                 [&](Node column) { return !cells_[column].original; });
        }
        if (rationing_ == Rationing::even && static_cast<double>(fill_.size()) > allowed) {
            const auto cut = fill_.begin() + static_cast<Index>(allowed);
            std::ranges::nth_element(fill_, cut, std::greater{}, by_size());
            std::for_each(cut, fill_.end(), [&](Node column) { cells_[column].value = 0; });
            fill_.erase(cut, fill_.end());
            for (std::vector<Node>* side : {&left_, &right_})
                std::erase_if(*side, [&](Node column) { return is_dropped(column); });
        }
        spare_ -= static_cast<double>(fill_.size());
    }

    const HostMatrix<W>& a_;
    const Ilut& options_;
    double rounding_;
    Rationing rationing_;
    double spare_;  ///< The entries that may still be added to those of A.
    double spare_steps_;
    double longest_row_;  ///< No row can afford to open more cells, on average.
    std::vector<Cell> cells_;
    std::vector<Node> place_of_;
    HostFactors<W> factors_;  ///< Until the end, `upper` has the columns of A.

    Node row_ = 0;
    double top_ = 0;
    std::priority_queue<Node, std::vector<Node>, std::greater<>> waiting_;  ///< Places.
    std::priority_queue<double, std::vector<double>, std::greater<>>
        largest_;  ///< Sizes of fill on the left.
    std::vector<Node> opened_;
    std::vector<Node> left_;
    std::vector<Node> right_;
    std::vector<Node> fill_;
};

}  // namespace

template <class W>
std::optional<HostFactors<W>> threshold_factors(const HostMatrix<W>& a, const Ilut& options, double rounding,
                                                Rationing rationing) {
    return ThresholdElimination<W>(a, options, rounding, rationing).run();
}

template std::optional<HostFactors<double>> threshold_factors(const HostMatrix<double>&, const Ilut&, double,
                                                              Rationing);
template std::optional<HostFactors<std::complex<double>>> threshold_factors(
    const HostMatrix<std::complex<double>>&, const Ilut&, double, Rationing);

}  // namespace hornbeam::detail
