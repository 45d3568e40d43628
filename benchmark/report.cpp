#include "benchmark/report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <ostream>

#include "benchmark/outcomes.hpp"

namespace hornbeam::bench {
namespace {

constexpr auto table_row = "{:<11}{:<24} {:<11}{:<21}{:>10}{:>9}  {}";

std::optional<double> best_peer_seconds(const std::vector<Record>& records) {
    std::optional<double> best;
    for (const Record& record : records) {
        if (record.implementation.starts_with("hornbeam") || record.implementation == "unmirrored") continue;
        best = std::min(record.seconds, best.value_or(record.seconds));
    }
    return best;
}

/// A path's folders would push the table's columns out of line.
std::string without_folders(const std::string& problem) {
    const std::size_t slash = problem.rfind('/');
    if (slash == std::string::npos) return problem;
    return (problem.starts_with("shuffled:") ? "shuffled:" : "") + problem.substr(slash + 1);
}

}  // namespace

std::string format_seconds(double seconds) {
    if (seconds < 1e-4) return fmt::format("{:.2f} µs", seconds * 1e6);
    if (seconds < 2e-3) return fmt::format("{:.1f} µs", seconds * 1e6);
    if (seconds < 1) return fmt::format("{:.2f} ms", seconds * 1e3);
    return fmt::format("{:.3f} s", seconds);
}

Report::Report(const Settings& settings, const Executor& exec, std::ostream& out, std::ostream& errors)
    : executor_(exec.name()),
      device_(exec.description()),
      threads_(exec.threads()),
      ranks_(settings.ranks),
      json_(settings.json),
      out_(out),
      errors_(errors) {
    if (!settings.json_file.empty()) {
        file_.open(settings.json_file);
        if (!file_) throw InvalidInput(fmt::format("cannot create '{}'", settings.json_file));
    }
    if (json_) return;
    out_ << fmt::format(
                "{}\nEach time is the {} of its rounds. The ratio is the best peer's time over it.\n\n",
                device_, exec.is_host() ? "minimum" : "median")
         << fmt::format(table_row, "suite", "problem", "method", "implementation", "time", "ratio", "notes")
         << std::endl;
}

void Report::add(const Subject& subject, const std::vector<Record>& records) {
    const std::optional<double> best_peer = best_peer_seconds(records);
    for (const Record& record : records) {
        nlohmann::ordered_json line;
        line["suite"] = subject.suite;
        line["problem"] = subject.problem;
        line["executor"] = executor_;
        line["device"] = device_;
        line["implementation"] = record.implementation;
        line["method"] = nullptr;
        if (!subject.method.empty()) line["method"] = subject.method;
        line["seconds"] = record.seconds;
        line["threads"] = threads_;
        if (ranks_) line["ranks"] = *ranks_;
        if (best_peer) line["ratio"] = *best_peer / record.seconds;
        for (const Record::Field& field : record.fields) {
            std::visit([&](const auto& value) { line[field.first] = value; }, field.second);
        }

        // A file's name need not be UTF-8.
        const std::string text = line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
        if (file_.is_open() && !(file_ << text << std::endl)) throw Error("cannot write the JSON file");
        if (json_) {
            out_ << text << '\n';
            continue;
        }
        std::string row =
            fmt::format(table_row, subject.suite, without_folders(subject.problem), subject.method,
                        record.implementation, format_seconds(record.seconds),
                        best_peer ? fmt::format("{:.2f}×", *best_peer / record.seconds) : "", record.note);
        row.erase(row.find_last_not_of(' ') + 1);
        out_ << row << '\n';
    }
    if (!json_ && !records.empty()) out_ << '\n';
    if (!out_.flush()) throw Error("cannot write the results");
}

bool Report::attempt(const Subject& subject, const std::string& who, const std::function<void()>& work) {
    try {
        work();
        return true;
    } catch (const Skipped& reason) {
        notify("skipped", subject, who, reason.what());
    } catch (const std::exception& error) {
        failed_ = true;
        notify("FAILED", subject, who, error.what());
    }
    return false;
}

void Report::notify(const char* verdict, const Subject& subject, const std::string& who, const char* reason) {
    std::string line = verdict;
    for (const std::string& part : {subject.suite, subject.problem, subject.method, who}) {
        if (!part.empty()) line += " " + part;
    }
    errors_ << line << ": " << reason << std::endl;
}

}  // namespace hornbeam::bench
