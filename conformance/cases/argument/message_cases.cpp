// One invalid argument of a point-to-point call. If rank 0's call returns an error, it repeats the call with valid
// arguments so that its peer can finish.
#include <climits>

#include "conformance/cases/argument/invalid.hpp"

namespace mpisafe::conformance {
namespace {

constexpr int default_count = 4;
constexpr int default_tag = 3;

struct Message {
    void* data;
    MPI_Comm comm;
    int count = default_count;
    MPI_Datatype type = MPI_INT;
    int peer = 1;
    int tag = default_tag;
};

enum class Role { sends, receives, probes };

struct MessageCall {
    std::string name;
    std::string function;
    std::string section;
    Role role;
    bool (*call)(const Message&);
    std::string missing{};
};

bool wait_for_request(MPI_Request& request) { return CALL(MPI_Wait, &request, MPI_STATUS_IGNORE); }

bool start_wait_and_free(MPI_Request& request) {
    return CALL(MPI_Start, &request) && wait_for_request(request) && CALL(MPI_Request_free, &request);
}

#define MESSAGE m.data, m.count, m.type, m.peer, m.tag
#define FORM(expression)                                         \
    [](const Message& m) {                                       \
        [[maybe_unused]] MPI_Request request = MPI_REQUEST_NULL; \
        return expression;                                       \
    }

std::vector<MessageCall> list_message_calls() {
    using enum Role;
    return {
        {"send", "MPI_Send", "3.2.1", sends, FORM(CALL(MPI_Send, MESSAGE, m.comm))},
        {"send-c", "MPI_Send_c", "3.2.1", sends, FORM(CALL_LARGE_COUNT(MPI_Send_c, MESSAGE, m.comm)),
         needs_large_count},
        {"ssend", "MPI_Ssend", "3.4", sends, FORM(CALL(MPI_Ssend, MESSAGE, m.comm))},
        {"isend", "MPI_Isend", "3.7.2", sends,
         FORM(CALL(MPI_Isend, MESSAGE, m.comm, &request) && wait_for_request(request))},
        {"send-init", "MPI_Send_init", "3.9", sends,
         FORM(CALL(MPI_Send_init, MESSAGE, m.comm, &request) && start_wait_and_free(request))},
        {"sendrecv-send", "The send of MPI_Sendrecv", "3.2.7", sends,
         FORM(CALL(MPI_Sendrecv, MESSAGE, nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, m.comm, MPI_STATUS_IGNORE))},
        {"recv", "MPI_Recv", "3.2.4", receives, FORM(CALL(MPI_Recv, MESSAGE, m.comm, MPI_STATUS_IGNORE))},
        {"irecv", "MPI_Irecv", "3.7.2", receives,
         FORM(CALL(MPI_Irecv, MESSAGE, m.comm, &request) && wait_for_request(request))},
        {"recv-init", "MPI_Recv_init", "3.9", receives,
         FORM(CALL(MPI_Recv_init, MESSAGE, m.comm, &request) && start_wait_and_free(request))},
        {"sendrecv-receive", "The receive of MPI_Sendrecv", "3.2.7", receives,
         FORM(CALL(MPI_Sendrecv, nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, MESSAGE, m.comm, MPI_STATUS_IGNORE))},
        {"probe", "MPI_Probe", "3.8.1", probes, FORM(CALL(MPI_Probe, m.peer, m.tag, m.comm, MPI_STATUS_IGNORE))},
    };
}

struct ArgumentError {
    enum class Scope { any_call, call_with_data, send };
    std::string name;
    std::string description;
    std::string section;
    std::string expected_class;
    Scope scope;
    void (*inject)(Message&, Run&);

    bool applies_to(Role role) const {
        return scope == Scope::any_call || role == Role::sends ||
               (scope == Scope::call_with_data && role == Role::receives);
    }
};

// If MPI_TAG_UB is INT_MAX, returns the wrapped-around value.
int get_tag_above_limit() {
    int* limit = nullptr;
    int found = 0;
    CALL(MPI_Comm_get_attr, MPI_COMM_WORLD, MPI_TAG_UB, &limit, &found);
    return found != 0 && *limit < INT_MAX ? *limit + 1 : INT_MIN;
}

std::vector<ArgumentError> list_argument_errors() {
    using enum ArgumentError::Scope;
    return {
        {"negative-count", "a count of -1", "3.2.2", "MPI_ERR_COUNT", call_with_data,
         [](Message& m, Run&) { m.count = -1; }},
        {"null-buffer", "a null buffer for four ints", "3.2.2", "MPI_ERR_BUFFER", call_with_data,
         [](Message& m, Run&) { m.data = nullptr; }},
        {"null-type", "MPI_DATATYPE_NULL", "2.5.1", "MPI_ERR_TYPE", call_with_data,
         [](Message& m, Run&) { m.type = MPI_DATATYPE_NULL; }},
        {"uncommitted-type", "a datatype that was not committed", "5.1.9", "MPI_ERR_TYPE", call_with_data,
         [](Message& m, Run& run) { m.type = make_uncommitted_type(run); }},
        {"rank-too-high", "a rank equal to the communicator's size", "3.2.3", "MPI_ERR_RANK", any_call,
         [](Message& m, Run& run) { m.peer = run.size(); }},
        {"negative-rank", "a rank of -77", "3.2.3", "MPI_ERR_RANK", any_call, [](Message& m, Run&) { m.peer = -77; }},
        {"any-source", "MPI_ANY_SOURCE as the destination", "3.2.3", "MPI_ERR_RANK", send,
         [](Message& m, Run&) { m.peer = MPI_ANY_SOURCE; }},
        {"negative-tag", "a tag of -77", "3.2.3", "MPI_ERR_TAG", any_call, [](Message& m, Run&) { m.tag = -77; }},
        {"tag-too-high", "a tag one beyond MPI_TAG_UB", "9.1.2", "MPI_ERR_TAG", any_call,
         [](Message& m, Run&) { m.tag = get_tag_above_limit(); }},
        {"any-tag", "MPI_ANY_TAG", "3.2.3", "MPI_ERR_TAG", send, [](Message& m, Run&) { m.tag = MPI_ANY_TAG; }},
        {"null-communicator", "MPI_COMM_NULL", "2.5.1", "MPI_ERR_COMM", any_call,
         [](Message& m, Run&) { m.comm = MPI_COMM_NULL; }},
    };
}

void exchange_message(Run& run, const MessageCall& call, const ArgumentError* error) {
    const bool sending = (run.rank() == 0) == (call.role == Role::sends);
    Buffer& buffer =
        sending ? run.make_filled_buffer(int_type, default_count, 1) : run.make_buffer(int_type, default_count);
    const Message valid{.data = buffer.data(), .comm = run.comm(), .peer = 1 - run.rank()};
    Message attempted = valid;
    if (error != nullptr && run.rank() == 0) error->inject(attempted, run);
    run.mark_ready();
    if (run.rank() == 0 && !call.call(attempted)) call.call(valid);
    if (run.rank() == 1 || call.role == Role::probes) {
        const Message& m = valid;
        sending ? CALL(MPI_Send, MESSAGE, m.comm) : CALL(MPI_Recv, MESSAGE, m.comm, MPI_STATUS_IGNORE);
    }
    buffer.expect(make_pattern(1));
}

const Registration message_cases([](Catalog& catalog) {
    for (const MessageCall& call : list_message_calls()) {
        const Case control_case{.id = "argument/" + call.name + "/legal",
                                .purpose = call.function + " is given valid arguments",
                                .section = call.section,
                                .body = [call](Run& run) { exchange_message(run, call, nullptr); },
                                .missing = call.missing};
        for (const ArgumentError& error : list_argument_errors()) {
            if (!error.applies_to(call.role)) continue;
            const Case erroneous{.id = "argument/" + call.name + "/" + error.name,
                                 .purpose = call.function + " is given " + error.description,
                                 .section = error.section + " and " + call.section,
                                 .body = [call, error](Run& run) { exchange_message(run, call, &error); },
                                 .quick = call.name == "send" || call.name == "irecv",
                                 .missing = call.missing};
            catalog.add_erroneous(make_invalid_argument_case(erroneous, error.expected_class), control_case);
        }
    }
});

}  // namespace
}  // namespace mpisafe::conformance
