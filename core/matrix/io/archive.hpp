#pragma once

#include <memory>
#include <optional>

#include "core/matrix/io/byte_source.hpp"

namespace hornbeam::detail::io {

/// The files of a tar or zip archive, one after another, through libarchive. A fault throws BadLine.
class Archive {
public:
    /// Throws Unsupported if libarchive is missing.
    explicit Archive(ByteSource bytes);

    /// Moves to the next regular file, and returns its path, or nothing at the end.
    std::optional<std::string> next();
    /// As a ByteSource::Read, for that file.
    std::size_t read(char* bytes, std::size_t most);

private:
    struct State;
    std::shared_ptr<State> state_;
};

}  // namespace hornbeam::detail::io
