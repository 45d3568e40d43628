// Any text is either refused with InvalidInput, or gives options that survive being written and read again.

#include <algorithm>
#include <cstdint>
#include <hornbeam/errors.hpp>
#include <hornbeam/json.hpp>

#include "test/fuzz/require.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace hornbeam;
    std::optional<SolverOptions> options;
    try {
        options = options_from_json({reinterpret_cast<const char*>(data), size});
    } catch (const InvalidInput& error) {
        const std::string_view message = error.what();
        test::require(std::ranges::none_of(message, [](unsigned char c) { return c < ' '; }),
                      "a message is one line, with no control characters");
        return 0;
    }
    const std::string written = to_json(*options);
    test::require(to_json(options_from_json(written)) == written, "written options read back the same");
    return 0;
}
