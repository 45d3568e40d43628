#include "core/matrix/io/text_source.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hornbeam::detail::io {
namespace {

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
// A fuzzer's short inputs should span several blocks too.
constexpr std::size_t block_bytes = 64;
#else
// Small enough that a block and the entries made from it stay in a core's cache.
constexpr std::size_t block_bytes = std::size_t{1} << 18;
#endif
static_assert(block_bytes <= TextSource::max_line_bytes, "only a line that spans two reads is measured");

}  // namespace

std::string_view TextSource::next_block(std::vector<char>& buffer) {
    if (!put_back_.empty()) {
        buffer.assign(put_back_.begin(), put_back_.end());
        put_back_.clear();
        return {buffer.data(), buffer.size()};
    }
    while (!at_end_) {
        const std::size_t held = unfinished_line_.size();
        if (buffer.size() < held + block_bytes) buffer.resize(held + block_bytes);
        std::copy_n(unfinished_line_.data(), held, buffer.data());
        const std::string_view text(buffer.data(), held + bytes_.read(buffer.data() + held, block_bytes));

        if (text.size() == held) {
            at_end_ = true;
            buffer[held] = '\n';
            return {buffer.data(), held == 0 ? 0 : held + 1};
        }
        if (std::min(text.find('\n', held), text.size()) > max_line_bytes) {
            throw BadLine(fmt::format(
                "the line is longer than the limit of {} bytes; lines end in LF or CR LF", max_line_bytes));
        }
        const std::size_t whole_lines = text.rfind('\n') + 1;
        unfinished_line_ = text.substr(whole_lines);
        if (whole_lines > 0) return text.substr(0, whole_lines);
    }
    return {};
}

std::string_view Lines::next() {
    ++number_;
    if (rest_.empty()) rest_ = source_.next_block(buffer_);
    std::string_view line = rest_.substr(0, rest_.find('\n') + 1);
    rest_.remove_prefix(line.size());
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (number_ == 1 && line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    if (line.empty() && number_ > 1) --number_;
    return line;
}

}  // namespace hornbeam::detail::io
