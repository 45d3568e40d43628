#include "plugins/options.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace hornbeam::plugin {

using Json = nlohmann::json;

std::string Settings::get(const std::string& path) const {
    const auto found = words_.find(path);
    return found == words_.end() ? "" : found->second;
}

void Settings::default_to_linear_multigrid() {
    set_default("method", "amg");
    if (get("method") == "amg" || get("method") == "direct") set_default("precision", "working");
}

std::string Settings::solver_json() const {
    Json tree = {{"method", "auto"}};
    for (const auto& [path, word] : words_) {
        if (path == "executor") continue;
        Json* node = &tree;
        for (std::size_t start = 0; start <= path.size();) {
            const std::size_t end = std::min(path.find('.', start), path.size());
            // A path sorts before those below it, so a method's name is there before its fields.
            if (!node->is_object() && !node->is_null()) *node = {{"method", *node}};
            node = &(*node)[path.substr(start, end - start)];
            start = end + 1;
        }
        *node = Json::accept(word) ? Json::parse(word) : Json(word);
    }
    return tree.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string Settings::preconditioner_json() const {
    return R"({"method": "gmres", "preconditioner": )" + solver_json() + '}';
}

}  // namespace hornbeam::plugin
