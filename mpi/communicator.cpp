#include "mpi/communicator.hpp"

#include <array>

#include "mpi/cuda_support.hpp"
#include "mpi/mumps.hpp"

namespace hornbeam::detail {
namespace {

enum Tag { halo_tag, list_tag };

/// MPI counts in an int, so longer messages go in pieces.
constexpr Index most_message_bytes = Index{1} << 30U;

int count_of(std::size_t size) {
    if (!std::in_range<int>(size))
        throw Unsupported("one message between two ranks has over 2^31 - 1 numbers");
    return static_cast<int>(size);
}

class MpiCommunicator final : public FactoringCommunicator {
public:
    /// Takes over `owned`.
    explicit MpiCommunicator(MPI_Comm owned) : comm_(owned) {
        MPI_Comm_rank(comm_, &rank_);
        MPI_Comm_size(comm_, &size_);
    }
    MpiCommunicator(const MpiCommunicator&) = delete;
    MpiCommunicator& operator=(const MpiCommunicator&) = delete;
    /// An object in main() may outlive MPI_Finalize, after which nothing can be freed.
    ~MpiCommunicator() override {
        if (!is_finalized()) MPI_Comm_free(&comm_);
    }

    [[nodiscard]] MPI_Comm handle() const { return comm_; }
    [[nodiscard]] int rank() const override { return rank_; }
    [[nodiscard]] int size() const override { return size_; }
    [[nodiscard]] bool takes_device_memory() const override { return is_cuda_aware_; }

    void sum(std::span<double> values) override {
        check_mpi(
            MPI_Allreduce(MPI_IN_PLACE, values.data(), count_of(values.size()), MPI_DOUBLE, MPI_SUM, live()));
    }

    void start_sum(std::span<double> values) override {
        check_mpi(MPI_Iallreduce(MPI_IN_PLACE, values.data(), count_of(values.size()), MPI_DOUBLE, MPI_SUM,
                                 live(), &sums_.emplace_back()));
    }

    void finish_sum() override {
        check_mpi(MPI_Waitall(1, &sums_.back(), MPI_STATUSES_IGNORE));
        sums_.pop_back();
    }

    void all_reduce_max(std::span<Index> values) override {
        check_mpi(MPI_Allreduce(MPI_IN_PLACE, values.data(), count_of(values.size()), MPI_INT64_T, MPI_MAX,
                                live()));
    }

    std::vector<Index> gather(Index value) override {
        std::vector<Index> values(size_);
        check_mpi(MPI_Allgather(&value, 1, MPI_INT64_T, values.data(), 1, MPI_INT64_T, live()));
        return values;
    }

    void broadcast(std::string& text, int root) override {
        Index length = std::ssize(text);
        check_mpi(MPI_Bcast(&length, 1, MPI_INT64_T, root, live()));
        text.resize(length);
        check_mpi(MPI_Bcast(text.data(), count_of(text.size()), MPI_CHAR, root, comm_));
    }

    std::shared_ptr<Communicator> split(int colour) override {
        MPI_Comm part = MPI_COMM_NULL;
        check_mpi(MPI_Comm_split(live(), colour, rank_, &part));
        return std::make_shared<MpiCommunicator>(part);
    }

    /// The non-blocking consensus (NBX) of Hoefler, Siebert and Lumsdaine (2010). A rank enters the barrier
    /// once its own messages have been received, and keeps receiving until all ranks have entered.
    ListsByRank deliver(const ListsByRank& outgoing) override {
        std::vector<MPI_Request> pending;
        for (const auto& [rank, list] : outgoing) {
            if (list.empty()) continue;
            check_mpi(MPI_Issend(list.data(), count_of(list.size()), MPI_INT64_T, rank, list_tag, live(),
                                 &pending.emplace_back()));
        }
        ListsByRank incoming;
        receive_until_done(pending, incoming);
        pending.resize(1);
        check_mpi(MPI_Ibarrier(comm_, pending.data()));
        receive_until_done(pending, incoming);
        return incoming;
    }

    void start_messages(std::span<const Message> sends, std::span<const Message> receives) override {
        in_pieces(receives, [&](std::byte* data, int bytes, int rank, MPI_Request* request) {
            return MPI_Irecv(data, bytes, MPI_BYTE, rank, halo_tag, comm_, request);
        });
        in_pieces(sends, [&](std::byte* data, int bytes, int rank, MPI_Request* request) {
            return MPI_Isend(data, bytes, MPI_BYTE, rank, halo_tag, comm_, request);
        });
    }

    void finish_messages() override {
        check_mpi(MPI_Waitall(count_of(messages_.size()), messages_.data(), MPI_STATUSES_IGNORE));
        messages_.clear();
    }

private:
    void make_factors([[maybe_unused]] Place place) override {
#ifdef HORNBEAM_WITH_MUMPS
        make_mumps_factors(*this, place);
#endif
    }

    /// Throws after MPI_Finalize, where MPI itself would abort. Every library call starts with a collective,
    /// so checking in those is enough.
    [[nodiscard]] MPI_Comm live() const {
        if (is_finalized())
            throw InvalidInput("MPI has been finalized; only destroying Hornbeam's objects is safe now");
        return comm_;
    }

    template <class Start>
    void in_pieces(std::span<const Message> messages, Start start) {
        for (const Message& message : messages) {
            for (Index done = 0; done < message.bytes; done += most_message_bytes) {
                const auto bytes = static_cast<int>(std::min(most_message_bytes, message.bytes - done));
                check_mpi(start(message.data + done, bytes, message.rank, &messages_.emplace_back()));
            }
        }
    }

    void receive_until_done(std::vector<MPI_Request>& pending, ListsByRank& incoming) {
        for (int done = 0; done == 0;) {
            int has_message = 0;
            MPI_Status message_status;
            check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, list_tag, comm_, &has_message, &message_status));
            if (has_message != 0) {
                int count = 0;
                MPI_Get_count(&message_status, MPI_INT64_T, &count);
                std::vector<Index>& list = incoming[message_status.MPI_SOURCE];
                list.resize(count);
                check_mpi(MPI_Recv(list.data(), count, MPI_INT64_T, message_status.MPI_SOURCE, list_tag,
                                   comm_, MPI_STATUS_IGNORE));
            }
            check_mpi(MPI_Testall(count_of(pending.size()), pending.data(), &done, MPI_STATUSES_IGNORE));
        }
    }

    MPI_Comm comm_;
    int rank_ = 0;
    int size_ = 1;
    bool is_cuda_aware_ = is_cuda_aware();
    std::vector<MPI_Request> sums_;
    std::vector<MPI_Request> messages_;
};

using Share = std::shared_ptr<Communicator>;

/// The attribute key under which the user's communicator holds a shared_ptr to its duplicate.
int attribute_key() {
    static const int key = [] {
        const auto release = [](MPI_Comm /*comm*/, int /*key*/, void* share, void* /*state*/) {
            delete static_cast<Share*>(share);
            return int{MPI_SUCCESS};
        };
        int made = MPI_KEYVAL_INVALID;
        check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release, &made, nullptr));
        return made;
    }();
    return key;
}

void require_usable(MPI_Comm comm) {
    int started = 0;
    MPI_Initialized(&started);
    if (started == 0 || is_finalized())
        throw InvalidInput("MPI is not running; Hornbeam leaves MPI_Init and MPI_Finalize to its caller");
    if (comm == MPI_COMM_NULL) throw InvalidInput("the communicator is MPI_COMM_NULL");
    int joins_two_groups = 0;
    check_mpi(MPI_Comm_test_inter(comm, &joins_two_groups));
    if (joins_two_groups != 0) throw Unsupported("the communicator is an intercommunicator; merge it first");
}

}  // namespace

bool is_finalized() {
    int finalized = 0;
    MPI_Finalized(&finalized);
    return finalized != 0;
}

void check_mpi(int code) {
    if (code == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    throw Error("MPI failed: " + std::string(text.data(), length));
}

std::shared_ptr<Communicator> communicator_of(MPI_Comm comm) {
    require_usable(comm);
    int size = 1;
    MPI_Comm_size(comm, &size);
    if (size == 1) return nullptr;
    Share* kept = nullptr;
    int found = 0;
    check_mpi(MPI_Comm_get_attr(comm, attribute_key(), &kept, &found));
    if (found != 0) return *kept;
    MPI_Comm duplicate = MPI_COMM_NULL;
    check_mpi(MPI_Comm_dup(comm, &duplicate));
    Share made = std::make_shared<MpiCommunicator>(duplicate);
    check_mpi(MPI_Comm_set_attr(comm, attribute_key(), new Share(made)));
    return made;
}

MPI_Comm handle_of(const Communicator& communicator) {
    return static_cast<const MpiCommunicator&>(communicator).handle();
}

}  // namespace hornbeam::detail
