#include "core/distributed/shared_memory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>

namespace hornbeam::detail {

std::shared_ptr<std::byte> share_memory(Communicator& ranks, Index bytes) {
    const bool creates = ranks.rank() == 0;
    std::string name =
        fmt::format("/hornbeam-{}-{}", getpid(), std::chrono::steady_clock::now().time_since_epoch().count());
    int file = creates ? shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR) : -1;
    // The pages are reserved now, since a full /dev/shm would otherwise show as a SIGBUS.
    const bool has_room = !creates || (file >= 0 && posix_fallocate(file, 0, bytes) == 0);
    ranks.broadcast(name, 0);
    if (!creates) file = shm_open(name.c_str(), O_RDWR, 0);
    void* address = file >= 0 && has_room ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                                          : MAP_FAILED;
    Index has_failed = address == MAP_FAILED ? 1 : 0;
    ranks.all_reduce_max({&has_failed, 1});
    if (file >= 0) close(file);
    if (file >= 0 && creates) shm_unlink(name.c_str());
    if (address == MAP_FAILED) return nullptr;
    std::shared_ptr<std::byte> memory(static_cast<std::byte*>(address),
                                      [bytes](std::byte* mapped) { munmap(mapped, bytes); });
    return has_failed != 0 ? nullptr : memory;
}

}  // namespace hornbeam::detail
