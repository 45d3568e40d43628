#include "core/matrix/io/byte_source.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>

#include "hornbeam/errors.hpp"

namespace hornbeam::detail::io {
namespace {

std::size_t read_unpacked(gzFile file, const std::string& path, char* bytes, std::size_t most) {
    const int got = gzread(file, bytes, static_cast<unsigned>(std::min(most, std::size_t{1} << 30)));
    if (got > 0) return static_cast<std::size_t>(got);

    int status = Z_OK;
    std::string_view cause = gzerror(file, &status);
    if (status == Z_OK) return 0;
    if (status == Z_BUF_ERROR) throw BadLine("the gzip data is cut short");
    if (cause.starts_with(path + ": ")) cause.remove_prefix(path.size() + 2);
    throw BadLine(status == Z_DATA_ERROR ? fmt::format("the gzip data is damaged ({})", cause)
                                         : fmt::format("the file cannot be read: {}", cause));
}

}  // namespace

ByteSource ByteSource::open(const std::string& path) {
    gzFile opened = gzopen(path.c_str(), "rbe");
    if (opened == nullptr)
        throw InvalidInput(fmt::format("cannot open {}: {}", path, std::generic_category().message(errno)));
    const std::shared_ptr<gzFile_s> file(opened, gzclose);
    gzbuffer(opened, 1U << 16);
    return ByteSource(
        [file, path](char* bytes, std::size_t most) { return read_unpacked(file.get(), path, bytes, most); });
}

std::string_view ByteSource::peek(std::size_t count) {
    if (const std::size_t held = peeked_.size(); held < count) {
        std::string more(count - held, '\0');
        peeked_.append(more, 0, read_(more.data(), more.size()));
    }
    return std::string_view(peeked_).substr(0, count);
}

std::size_t ByteSource::read(char* bytes, std::size_t count) {
    const std::size_t held = peeked_.copy(bytes, count);
    peeked_.erase(0, held);
    return held > 0 || count == 0 ? held : read_(bytes, count);
}

std::string ByteSource::take(std::size_t count) {
    std::string bytes;
    for (std::size_t size = 0; size < count;) {
        if (size == bytes.size()) bytes.resize(std::min(count, std::max(8 * size, std::size_t{1} << 20)));
        const std::size_t got = read(bytes.data() + size, bytes.size() - size);
        if (got == 0) return bytes.substr(0, size);
        size += got;
    }
    return bytes;
}

}  // namespace hornbeam::detail::io
