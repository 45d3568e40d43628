#pragma once

#include "core/csr/matrix.hpp"

namespace hornbeam::detail {

/// A caller's matrix on the executor that works on it: the same arrays if the two share memory, and else a
/// copy.
template <class T>
class Resident {
public:
    Resident(const Executor& exec, std::shared_ptr<CsrMatrix<T>> source, const TransferListener& listener)
        : source_(std::move(source)) {
        const Array<Public<T>>& values = source_->values();
        if (exec.shares_memory_with(source_->executor())) {
            const Array<Public<T>> same(
                Access::storage(exec, {}, values.data(), values.storage().bytes(), false));
            local_ = std::make_unique<CsrMatrix<T>>(source_->structure().relabelled(exec), same);
        } else {
            report_transfer(listener, "matrix pattern", source_->backend(), backend_of(exec),
                            source_->structure().bytes(), [&] {
                                local_ = std::make_unique<CsrMatrix<T>>(
                                    source_->structure().clone(exec),
                                    uninitialized_array<Public<T>>(exec, values.size()));
                            });
        }
        fetch_values(listener);
    }

    [[nodiscard]] const std::shared_ptr<CsrMatrix<T>>& source() const { return source_; }
    [[nodiscard]] CsrMatrix<T>& local() const { return *local_; }

    void fetch_values(const TransferListener& listener) const {
        Backend& from = source_->backend();
        Backend& to = local_->backend();
        if (from.device() == to.device()) {
            hand_over(from, to);
            return;
        }
        report_transfer(listener, "matrix values", from, to, source_->values().storage().bytes(),
                        [&] { local_->values().copy_from(source_->values()); });
    }

    /// Of the source's values, taken where they live.
    [[nodiscard]] std::uint64_t fingerprint() const {
        const CsrMatrix<T>& reader =
            source_->backend().is_host() && local_->backend().is_host() ? *local_ : *source_;
        return reader.kernels().dense->fingerprint(source_->data().values, source_->values().size());
    }

private:
    std::shared_ptr<CsrMatrix<T>> source_;
    std::unique_ptr<CsrMatrix<T>> local_;
};

}  // namespace hornbeam::detail
