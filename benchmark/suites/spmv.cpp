#include <fmt/core.h>

#include <limits>
#include <map>

#include "benchmark/checks.hpp"
#include "benchmark/peers/peers.hpp"
#include "benchmark/suites/suites.hpp"

namespace hornbeam::bench {
namespace {

constexpr int product_rounds = 15;
constexpr int cost_rounds = 5;
constexpr Index block_columns = 8;
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <Value V>
class ProductSuite {
public:
    ProductSuite(const Bench& bench, const Problem<V>& problem, const Dense<V>& x_on_host)
        : bench_(bench),
          subject_{"spmv", problem.spec},
          task_{problem, clone(bench.exec, x_on_host), Dense<V>(bench.exec, {problem.on_host.rows(), 1})},
          check_(problem.on_host, x_on_host) {}

    void run(double copy_bandwidth) {
        const std::vector<Score> scores = race_products();
        std::vector<Record> records;
        for (const Score& score : scores) {
            Record& record = records.emplace_back(record_of(score));
            record.fields.emplace_back("rows", matrix().rows());
            record.fields.emplace_back("nonzeros", matrix().nonzeros());
            if (!packed_.contains(score.name)) continue;
            describe_layout(record, copy_bandwidth);
            if (score.name != "hornbeam" || bench_.settings.products_only) continue;
            bench_.report.attempt(subject_, "packing", [&] { describe_packing(record, scores); });
            bench_.report.attempt(subject_, "8 columns", [&] { describe_blocks(record); });
        }
        bench_.report.add(subject_, records);
    }

private:
    [[nodiscard]] const Csr<V>& matrix() const { return task_.problem.on_executor; }

    [[nodiscard]] Runner product(const LinOp<V>& op, const Dense<V>& x, const Dense<V>& y) const {
        return repeat_on(bench_.exec, [op, x, y] { op.apply(x, y); });
    }

    /// For runners that all write the one product.
    [[nodiscard]] Rules product_rules(int rounds) const {
        return {.rounds = rounds,
                .poison = [this] { task_.y.fill(not_a_number); },
                .check =
                    [this](const std::string&) {
                        check_(task_.y);
                        return 0.0;
                    }};
    }

    std::vector<Score> race_products() {
        Race race(bench_, subject_);
        const auto enter = [&](const std::string& name, Packing packing) {
            race.enter(name, "", [&] {
                const auto entry = packed_.emplace(name, pack(bench_.exec, matrix(), packing)).first;
                return product(entry->second, task_.x, task_.y);
            });
        };
        enter("hornbeam", Packing::automatic);
        enter("unmirrored", Packing::unmirrored);
        if (bench_.exec.is_host()) {
            enter_plain_csr(race, task_);
            enter_eigen(race, task_);
            if constexpr (!is_complex<V>) enter_workers(race, bench_.settings, task_);
        } else if (!bench_.exec.device()) {
            race.enter("cuda", "", [&] {
                const Dense<V> y = clone(cuda_peer(), task_.y);
                const Executor& cuda = y.executor();
                const auto multiply = [a = pack(cuda, clone(cuda, matrix())), x = clone(cuda, task_.x), y] {
                    a.apply(x, y);
                };
                return handing_back(repeat_on(cuda, multiply), y, task_.y);
            });
        } else if constexpr (built_with_cuda) {
            enter_cusparse(race, task_);
        }
        return race.run(product_rules(product_rounds));
    }

    void describe_layout(Record& record, double copy_bandwidth) const {
        const Packed<V>& packed = packed_.at(record.implementation);
        const Index bytes = packed.bytes() + (packed.rows() + packed.columns()) * Index{sizeof(V)};
        const double bandwidth = static_cast<double>(bytes) / record.seconds;
        record.fields.emplace_back("layout", std::string(to_string(packed.layout())));
        record.fields.emplace_back("bytes", bytes);
        record.note = fmt::format("{}, {:.1f} GB/s", to_string(packed.layout()), bandwidth / 1e9);
        if (bench_.settings.products_only) return;
        record.fields.emplace_back("copy_bandwidth", copy_bandwidth);
        record.fields.emplace_back("bandwidth_share", bandwidth / copy_bandwidth);
        record.note += fmt::format(" = {:.0f}% of a copy's {:.1f}", 100 * bandwidth / copy_bandwidth,
                                   copy_bandwidth / 1e9);
    }

    /// The times of pack() and refresh(), in products of the fastest plain CSR: Csr::apply's or a peer's.
    void describe_packing(Record& record, const std::vector<Score>& products) const {
        const Packed<V>& refreshed = packed_.at("hornbeam");
        Packed<V> newest = refreshed;
        Race race(bench_, subject_);
        race.add("csr", product(matrix(), task_.x, task_.y));
        race.add("pack", repeat_on(bench_.exec, [&] { newest = pack(bench_.exec, matrix()); }));
        race.add("refresh", repeat_on(bench_.exec, [&] { refreshed.refresh(); }));
        Rules rules = product_rules(cost_rounds);
        rules.check = [&, check_product = rules.check](const std::string& name) {
            if (name != "csr") (name == "pack" ? newest : refreshed).apply(task_.x, task_.y);
            return check_product(name);
        };
        const std::vector<Score> scores = race.run(rules);
        const Score* own_csr = find_score(scores, "csr");
        if (own_csr == nullptr) return;

        double unit = own_csr->seconds;
        for (const char* peer : {"plain-csr", "cusparse-csr1", "cusparse-csr2"}) {
            if (const Score* score = find_score(products, peer)) unit = std::min(unit, score->seconds);
        }
        record.fields.emplace_back("csr_seconds", own_csr->seconds);
        for (const std::string name : {"pack", "refresh"}) {
            const Score* score = find_score(scores, name);
            if (score == nullptr) continue;
            record.fields.emplace_back(name + "_seconds", score->seconds);
            record.fields.emplace_back(name + "_in_csr_products", score->seconds / unit);
            record.note += fmt::format("; {} {:.1f}", name, score->seconds / unit);
        }
        record.note += " CSR products";
    }

    /// The time of a product with 8 right-hand sides, in products with one, for both orders of the block.
    void describe_blocks(Record& record) const {
        const std::optional<double> by_columns = time_block(Order::column_major);
        const std::optional<double> by_rows = time_block(Order::row_major);
        if (!by_columns || !by_rows) return;
        record.fields.emplace_back("eight_columns_in_products", *by_columns);
        record.fields.emplace_back("eight_row_major_columns_in_products", *by_rows);
        record.note += fmt::format("; 8 columns {:.1f}, row-major {:.1f} products", *by_columns, *by_rows);
    }

    [[nodiscard]] std::optional<double> time_block(Order order) const {
        const auto new_block = [&](Index rows) {
            const Size size{rows, block_columns};
            return Dense<V>(Array<V>(bench_.exec, rows * block_columns), size, strides_of(size, order));
        };
        // Each column is its own multiple of x, so that the one known product checks them all.
        const auto scale_of = [](Index column) { return static_cast<double>(Index{1} << column); };
        const Dense<V> x = new_block(matrix().columns());
        const Dense<V> y = new_block(matrix().rows());
        for (Index column = 0; column < block_columns; ++column)
            x.column(column).add(scale_of(column), task_.x);
        y.fill(not_a_number);

        Race race(bench_, subject_);
        race.add("one", product(packed_.at("hornbeam"), task_.x, task_.y));
        race.add("block", product(packed_.at("hornbeam"), x, y));
        const std::vector<Score> scores = race.run({.rounds = cost_rounds});
        if (scores.size() < 2) return std::nullopt;
        for (Index column = 0; column < block_columns; ++column) {
            task_.y.copy_from(y.column(column));
            check_(task_.y, scale_of(column));
        }
        return scores[1].seconds / scores[0].seconds;
    }

    const Bench& bench_;
    Subject subject_;
    ProductTask<V> task_;
    ProductCheck<V> check_;
    std::map<std::string, Packed<V>> packed_;
};

}  // namespace

void run_spmv(const Bench& bench, const AnyProblem& problem, double copy_bandwidth) {
    std::visit(
        [&]<Value V>(const Problem<V>& typed) {
            const Dense<V> x = probe_vector<V>(bench.exec.master(), typed.on_host.columns(), 1);
            ProductSuite<V>(bench, typed, x).run(copy_bandwidth);
        },
        problem);
}

}  // namespace hornbeam::bench
