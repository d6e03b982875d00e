// Tags at and above 32767, the minimum MPI_TAG_UB. Both are legal; the layer must warn about the higher one.
#include "conformance/runner/run.hpp"

namespace mpisafe::conformance {
namespace {

constexpr int max_portable_tag = 32767;

// Does not read MPI_TAG_UB, which would suppress the warning. MPI_ERR_TAG shows that `tag` exceeds that bound.
void transfer_with_tag(Run& run, int tag) {
    const Buffer& buffer = run.rank() == 0 ? run.make_filled_buffer(int_type, 1, 1) : run.make_buffer(int_type, 1);
    event_log::begin_call(run.rank() == 0 ? "MPI_Send" : "MPI_Recv");
    const int code = run.rank() == 0 ? MPI_Send(buffer.data(), 1, MPI_INT, 1, tag, run.comm())
                                     : MPI_Recv(buffer.data(), 1, MPI_INT, 0, tag, run.comm(), MPI_STATUS_IGNORE);
    int error_class = MPI_SUCCESS;
    MPI_Error_class(code, &error_class);
    const bool is_unsupported = tag > max_portable_tag && error_class == MPI_ERR_TAG;
    event_log::end_call(is_unsupported ? MPI_SUCCESS : code);
    if (is_unsupported) return event_log::record("unsupported", "tags above 32767");
    buffer.expect(make_pattern(1));
}

const Registration tag_cases([](Catalog& catalog) {
    catalog.add_legal({.id = "argument/tag/portable",
                       .purpose = "Uses the tag 32767, which every library must allow",
                       .section = "3.2.3",
                       .body = [](Run& run) { transfer_with_tag(run, max_portable_tag); },
                       .needs_own_launch = true});
    catalog.add_legal(
        {.id = "argument/tag/unportable",
         .purpose = "Uses the tag 32768 without reading MPI_TAG_UB, which is legal where the bound allows it",
         .section = "3.2.3",
         .body = [](Run& run) { transfer_with_tag(run, max_portable_tag + 1); },
         .needs_own_launch = true,  // an earlier case may have read MPI_TAG_UB
         .warning = "warning[tag-portability]",
         .must_warn = true});
});

}  // namespace
}  // namespace mpisafe::conformance
