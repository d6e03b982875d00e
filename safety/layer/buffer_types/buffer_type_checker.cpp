// Reports a buffer that does not fit its datatype or count, and raises the error.
#include "safety/layer/buffer_types/buffer_type_checker.hpp"

#include <fmt/format.h>

#include <cstring>

#include "safety/layer/collectives/collective.hpp"
#include "safety/layer/collectives/local_error.hpp"
#include "safety/layer/rma/window.hpp"
#include "safety/layer/runtime/raise_error.hpp"

namespace mpisafe {
namespace {

std::string get_expression(const CallAnnotation& annotation, int index) {
    const char* text = annotation.text;
    for (int skipped = 0; skipped <= index; ++skipped) text += std::strlen(text) + 1;
    return text;
}

std::string format_element(unsigned element) {
    constexpr std::array kinds{"",         "signed integers", "unsigned integers", "reals", "long doubles",
                               "Booleans", "pointers",        "integers"};
    return fmt::format("{}-byte {}", element & ~MPISAFE_KIND_BITS, kinds.at(element / MPISAFE_SIGNED));
}

}  // namespace

[[gnu::noinline]] void BufferTypeChecker::check_slow_path(int index, const Datatype& datatype, std::uint64_t count,
                                                          Offset end, Offset bytes) {
    if (failed_) return;
    const Digest& digest = datatype.signature.unit->digest();
    const std::size_t object_size = annotation_.object_sizes[index];
    const auto report = [&](Check check, const std::string& conflict, const char* detail) {
        failed_ = reporter->report_unless_repeated(check, site_, [&] {
            return fmt::format("rank {} passed `{}` as {}, but {}\n{}", process->rank,
                               get_expression(annotation_, index), datatype.signature.times(count).text(), conflict,
                               detail);
        });
    };

    // The pointer's type describes only the element that it points to. Byte displacements may lead from there to
    // another member of a struct or to another variable, as may the types of MPI_Alltoallw.
    const bool starts_at_pointer = bytes == 0 && (datatype.first == 0 || !datatype.is_placed_by_address());
    if (starts_at_pointer && !may_hold(get_element(index), digest) && datatype.handle != MPI_WCHAR) {
        const auto conflict = [&] { return "it points to " + format_element(get_element(index)); };
        if ((digest.widths & 1) == 0) {
            return report(Check::buffer_type, conflict(), "a datatype must name the type of its variable");
        }
        if (!digest.is_mixed())
            report(Check::type_portability, conflict(), "only MPI_BYTE stands for the bytes of any variable");
    }

    const Span item_span = datatype.span(1);
    const bool stays_in_object =
        (item_span.begin >= 0 && item_span.end <= object_size) || !datatype.is_placed_by_address();
    if (!failed_ && object_size != SIZE_MAX && end > object_size && stays_in_object && bytes < object_size) {
        report(Check::buffer_type, fmt::format("that reaches {} bytes into an object of {}", end, object_size),
               "the count overruns the variable");
    }
}

int ErrorDestination::raise(const CallSite& site) const {
    if (window != MPI_WIN_NULL) return error_handlers::raise_in_window(window, MPI_ERR_TYPE);
    if (file != MPI_FILE_NULL) return error_handlers::raise_in_file(file, MPI_ERR_TYPE);
    if (peers_wait) return propagate_local_error(site, communicator, MPI_ERR_TYPE);
    return error_handlers::raise_in_communicator(communicator, MPI_ERR_TYPE);
}

}  // namespace mpisafe
