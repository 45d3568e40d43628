#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "hornbeam/types.hpp"

namespace hornbeam::detail::io {

/// An error in what is being read. The caller that knows the file and the line converts it into InvalidInput.
class BadLine : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The bytes of a file, or of an archive's member. It never seeks, so pipes work. A failure throws BadLine.
class ByteSource {
public:
    /// Returns how many bytes it has written, and 0 at the end.
    using Read = std::function<std::size_t(char* bytes, std::size_t most)>;

    ByteSource() = default;
    explicit ByteSource(Read read) : read_(std::move(read)) {}

    /// A gzipped file is unpacked on the way. Throws InvalidInput if the file cannot be opened.
    static ByteSource open(const std::string& path);

    /// The next bytes, which are left to be read again.
    std::string_view peek(std::size_t count);
    /// As a Read.
    std::size_t read(char* bytes, std::size_t count);
    /// Returns fewer bytes only at the end. Memory grows with the bytes that are there, so `count` need not
    /// be trusted.
    std::string take(std::size_t count);

private:
    Read read_;
    std::string peeked_;
};

}  // namespace hornbeam::detail::io
