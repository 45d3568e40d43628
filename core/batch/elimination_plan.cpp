#include "core/batch/elimination_plan.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/system/ordering/find_order.hpp"
#include "core/system/ordering/transversal.hpp"

namespace hornbeam::detail {
namespace {

using Task = SlotProgram::Task;
using Term = SlotProgram::Term;

/// Takes tasks in an order in which they could run, and puts each into the earliest stage.
class ProgramWriter {
public:
    explicit ProgramWriter(int slots) : ready_after_(slots) {}

    void add(int target, int finish, std::vector<Term>& terms) {
        if (terms.empty() && finish == Task::keeps) return;
        int stage = finish >= 0 ? ready_after_[finish] : 0;
        for (const Term term : terms)
            stage = std::max({stage, ready_after_[term.left], ready_after_[term.right]});
        ready_after_[target] = stage + 1;
        if (std::ssize(stages_) == stage) stages_.emplace_back();
        Stage& own = stages_[stage];
        const auto first = static_cast<int>(own.terms.size());
        own.terms.insert(own.terms.end(), terms.begin(), terms.end());
        own.tasks.push_back({target, finish, first, static_cast<int>(own.terms.size())});
        terms.clear();
    }

    [[nodiscard]] SlotProgram upload(Backend& backend, UploadedArrays& arrays) const {
        std::vector<int> starts{0};
        Stage all;
        for (const Stage& stage : stages_) {
            const auto before = static_cast<int>(all.terms.size());
            for (const Task& task : stage.tasks)
                all.tasks.push_back(
                    {task.target, task.finish, before + task.first_term, before + task.end_term});
            all.terms.insert(all.terms.end(), stage.terms.begin(), stage.terms.end());
            starts.push_back(static_cast<int>(all.tasks.size()));
        }
        return {static_cast<int>(stages_.size()), arrays.add(backend, starts), arrays.add(backend, all.tasks),
                arrays.add(backend, all.terms)};
    }

private:
    struct Stage {
        std::vector<Task> tasks;
        std::vector<Term> terms;
    };

    std::vector<int> ready_after_;
    std::vector<Stage> stages_;
};

void append_row(HostGraph& graph, std::span<const Node> columns) {
    graph.targets.insert(graph.targets.end(), columns.begin(), columns.end());
    graph.starts.push_back(static_cast<Position>(graph.targets.size()));
}

std::span<const Node> right_of_diagonal(const HostGraph& graph, Node row) {
    const std::span<const Node> all = graph.row(row);
    return {std::ranges::upper_bound(all, row), all.end()};
}

/// For each unknown, the row that is to hold its pivot: its own, unless the diagonal has gaps.
std::vector<Node> pivot_rows(const HostGraph& graph) {
    std::vector<Node> own(graph.rows());
    std::iota(own.begin(), own.end(), 0);
    if (std::ranges::all_of(own, [&](Node i) { return std::ranges::binary_search(graph.row(i), i); }))
        return own;
    const std::vector<Node> matched = transversal(graph);
    return matched.empty() ? own : matched;
}

}  // namespace

std::optional<EliminationPlan> EliminationPlan::complete(const BatchPattern& pattern, Backend& host,
                                                         Index most_multiply_adds) {
    const int rows = pattern.rows();
    const std::vector<Node> row_of = pivot_rows(pattern.distinct);
    HostGraph matched;
    for (const Node row : row_of) append_row(matched, pattern.distinct.row(row));
    const TransferListener no_listener;
    const Graph view{rows, rows, matched.entries(), matched.starts.data(), matched.targets.data()};
    const std::vector<Node> order = find_order(host, {host, no_listener}, view, Ordering::amd).to_vector();

    EliminationPlan plan;
    plan.row_places_.resize(rows);
    plan.column_places_.resize(rows);
    for (int place = 0; place < rows; ++place)
        plan.column_places_[order[place]] = plan.row_places_[row_of[order[place]]] = place;

    std::vector<std::uint64_t> marks(divide_up(rows, 64));
    const auto mark = [&](Node column) { marks[column / 64] |= std::uint64_t{1} << column % 64; };
    std::vector<Node> columns;
    for (int row = 0; row < rows; ++row, columns.clear()) {
        mark(row);
        for (const Node column : matched.row(order[row])) mark(plan.column_places_[column]);
        for (std::size_t word = 0; word < marks.size(); ++word) {
            while (marks[word] != 0) {
                const Node column =
                    columns.emplace_back(static_cast<Node>(64 * word) + std::countr_zero(marks[word]));
                marks[word] &= marks[word] - 1;
                if (column >= row) continue;
                std::ranges::for_each(right_of_diagonal(plan.factors_, column), mark);
                plan.multiply_adds_ += std::ssize(right_of_diagonal(plan.factors_, column));
            }
        }
        if (plan.multiply_adds_ > most_multiply_adds) return {};
        append_row(plan.factors_, columns);
    }
    plan.split_off_tail();
    return plan;
}

EliminationPlan EliminationPlan::incomplete(const BatchPattern& pattern) {
    EliminationPlan plan;
    for (int row = 0; row < pattern.rows(); ++row) {
        std::vector<Node> columns;
        std::ranges::set_union(pattern.distinct.row(row), std::array{row}, std::back_inserter(columns));
        append_row(plan.factors_, columns);
        plan.row_places_.push_back(row);
    }
    plan.column_places_ = plan.row_places_;
    return plan;
}

/// Dense loops need no indices and few stages, which repays some zeros.
void EliminationPlan::split_off_tail() {
    constexpr double least_density = 0.85;
    constexpr int least_tail = 3;
    const int rows = factors_.rows();
    std::vector<Index> by_pivot(rows);
    for (int row = 0; row < rows; ++row) {
        for (const Node column : factors_.row(row)) ++by_pivot[std::min(row, column)];
    }
    Index entries = 0;
    for (int size = 1; size <= rows; ++size) {
        entries += by_pivot[rows - size];
        if (size >= least_tail && static_cast<double>(entries) >= least_density * size * size) tail_ = size;
    }
    HostGraph sparse;
    for (int row = 0; row < rows; ++row) {
        const std::span<const Node> all = factors_.row(row);
        append_row(sparse,
                   row < head() ? all : std::span(all.begin(), std::ranges::lower_bound(all, head())));
    }
    factors_ = std::move(sparse);
}

int EliminationPlan::slot_of(int row, int column) const {
    if (row >= head() && column >= head())
        return head_slots() + (row - head()) * tail_pitch() + column - head();
    const std::span<const Node> own = factors_.row(row);
    const auto found = std::ranges::lower_bound(own, column);
    return found != own.end() && *found == column ? static_cast<int>(&*found - factors_.targets.data()) : -1;
}

EliminationView EliminationPlan::upload(const BatchPattern& pattern, Backend& backend,
                                        UploadedArrays& arrays) const {
    const int rows = factors_.rows();
    const int y = factor_slots();
    ProgramWriter factor(y + rows);
    ProgramWriter forward(y + rows);
    ProgramWriter backward(y + rows);
    std::vector<std::vector<Term>> by_column(rows);
    std::vector<Term> terms;
    for (int row = 0; row < rows; ++row) {
        for (const Node column : factors_.row(row)) {
            const int slot = slot_of(row, column);
            const int finish = column < row    ? slot_of(column, column)
                               : column == row ? Task::inverts
                                               : Task::keeps;
            factor.add(slot, finish, by_column[column]);
            if (column >= row) continue;
            terms.push_back({slot, y + column});
            int upper = finish;
            for (const Node target : right_of_diagonal(factors_, column)) {
                ++upper;
                if (slot_of(row, target) >= 0) by_column[target].push_back({slot, upper});
            }
        }
        for (int column = head(); column < rows && row >= head(); ++column)
            factor.add(slot_of(row, column), Task::keeps, by_column[column]);
        forward.add(y + row, Task::keeps, terms);
    }
    for (int row = head() - 1; row >= 0; --row) {
        for (const Node column : right_of_diagonal(factors_, row))
            terms.push_back({slot_of(row, column), y + column});
        backward.add(y + row, slot_of(row, row), terms);
    }
    std::vector<int> entry_slots;
    for (int row = 0; row < rows; ++row) {
        for (int k = pattern.starts[row]; k < pattern.starts[row + 1]; ++k)
            entry_slots.push_back(slot_of(row_places_[row], column_places_[pattern.columns[k]]));
    }
    return {.factor_slots = y,
            .tail = tail_,
            .tail_start = head_slots(),
            .tail_pitch = tail_pitch(),
            .entry_slots = arrays.add(backend, entry_slots),
            .row_places = arrays.add(backend, row_places_),
            .column_places = arrays.add(backend, column_places_),
            .factor = factor.upload(backend, arrays),
            .forward = forward.upload(backend, arrays),
            .backward = backward.upload(backend, arrays)};
}

}  // namespace hornbeam::detail
