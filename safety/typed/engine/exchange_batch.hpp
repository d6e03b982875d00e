// The transfers of one exchange(). The destructor returns only when none of them can access its buffer any more.
#pragma once

#include <exception>

#include "safety/typed/encodings/erased_buffers.hpp"
#include "safety/typed/engine/operation_handle.hpp"
#include "safety/typed/header_elision/headerless_path.hpp"

namespace mpisafe::typed::detail {

class Engine;

// Call validate() for every transfer, then prepare(), then start() for every transfer, then finish().
class ExchangeBatch {
public:
    // `runs_user_code` is true if the caller's code runs between start() and finish(), and so may use the engine.
    ExchangeBatch(Engine& engine, HeaderlessPath& headerless, int rank_count, bool runs_user_code)
        : engine_(engine), headerless_(headerless), rank_count_(rank_count), use_fast_path_(!runs_user_code) {}
    ExchangeBatch(const ExchangeBatch&) = delete;
    ExchangeBatch& operator=(const ExchangeBatch&) = delete;
    ~ExchangeBatch();

    void validate(const SendBuffer& /*buffer*/, int dest, int tag) {
        if (!is_ordinary(dest, tag)) validate_rank_and_tag(dest, tag, false);
        ++send_count_;
    }

    void validate(const ReceiveBuffer& /*buffer*/, int source, int tag) {
        if (!is_ordinary(source, tag)) validate_rank_and_tag(source, tag, true);
        ++receive_count_;
    }

    void prepare();

    void start(const SendBuffer& buffer, int dest, int tag) {
        if (!use_fast_path_ || !headerless_.try_begin_send({{dest, tag}, buffer.type, buffer.count}))
            return start_operation(buffer, dest, tag);
        fast_sends_.push_back(headerless_.transport.start_send({dest, tag, Channel::header}, buffer.as_bytes()));
    }

    void start(const ReceiveBuffer& buffer, int source, int tag) {
        if (!use_fast_path_ || !receives_.empty() ||
            !headerless_.receiver_table.guarantees({{source, tag}, buffer.type, buffer.count}))
            return start_operation(buffer, source, tag);
        const Transport::Handle handle =
            headerless_.transport.start_receive({source, tag, Channel::header}, buffer.as_writable_bytes());
        fast_receives_.push_back(handle);
        fast_buffers_.push_back(buffer);
        statuses_.push_back({source, tag, buffer.count});
    }

    // Waits for all transfers. Then throws `first_error` if it is set, and otherwise the error of the first failed
    // transfer.
    std::vector<Status> finish(std::exception_ptr first_error);

private:
    [[nodiscard]] bool is_ordinary(int rank, int tag) const {
        return rank >= 0 && rank < rank_count_ && tag >= 0 && tag <= max_tag;
    }
    void validate_rank_and_tag(int rank, int tag, bool is_receive) const;
    void start_operation(const SendBuffer& buffer, int dest, int tag);
    void start_operation(const ReceiveBuffer& buffer, int source, int tag);
    void wait_fast_receives();
    void wait_fast_sends();
    void move_receives_to_engine();

    Engine& engine_;
    HeaderlessPath& headerless_;
    int rank_count_;
    bool use_fast_path_;  // nothing else needs progress, so raw messages bypass the engine
    std::size_t send_count_ = 0;
    std::size_t receive_count_ = 0;

    // The fast-path receives are a prefix of the batch's receives. Their statuses are filled in when they start.
    std::vector<Status> statuses_;
    std::vector<ReceiveBuffer> fast_buffers_;
    std::vector<Transport::Handle> fast_receives_;
    std::size_t fast_receives_done_ = 0;  // completed, or moved to the engine
    std::vector<Transport::Handle> fast_sends_;
    std::size_t fast_sends_done_ = 0;
    std::vector<OperationHandle> sends_;
    std::vector<std::pair<std::size_t, OperationHandle>> receives_;  // each with its index in statuses_
};

}  // namespace mpisafe::typed::detail
