// Each rank writes one column of a dataset and reads back its neighbor's, with each layout and transfer mode.
#include <hdf5.h>
#include <mpi.h>
#include <stdio.h>

enum { row_count = 512 };
enum Layout { contiguous, chunked, compressed };

static int rank, size;

static void select_column(hid_t space, int column) {
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, column}, NULL, (hsize_t[]){row_count, 1}, NULL);
}

// Returns the number of failed calls and wrong values.
static int write_and_read(hid_t file, const char* name, enum Layout layout, H5FD_mpio_xfer_t mode) {
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    if (layout != contiguous) H5Pset_chunk(creation, 2, (hsize_t[]){64, 2});
    if (layout == compressed) H5Pset_deflate(creation, 1);
    H5Pset_dxpl_mpio(transfer, mode);
    const hid_t file_space = H5Screate_simple(2, (hsize_t[]){row_count, size}, NULL);
    const hid_t memory_space = H5Screate_simple(1, (hsize_t[]){row_count}, NULL);
    const hid_t dataset = H5Dcreate2(file, name, H5T_NATIVE_INT, file_space, H5P_DEFAULT, creation, H5P_DEFAULT);

    int values[row_count];
    for (int row = 0; row < row_count; ++row) values[row] = row * size + rank;
    select_column(file_space, rank);
    int error_count = H5Dwrite(dataset, H5T_NATIVE_INT, memory_space, file_space, transfer, values) < 0;
    error_count += H5Fflush(file, H5F_SCOPE_GLOBAL) < 0;
    MPI_Barrier(MPI_COMM_WORLD);
    const int neighbor = (rank + 1) % size;
    select_column(file_space, neighbor);
    error_count += H5Dread(dataset, H5T_NATIVE_INT, memory_space, file_space, transfer, values) < 0;
    for (int row = 0; row < row_count; ++row) error_count += values[row] != row * size + neighbor;

    H5Dclose(dataset);
    H5Sclose(memory_space);
    H5Sclose(file_space);
    H5Pclose(transfer);
    H5Pclose(creation);
    return error_count;
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    const hid_t file = H5Fcreate("columns.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    int error_count = write_and_read(file, "independent", contiguous, H5FD_MPIO_INDEPENDENT);
    error_count += write_and_read(file, "collective", contiguous, H5FD_MPIO_COLLECTIVE);
    error_count += write_and_read(file, "chunked", chunked, H5FD_MPIO_COLLECTIVE);
    error_count += write_and_read(file, "compressed", compressed, H5FD_MPIO_COLLECTIVE);
    error_count += H5Fclose(file) < 0;
    H5Pclose(access);
    MPI_Allreduce(MPI_IN_PLACE, &error_count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("%d errors\n", error_count);
    MPI_Finalize();
    return error_count != 0;
}
