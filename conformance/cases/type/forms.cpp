// Every call that sends, receives or completes a message.
#include "conformance/cases/type/exchange.hpp"

#define POINT_TO_POINT(function, ...) \
    COUNTED(CALL, t.large_count, function, t.data, t.count, t.type, t.peer, t.tag, __VA_ARGS__)

namespace mpisafe::conformance {
namespace {

// The arguments of a send-receive, whichever half is the message under test.
struct SendrecvArguments {
    void* send_data;
    int destination;
    int send_tag;
    void* receive_data;
    int source;
    int receive_tag;
};

SendrecvArguments get_sendrecv_arguments(const Transfer& t) {
    if (t.run.rank() == 0) return {t.data, t.peer, t.tag, t.other_data, t.other_peer, Transfer::other_tag};
    return {t.other_data, t.other_peer, Transfer::other_tag, t.data, t.peer, t.tag};
}

#define SEND_RECEIVE(call, function, last)                                                                          \
    const SendrecvArguments h = get_sendrecv_arguments(t);                                                          \
    COUNTED(call, t.large_count, function, h.send_data, t.count, t.type, h.destination, h.send_tag, h.receive_data, \
            t.count, t.type, h.source, h.receive_tag, t.comm, last)
#define SEND_RECEIVE_REPLACE(call, function, last)                                                       \
    const SendrecvArguments h = get_sendrecv_arguments(t);                                               \
    COUNTED(call, t.large_count, function, t.data, t.count, t.type, h.destination, h.send_tag, h.source, \
            h.receive_tag, t.comm, last)

std::vector<CallForm> append_sendrecv_forms(std::vector<CallForm> forms) {
    const auto add = [&](CallForm form, bool blocks, bool replaces) {
        form.two_way = true;
        form.blocks = blocks;
        form.replaces = replaces;
        if (!blocks) form.missing = needs_isendrecv;
        forms.push_back(form);
    };
    add({"sendrecv", "MPI_Sendrecv", "3.2.7", [](Transfer& t) { SEND_RECEIVE(CALL, MPI_Sendrecv, &t.status); }}, true,
        false);
    add({"sendrecv-replace", "MPI_Sendrecv_replace", "3.2.7",
         [](Transfer& t) { SEND_RECEIVE_REPLACE(CALL, MPI_Sendrecv_replace, &t.status); }},
        true, true);
    add({"isendrecv", "MPI_Isendrecv", "3.7.2",
         [](Transfer& t) { SEND_RECEIVE(CALL_ISENDRECV, MPI_Isendrecv, &t.request); }},
        false, false);
    add({"isendrecv-replace", "MPI_Isendrecv_replace", "3.7.2",
         [](Transfer& t) { SEND_RECEIVE_REPLACE(CALL_ISENDRECV, MPI_Isendrecv_replace, &t.request); }},
        false, true);
    return forms;
}

CallForm mark_blocking(CallForm form) {
    form.blocks = true;
    return form;
}

CallForm mark_probing(CallForm form) {
    form.probes = true;
    return form;
}

CallForm mark_persistent(CallForm form) {
    form.persistent = true;
    return form;
}

CallForm mark_buffered(CallForm form) {
    form.buffered = true;
    return form;
}

CallForm mark_ready_mode(CallForm form) {
    form.ready = true;
    return form;
}

void receive(Transfer& t) { POINT_TO_POINT(MPI_Recv, t.comm, &t.status); }

// In a legal exchange with a probe, the message fills the buffer.
void check_probed(const Transfer& t, const MPI_Status& status) {
    int count = 0;
    CALL(MPI_Get_count, &status, t.type, &count);
    t.run.expect(t.run.is_erroneous() || count == t.count, "the probe gives a count of " + std::to_string(count));
}

void probe_and_receive(Transfer& t) {
    CALL(MPI_Probe, t.peer, t.tag, t.comm, &t.status);
    check_probed(t, t.status);
    receive(t);
}

void iprobe_and_receive(Transfer& t) {
    int found = 0;
    while (CALL(MPI_Iprobe, t.peer, t.tag, t.comm, &found, &t.status) && !found) {
    }
    check_probed(t, t.status);
    receive(t);
}

void mprobe_and_receive(Transfer& t) {
    MPI_Message message = MPI_MESSAGE_NULL;
    if (!CALL(MPI_Mprobe, t.peer, t.tag, t.comm, &message, &t.status)) return;
    check_probed(t, t.status);
    COUNTED(CALL, t.large_count, MPI_Mrecv, t.data, t.count, t.type, &message, &t.status);
}

void improbe_and_receive(Transfer& t) {
    MPI_Message message = MPI_MESSAGE_NULL;
    for (int found = 0; !found;) {
        if (!CALL(MPI_Improbe, t.peer, t.tag, t.comm, &found, &message, &t.status)) return;
    }
    check_probed(t, t.status);
    COUNTED(CALL, t.large_count, MPI_Imrecv, t.data, t.count, t.type, &message, &t.request);
}

}  // namespace

std::vector<CallForm> list_send_forms() {
    using T = Transfer&;
    return append_sendrecv_forms({
        mark_blocking({"send", "MPI_Send", "3.2.1", [](T t) { POINT_TO_POINT(MPI_Send, t.comm); }}),
        mark_blocking({"ssend", "MPI_Ssend", "3.4", [](T t) { POINT_TO_POINT(MPI_Ssend, t.comm); }}),
        mark_buffered({"bsend", "MPI_Bsend", "3.4", [](T t) { POINT_TO_POINT(MPI_Bsend, t.comm); }}),
        mark_ready_mode({"rsend", "MPI_Rsend", "3.4", [](T t) { POINT_TO_POINT(MPI_Rsend, t.comm); }}),
        {"isend", "MPI_Isend", "3.7.2", [](T t) { POINT_TO_POINT(MPI_Isend, t.comm, &t.request); }},
        {"issend", "MPI_Issend", "3.7.2", [](T t) { POINT_TO_POINT(MPI_Issend, t.comm, &t.request); }},
        mark_buffered({"ibsend", "MPI_Ibsend", "3.7.2", [](T t) { POINT_TO_POINT(MPI_Ibsend, t.comm, &t.request); }}),
        mark_ready_mode({"irsend", "MPI_Irsend", "3.7.2", [](T t) { POINT_TO_POINT(MPI_Irsend, t.comm, &t.request); }}),
        mark_persistent(
            {"send-init", "MPI_Send_init", "3.9", [](T t) { POINT_TO_POINT(MPI_Send_init, t.comm, &t.request); }}),
        mark_persistent(
            {"ssend-init", "MPI_Ssend_init", "3.9", [](T t) { POINT_TO_POINT(MPI_Ssend_init, t.comm, &t.request); }}),
        mark_buffered(mark_persistent(
            {"bsend-init", "MPI_Bsend_init", "3.9", [](T t) { POINT_TO_POINT(MPI_Bsend_init, t.comm, &t.request); }})),
        mark_ready_mode(mark_persistent(
            {"rsend-init", "MPI_Rsend_init", "3.9", [](T t) { POINT_TO_POINT(MPI_Rsend_init, t.comm, &t.request); }})),
    });
}

std::vector<CallForm> list_receive_forms() {
    using T = Transfer&;
    return append_sendrecv_forms({
        mark_blocking({"recv", "MPI_Recv", "3.2.4", receive}),
        {"irecv", "MPI_Irecv", "3.7.2", [](T t) { POINT_TO_POINT(MPI_Irecv, t.comm, &t.request); }},
        mark_persistent(
            {"recv-init", "MPI_Recv_init", "3.9", [](T t) { POINT_TO_POINT(MPI_Recv_init, t.comm, &t.request); }}),
        mark_probing({"probe", "MPI_Probe and MPI_Recv", "3.8.1", probe_and_receive}),
        mark_probing({"iprobe", "MPI_Iprobe and MPI_Recv", "3.8.1", iprobe_and_receive}),
        mark_probing({"mprobe", "MPI_Mprobe and MPI_Mrecv", "3.8.3", mprobe_and_receive}),
        mark_probing({"improbe", "MPI_Improbe and MPI_Imrecv", "3.8.3", improbe_and_receive}),
    });
}

std::vector<Completion> list_completions() {
    using R = MPI_Request&;
    using S = MPI_Status&;
    static int done = 0;
    static int index = 0;
    return {
        {"wait", "MPI_Wait", "3.7.3", [](R r, S s) { return (CALL(MPI_Wait, &r, &s), true); }},
        {"waitall", "MPI_Waitall", "3.7.5", [](R r, S s) { return (CALL(MPI_Waitall, 1, &r, &s), true); }},
        {"waitany", "MPI_Waitany", "3.7.5", [](R r, S s) { return (CALL(MPI_Waitany, 1, &r, &index, &s), true); }},
        {"waitsome", "MPI_Waitsome", "3.7.5",
         [](R r, S s) { return (CALL(MPI_Waitsome, 1, &r, &done, &index, &s), true); }},
        {"test", "MPI_Test", "3.7.3", [](R r, S s) { return !CALL(MPI_Test, &r, &done, &s) || done; }},
        {"testall", "MPI_Testall", "3.7.5", [](R r, S s) { return !CALL(MPI_Testall, 1, &r, &done, &s) || done; }},
        {"testany", "MPI_Testany", "3.7.5",
         [](R r, S s) { return !CALL(MPI_Testany, 1, &r, &index, &done, &s) || done; }},
        {"testsome", "MPI_Testsome", "3.7.5",
         [](R r, S s) { return !CALL(MPI_Testsome, 1, &r, &done, &index, &s) || done; }},
        {"get-status", "MPI_Request_get_status and MPI_Wait", "3.7.6",
         [](R r, S s) {
             if (CALL(MPI_Request_get_status, r, &done, &s) && !done) return false;
             CALL(MPI_Wait, &r, MPI_STATUS_IGNORE);
             return true;
         }},
    };
}

}  // namespace mpisafe::conformance
