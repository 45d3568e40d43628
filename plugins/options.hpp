#pragma once

#include <map>
#include <string>

namespace hornbeam::plugin {

/// Options as a host's configuration holds them: words, under paths such as "preconditioner.sweeps". The path
/// "executor" names the executor.
class Settings {
public:
    void set(const std::string& path, const std::string& word) { words_[path] = word; }
    void set_default(const std::string& path, const std::string& word) { words_.emplace(path, word); }
    [[nodiscard]] std::string get(const std::string& path) const;

    /// Where the method is the default one: a multigrid that is linear, as the host's Krylov method needs it.
    void default_to_linear_multigrid();

    /// Whether the method decides by itself when new values call for a new preconditioner.
    [[nodiscard]] bool renews_by_itself() const {
        return get("method").empty() || get("method") == "auto" || get("auto_refresh") == "true";
    }

    [[nodiscard]] std::string solver_json() const;
    /// For hornbeam_preconditioner_create().
    [[nodiscard]] std::string preconditioner_json() const;

private:
    std::map<std::string, std::string> words_;
};

}  // namespace hornbeam::plugin
