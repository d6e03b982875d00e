// The state that the components of one Engine share.
#pragma once

#include "safety/typed/engine/progress.hpp"
#include "safety/typed/header_elision/headerless_path.hpp"

namespace mpisafe::typed::detail {

struct EngineContext {
    EngineContext(Engine& owner, std::unique_ptr<Transport> own_transport, Limits own_limits);

    [[nodiscard]] bool is_open() const { return peer_count != 0; }
    [[nodiscard]] bool is_peer(int rank) const { return static_cast<std::size_t>(rank) < peer_count; }
    static bool is_valid_tag(int tag) { return tag >= 0 && tag <= max_tag; }

    // Both throw Error. `nobody` is valid, and so are wildcards if `is_receive`.
    void require_open() const;
    void validate_rank_and_tag(int rank, int tag, bool is_receive) const;

    [[nodiscard]] Operation& acquire_operation(Stage stage) const { return progress->acquire(engine, stage); }
    // Sends `bytes` as a transfer of `operation`, with a blocking call if the operation allows one.
    void post_send(Operation& operation, Envelope envelope, std::span<const std::byte> bytes) const;

    Engine& engine;
    std::unique_ptr<Transport> transport;  // null once closed
    boost::intrusive_ptr<Progress> progress;
    Limits limits;
    std::size_t peer_count;                                   // 0 once closed
    std::array<std::byte, max_header_bytes> blocking_header;  // for blocking calls that use no Operation
    HeaderlessPath headerless;
};

}  // namespace mpisafe::typed::detail
