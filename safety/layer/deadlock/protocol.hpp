// The control messages of deadlock detection.
#pragma once

#include <cereal/types/utility.hpp>

#include "safety/core/deadlock/wait_graph.hpp"
#include "safety/core/support/serialization.hpp"
#include "safety/layer/progress/wait_condition.hpp"

namespace mpisafe {

inline constexpr std::uint64_t query_key = hash_string("wait query"), reply_key = hash_string("wait reply");

struct WaitQuery {
    std::uint64_t serial = 0;
    // If true, asks whether the recipient may still satisfy the condition below. Otherwise asks for its WaitState.
    bool is_about_condition = false;
    WaitCondition::Kind kind{};
    std::uint64_t communicator = 0;
    std::uint64_t number = 0;
    int source = 0, tag = 0;  // of the querying rank's message
    bool needs_description = false;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(serial, is_about_condition, kind, communicator, number, source, tag, needs_description);
    }
};

struct WaitReply {
    enum class Result : std::uint8_t {
        may_progress,
        is_blocked,
        waits_in_collective,  // in the queried collective
        has_left_collective,
    };

    std::uint64_t serial = 0;
    Result result = Result::may_progress;
    WaitState wait_state;  // for a query about a condition, only the wait's id is set

    template <class Archive>
    void serialize(Archive& archive) {
        archive(serial, result, wait_state);
    }
};

}  // namespace mpisafe
