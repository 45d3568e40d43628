#pragma once

#include <string>

namespace hornbeam::cli {

/// Paragraphs of --help. The first two come from the library's own lists.
std::string problems_help();
std::string methods_help();
std::string exit_status_help();

}  // namespace hornbeam::cli
