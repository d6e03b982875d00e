#include "conformance/cases/type/exchange.hpp"

#include <algorithm>

namespace mpisafe::conformance {
namespace {

constexpr int tag = 7;
constexpr int message_seed = 0;
constexpr int other_seed = 11;

// What one rank does in an exchange.
class Side {
public:
    Side(const Exchange& exchange, Run& run, MPI_Comm comm)
        : exchange_(exchange),
          run_(run),
          sends_(run.rank() == 0),
          form_(sends_ ? exchange.send : exchange.receive),
          comm_(comm),
          peer_(translate_world_rank(comm, 1 - run.rank())),
          buffer_(make_buffer(sends_)) {}

    void execute() {
        if (sends_) buffer_.fill(make_pattern(message_seed));
        Transfer transfer{.run = run_,
                          .data = buffer_.data(),
                          .count = buffer_.count(),
                          .type = buffer_.type(),
                          .peer = !sends_ && exchange_.any_source ? MPI_ANY_SOURCE : peer_,
                          .tag = !sends_ && exchange_.any_tag ? MPI_ANY_TAG : tag,
                          .comm = comm_,
                          .large_count = sends_ ? exchange_.large_count_send : exchange_.large_count_receive,
                          .other_data = prepare_other_half(),
                          .other_peer = peer_};
        if (form_.buffered) attach_buffer();
        start_in_order(transfer);
        complete(transfer);
        CALL(MPI_Wait, &other_request_, MPI_STATUS_IGNORE);
        if (form_.buffered) detach_buffer();
        if (!sends_) verify(transfer.status);
        if (sends_ && other_ != nullptr) other_->expect(make_pattern(other_seed));
    }

private:
    Buffer& make_buffer(bool as_sent) const {
        const Message& message = as_sent ? exchange_.sent : exchange_.expected;
        return run_.make_buffer(message.type, message.count * exchange_.size.factor);
    }

    // The other half of a send-receive goes from rank 1 to rank 0, with the datatype of the rank that calls the
    // send-receive.
    void* prepare_other_half() {
        if (!exchange_.send.two_way && !exchange_.receive.two_way) return nullptr;
        other_ = form_.replaces ? &buffer_ : &make_buffer(exchange_.send.two_way);
        if (!sends_) other_->fill(make_pattern(other_seed));
        if (form_.two_way) return other_->data();
        const Buffer& other = *other_;
        sends_ ? CALL(MPI_Irecv, other.data(), other.count(), other.type(), peer_, Transfer::other_tag, comm_,
                      &other_request_)
               : CALL(MPI_Isend, other.data(), other.count(), other.type(), peer_, Transfer::other_tag, comm_,
                      &other_request_);
        return nullptr;
    }

    // Exactly the size that the standard asks for.
    void attach_buffer() {
        int size = 0;
        CALL(MPI_Pack_size, buffer_.count(), buffer_.type(), comm_, &size);
        size += MPI_BSEND_OVERHEAD;
        CALL(MPI_Buffer_attach, run_.make_buffer(byte_type, size).data(), size);
    }

    static void detach_buffer() {
        void* address = nullptr;
        int size = 0;
        CALL(MPI_Buffer_detach, &address, &size);
    }

    void start_in_order(Transfer& transfer) const {
        const bool first = sends_ == (exchange_.order == Order::send_first);
        const CallForm& first_form = exchange_.order == Order::send_first ? exchange_.send : exchange_.receive;
        const bool signal_comes_early = first_form.blocks || first_form.probes;
        const int other_rank = 1 - run_.rank();
        run_.mark_ready();
        if (first && signal_comes_early) run_.send_signal(other_rank);
        if (!first) run_.wait_for_signal(other_rank);
        if (!first && signal_comes_early) run_.delay_with_progress();
        form_.start(transfer);
        if (form_.persistent) CALL(MPI_Start, &transfer.request);
        if (first && !signal_comes_early) run_.send_signal(other_rank);
    }

    void complete(Transfer& transfer) const {
        if (transfer.request == MPI_REQUEST_NULL) return;
        if (sends_) {
            CALL(MPI_Wait, &transfer.request, MPI_STATUS_IGNORE);
        } else {
            while (!exchange_.completion.try_complete(transfer.request, transfer.status)) {
            }
        }
        if (form_.persistent && transfer.request != MPI_REQUEST_NULL) CALL(MPI_Request_free, &transfer.request);
    }

    void verify(const MPI_Status& status) const {
        Buffer& original = make_buffer(true);
        const std::size_t elements = original.block().element_count();
        if (exchange_.compare_bytes) {
            original.fill(make_pattern(message_seed));
            const std::vector<std::byte> sent = original.copy_contents();
            const std::vector<std::byte> received = buffer_.copy_contents();
            run_.expect(sent.size() <= received.size() && std::equal(sent.begin(), sent.end(), received.begin()),
                        "the bytes received are not those sent");
        } else {
            buffer_.expect(make_pattern(message_seed), elements);
            run_.expect(elements <= buffer_.block().element_count(), "part of the message was lost");
        }
        if (run_.is_erroneous()) return;
        run_.expect(status.MPI_SOURCE == peer_ && status.MPI_TAG == tag, "the status has the wrong source or tag");
        const std::size_t per_item = buffer_.block().type.map.size();
        int count = 0;
        CALL(MPI_Get_count, &status, buffer_.type(), &count);
        run_.expect(count == (elements % per_item == 0 ? static_cast<int>(elements / per_item) : MPI_UNDEFINED),
                    "MPI_Get_count gives " + std::to_string(count));
        if (elements % per_item == 0) return;
        CALL(MPI_Get_elements, &status, buffer_.type(), &count);
        run_.expect(count == static_cast<int>(elements), "MPI_Get_elements gives " + std::to_string(count));
    }

    const Exchange& exchange_;
    Run& run_;
    bool sends_;
    const CallForm& form_;
    MPI_Comm comm_;
    int peer_;
    Buffer& buffer_;
    Buffer* other_ = nullptr;
    MPI_Request other_request_ = MPI_REQUEST_NULL;
};

}  // namespace

void Exchange::operator()(Run& run) const {
    MPI_Comm comm = communicator(run);
    if (translate_world_rank(comm, 1 - run.rank()) == MPI_UNDEFINED) {
        event_log::record("unsupported", "a communicator of this kind that holds both ranks");
        return;
    }
    Side(*this, run, comm).execute();
}

Case Exchange::make_case(Case entry, const std::string& purpose_suffix) const {
    const auto format_amount = [this](const Message& message) {
        return std::to_string(message.count * size.factor) + " " + message.description;
    };
    const bool send_first = order == Order::send_first;
    entry.id += std::string("/") + size.name + (send_first ? "/send-first" : "/receive-first");
    entry.purpose = "Sends " + format_amount(sent) + " to a receive of " + format_amount(expected) + purpose_suffix;
    entry.body = *this;
    entry.is_recoverable = true;
    for (const std::string& missing : {send.missing, receive.missing,
                                       std::string(large_count_send || large_count_receive ? needs_large_count : "")}) {
        if (!missing.empty()) entry.missing = missing;
    }
    return entry;
}

}  // namespace mpisafe::conformance
