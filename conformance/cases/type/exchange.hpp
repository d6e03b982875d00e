// One message from rank 0 to rank 1, by any send, receive and completion call. Most `type` cases are an Exchange.
#pragma once

#include "conformance/runner/communicators.hpp"

namespace mpisafe::conformance {

// The arguments of one side's call.
struct Transfer {
    Run& run;
    void* data;
    int count;
    MPI_Datatype type;
    int peer;
    int tag;
    MPI_Comm comm;
    bool large_count;
    // For the other half of a send-receive: a legal message in the opposite direction.
    void* other_data;
    int other_peer;
    static constexpr int other_tag = 8;

    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status{};
};

// A send or receive function, and its properties.
struct CallForm {
    std::string name;
    std::string function;
    std::string section;
    void (*start)(Transfer&);

    bool blocks = false;      // may block until the peer has made its call
    bool probes = false;      // waits for the message, and then posts the receive
    bool persistent = false;  // start() only creates the request
    bool buffered = false;    // needs an attached buffer
    bool ready = false;       // needs the receive to be posted
    bool two_way = false;     // a send-receive
    bool replaces = false;    // with one buffer
    std::string missing{};
};

struct Completion {
    std::string name;
    std::string function;
    std::string section;
    // Returns whether the request is done, with or without an error.
    bool (*try_complete)(MPI_Request&, MPI_Status&);
};

std::vector<CallForm> list_send_forms();
std::vector<CallForm> list_receive_forms();
std::vector<Completion> list_completions();

template <class Entry>
Entry find_by_name(const std::vector<Entry>& entries, const std::string& name) {
    for (const Entry& entry : entries) {
        if (entry.name == name) return entry;
    }
    std::abort();
}

// A count and a datatype, with their description for the case's purpose.
struct Message {
    TypeFactory type;
    int count;
    std::string description;
};

struct Size {
    const char* name;
    int factor;  // on both counts
};
inline constexpr Size eager{"eager", 1};
// Four ints become 128 KiB, which is past the eager limit of shared memory and of TCP.
inline constexpr Size rendezvous{"rendezvous", 8192};

enum class Order { send_first, receive_first };

struct Exchange {
    Message sent{int_type, 4, "ints"};
    Message expected{int_type, 4, "ints"};
    CallForm send = find_by_name(list_send_forms(), "isend");
    CallForm receive = find_by_name(list_receive_forms(), "recv");
    Completion completion = find_by_name(list_completions(), "wait");
    std::function<MPI_Comm(Run&)> communicator = &Run::comm;
    Size size = eager;
    Order order = Order::send_first;
    bool large_count_send = false;
    bool large_count_receive = false;
    bool any_source = false;
    bool any_tag = false;
    bool compare_bytes = false;  // compare bytes instead of values, for two types with the same representation

    void operator()(Run& run) const;
    // Fills in `entry`, which has an id prefix and a section, and appends `purpose_suffix` to its purpose.
    Case make_case(Case entry, const std::string& purpose_suffix) const;
};

}  // namespace mpisafe::conformance
