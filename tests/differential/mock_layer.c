// A layer that is not transparent, in the way that MOCK_DEFECT names.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int has_defect(const char* name) { return strcmp(getenv("MOCK_DEFECT"), name) == 0; }

int MPI_Recv(void* buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Status* status) {
    const int code = PMPI_Recv(buffer, count, type, source, tag, comm, status);
    if (has_defect("status") && status != MPI_STATUS_IGNORE) ++status->MPI_TAG;
    if (has_defect("payload") && count > 0) ++*(char*)buffer;
    if (has_defect("return-code")) return MPI_ERR_OTHER;
    while (has_defect("hang")) pause();
    return code;
}

int MPI_Type_create_keyval(MPI_Type_copy_attr_function* copy, MPI_Type_delete_attr_function* delete, int* keyval,
                           void* extra_state) {
    return PMPI_Type_create_keyval(copy, has_defect("callback") ? MPI_TYPE_NULL_DELETE_FN : delete, keyval,
                                   extra_state);
}
