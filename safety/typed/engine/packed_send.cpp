// Sends a message that needs packing. A blocking send to a rank on the same host is pipelined: each segment is sent as
// soon as it is packed, so that packing, copying and unpacking overlap on the two cores.
#include <algorithm>

#include "safety/typed/base/error.hpp"
#include "safety/typed/engine/sender.hpp"

namespace mpisafe::typed::detail {

class Sender::PipelinedWriter final : public Writer {
public:
    // A `segment_bytes` of 0 disables pipelining.
    PipelinedWriter(Sender& sender, const Message& message, std::size_t segment_bytes)
        : Writer(message.operation.progress->acquire_scratch(message.operation), &message.operation.send_blocks),
          sender_(sender),
          message_(message),
          segment_bytes_(segment_bytes) {
        if (segment_bytes_ != 0) reserve(max_inline_bytes, max_inline_bytes);
    }

    void flush() {
        if (total_bytes_ == 0) return sender_.post_packed(message_, written(), message_.operation.send_blocks);
        if (written().size() != total_bytes_) throw_buffer_modified();
        while (sent_bytes_ < total_bytes_) post_segment();
    }

private:
    void grow(std::size_t bytes) override {
        if (segment_bytes_ != 0 && total_bytes_ == 0) begin_pipeline();
        if (segment_bytes_ == 0) return Writer::grow(bytes);
        const std::size_t used = written().size();
        if (used + bytes > total_bytes_) throw_buffer_modified();
        while (sent_bytes_ + segment_bytes_ <= used) post_segment();
        reserve(total_bytes_, std::clamp(sent_bytes_ + segment_bytes_, used + bytes, total_bytes_));
    }

    // Measuring costs a pass over the elements, so it is deferred until the message exceeds `max_inline_bytes`.
    void begin_pipeline() {
        const SendBuffer& buffer = message_.buffer;
        const SizeCounter size = buffer.measure(buffer.elements, buffer.count);
        if (size.has_blocks || size.bytes > max_fragment_bytes) {
            segment_bytes_ = 0;
            return;
        }
        total_bytes_ = size.bytes;
        reserve(total_bytes_, total_bytes_);
        message_.operation.is_blocking = false;
        sender_.post_payload_info(message_, PayloadInfo::create(buffer.count, total_bytes_, {}, segment_bytes_),
                                  nullptr);
    }

    void post_segment() {
        const std::size_t bytes = std::min(segment_bytes_, total_bytes_ - sent_bytes_);
        sender_.context_.post_send(message_.operation, {message_.dest, message_.tag, Channel::payload},
                                   written().subspan(sent_bytes_, bytes));
        sent_bytes_ += bytes;
    }

    [[noreturn]] static void throw_buffer_modified() {
        throw Error(Fault::invalid_argument, "`buffer` was modified during the send");
    }

    Sender& sender_;
    const Message& message_;
    std::size_t segment_bytes_;
    std::size_t total_bytes_ = 0;  // 0 until the pipeline begins
    std::size_t sent_bytes_ = 0;
};

void Sender::pack_and_post(const Message& message, bool waits_immediately) {
    const SendBuffer& buffer = message.buffer;
    message.operation.send_blocks.clear();
    const bool may_pipeline = waits_immediately && buffer.measure != nullptr;
    PipelinedWriter writer(*this, message, may_pipeline ? context_.transport->get_segment_bytes(message.dest) : 0);
    buffer.encode(buffer.elements, buffer.count, writer);
    writer.flush();
}

}  // namespace mpisafe::typed::detail
