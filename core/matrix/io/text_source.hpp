#pragma once

#include <vector>

#include "core/matrix/io/byte_source.hpp"

namespace hornbeam::detail::io {

/// Reads text in blocks of whole lines.
class TextSource {
public:
    static constexpr std::size_t max_line_bytes = 1'000'000;

    explicit TextSource(ByteSource bytes = {}) : bytes_(std::move(bytes)) {}

    /// The next block of lines, held in `buffer`, or empty at the end of the file. The last byte is always
    /// '\n'. Block boundaries depend only on the text. A BadLine refers to the first line of the block.
    std::string_view next_block(std::vector<char>& buffer);

    /// Makes the unused end of the last block the next block.
    void put_back(std::string_view lines) { put_back_ = lines; }

private:
    ByteSource bytes_;
    std::string put_back_;
    std::string unfinished_line_;
    bool at_end_ = false;
};

/// Hands out a source's lines one by one.
class Lines {
public:
    explicit Lines(TextSource& source) : source_(source) {}

    /// The next line with its '\n', or nothing at the end. The first has no byte order mark.
    std::string_view next();

    [[nodiscard]] Index number() const { return number_; }
    [[nodiscard]] std::string_view rest() const { return rest_; }

private:
    TextSource& source_;
    std::vector<char> buffer_;
    std::string_view rest_;
    Index number_ = 0;
};

}  // namespace hornbeam::detail::io
