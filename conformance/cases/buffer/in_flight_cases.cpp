// A sender that modifies its buffer before the send completes. Each control case modifies the next int after the
// buffer.
#include "conformance/runner/error_case.hpp"

namespace mpisafe::conformance {
namespace {

struct InFlightScenario {
    int count = 4;
    bool persistent = false;
    bool restores = false;  // restores the old value after the message is received

    void operator()(Run& run) const { run.rank() == 0 ? send(run) : receive(run); }

    void send(Run& run) const {
        int* const data = static_cast<int*>(run.make_filled_buffer(int_type, count + 1, 1).data());
        int& modified = data[select_value(run, count - 1, count)];
        MPI_Request request = MPI_REQUEST_NULL;
        persistent ? CALL(MPI_Send_init, data, count, MPI_INT, 1, 0, run.comm(), &request) && CALL(MPI_Start, &request)
                   : CALL(MPI_Isend, data, count, MPI_INT, 1, 0, run.comm(), &request);
        modified = -modified;
        run.send_signal(1);
        run.wait_for_signal(1);
        if (restores) modified = -modified;
        CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
        if (persistent) CALL(MPI_Request_free, &request);
    }

    void receive(Run& run) const {
        const Buffer& into = run.make_buffer(int_type, count);
        run.wait_for_signal(0);
        CALL(MPI_Recv, into.data(), count, MPI_INT, 0, 0, run.comm(), MPI_STATUS_IGNORE);
        run.send_signal(0);
        into.expect(make_pattern(1));
    }
};

// Above the eager limit of most libraries, so the buffer is not copied when the send starts.
constexpr int large_count = 1 << 18;

const Registration in_flight_cases([](Catalog& catalog) {
    add_error_cases(catalog, {.id = "buffer/in-flight/", .strict = true},
                    {{"small", "3.7.2", "The last of four ints changes during their MPI_Isend",
                      "The int behind four others changes during their MPI_Isend", InFlightScenario{}},
                     {"large", "3.7.2", "The last int of 1 MiB changes during its MPI_Isend",
                      "The int behind 1 MiB changes during its MPI_Isend", InFlightScenario{.count = large_count}},
                     {"persistent", "3.7.2 and 3.9", "The last int of an active persistent send changes",
                      "The int behind an active persistent send changes", InFlightScenario{.persistent = true}},
                     {"restored", "3.7.2", "The last int of 1 MiB changes during its MPI_Isend, and changes back",
                      "The int behind 1 MiB changes during its MPI_Isend, and changes back",
                      InFlightScenario{.count = large_count, .restores = true}}});
});

}  // namespace
}  // namespace mpisafe::conformance
