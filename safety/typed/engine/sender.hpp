// The sending side of the protocol in wire/wire_format.hpp.
#pragma once

#include "safety/typed/engine/type_registry.hpp"

namespace mpisafe::typed::detail {

class Sender {
public:
    Sender(EngineContext& context, TypeRegistry& types) : context_(context), types_(types) {}

    void send(const SendBuffer& buffer, int dest, int tag);
    // `waits_immediately` allows blocking transport calls and pipelining.
    OperationHandle start_send(const SendBuffer& buffer, int dest, int tag, bool waits_immediately = false);
    void advance(Operation& operation) const;

private:
    struct Message {
        Operation& operation;
        const SendBuffer& buffer;
        int dest;
        int tag;
        SendPlan plan;
    };

    // Defined in packed_send.cpp.
    class PipelinedWriter;
    void pack_and_post(const Message& message, bool waits_immediately);

    void post_packed(const Message& message, std::span<const std::byte> packed, const Writer::Blocks& blocks);
    void post_payload_info(const Message& message, const PayloadInfo& payload, const std::byte* packed);
    void post_header(const Message& message, std::span<const std::byte> header, bool is_synchronous = false);

    EngineContext& context_;
    TypeRegistry& types_;
};

}  // namespace mpisafe::typed::detail
