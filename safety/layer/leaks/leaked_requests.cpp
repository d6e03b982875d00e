// Reports requests that were never completed or freed, and matched messages that were never received.
#include <algorithm>

#include "safety/layer/completion/freed_requests.hpp"
#include "safety/layer/leaks/leak_counter.hpp"
#include "safety/layer/leaks/leaks.hpp"
#include "safety/layer/p2p/probe.hpp"
#include "safety/layer/receives/receive_fifo.hpp"
#include "safety/layer/requests/eager_send_counter.hpp"

namespace mpisafe::leaks {

void report_requests() {
    if (!process->are_completions_interposed || !is_leak_check_enabled()) return;
    receive_fifo->spill();
    LeakCounter incomplete;
    LeakCounter persistent;
    const std::vector<MPI_Request> freed = freed_requests->get_sorted_requests();
    request_table->any_of([&](const Request& request) {
        if (request.site().return_address != nullptr && !std::ranges::binary_search(freed, request.handle))
            (request.running ? incomplete : persistent).add(request.site());
        return false;
    });
    if (eager_send_counter.open() != 0)
        incomplete.add(eager_send_counter.first(), eager_send_counter.open(),
                       "\nshort sends are only counted: the leaked send is this one or a later one, "
                       "and --strict identifies it");
    incomplete.report("started", "request", "completed");
    persistent.report("made", "persistent request", "freed");
    LeakCounter matched;
    matched_messages->any_of([&](const Request& request) {
        matched.add(request.site());
        return false;
    });
    matched.report("matched", "message", "received");
}

}  // namespace mpisafe::leaks
