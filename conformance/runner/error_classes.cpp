#include "conformance/runner/error_classes.hpp"

#include <array>
#include <vector>

#include "conformance/runner/calls.hpp"

namespace mpisafe::conformance {

std::span<const NamedConstant> list_standard_error_classes() {
    // clang-format off
    static constexpr std::array classes{
        NAMED(MPI_ERR_BUFFER), NAMED(MPI_ERR_COUNT), NAMED(MPI_ERR_TYPE), NAMED(MPI_ERR_TAG), NAMED(MPI_ERR_COMM),
        NAMED(MPI_ERR_RANK), NAMED(MPI_ERR_REQUEST), NAMED(MPI_ERR_ROOT), NAMED(MPI_ERR_GROUP), NAMED(MPI_ERR_OP),
        NAMED(MPI_ERR_TOPOLOGY), NAMED(MPI_ERR_DIMS), NAMED(MPI_ERR_ARG), NAMED(MPI_ERR_UNKNOWN),
        NAMED(MPI_ERR_TRUNCATE), NAMED(MPI_ERR_OTHER), NAMED(MPI_ERR_INTERN), NAMED(MPI_ERR_IN_STATUS),
        NAMED(MPI_ERR_PENDING), NAMED(MPI_ERR_KEYVAL), NAMED(MPI_ERR_NO_MEM), NAMED(MPI_ERR_BASE),
        NAMED(MPI_ERR_INFO_KEY), NAMED(MPI_ERR_INFO_VALUE), NAMED(MPI_ERR_INFO_NOKEY), NAMED(MPI_ERR_SPAWN),
        NAMED(MPI_ERR_PORT), NAMED(MPI_ERR_SERVICE), NAMED(MPI_ERR_NAME), NAMED(MPI_ERR_WIN), NAMED(MPI_ERR_SIZE),
        NAMED(MPI_ERR_DISP), NAMED(MPI_ERR_INFO), NAMED(MPI_ERR_LOCKTYPE), NAMED(MPI_ERR_ASSERT),
        NAMED(MPI_ERR_RMA_CONFLICT), NAMED(MPI_ERR_RMA_SYNC), NAMED(MPI_ERR_RMA_RANGE), NAMED(MPI_ERR_RMA_ATTACH),
        NAMED(MPI_ERR_RMA_SHARED), NAMED(MPI_ERR_RMA_FLAVOR), NAMED(MPI_ERR_FILE), NAMED(MPI_ERR_NOT_SAME),
        NAMED(MPI_ERR_AMODE), NAMED(MPI_ERR_UNSUPPORTED_DATAREP), NAMED(MPI_ERR_UNSUPPORTED_OPERATION),
        NAMED(MPI_ERR_NO_SUCH_FILE), NAMED(MPI_ERR_FILE_EXISTS), NAMED(MPI_ERR_BAD_FILE), NAMED(MPI_ERR_ACCESS),
        NAMED(MPI_ERR_NO_SPACE), NAMED(MPI_ERR_QUOTA), NAMED(MPI_ERR_READ_ONLY), NAMED(MPI_ERR_FILE_IN_USE),
        NAMED(MPI_ERR_DUP_DATAREP), NAMED(MPI_ERR_CONVERSION), NAMED(MPI_ERR_IO)};
    // clang-format on
    return classes;
}

std::string get_error_class_name(int code) {
    int finalized = 0;
    MPI_Finalized(&finalized);
    int error_class = code;
    if (!finalized) MPI_Error_class(code, &error_class);
    std::vector<NamedConstant> known(list_standard_error_classes().begin(), list_standard_error_classes().end());
#if HAVE_ULFM
    known.insert(known.end(),
                 {NAMED(MPIX_ERR_PROC_FAILED), NAMED(MPIX_ERR_PROC_FAILED_PENDING), NAMED(MPIX_ERR_REVOKED)});
#endif
    for (const auto& [value, name] : known) {
        if (value == error_class) return name;
    }
    return "class-" + std::to_string(error_class);
}

}  // namespace mpisafe::conformance
