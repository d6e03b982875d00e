// File and one-sided requests, completed together with requests of other kinds.
#include "tests/differential/generator/scenarios.hpp"

namespace differential {
namespace {

void access_file(Context& context, MPI_File file, int count, bool is_write) {
    const auto buffer = std::make_shared<Buffer>(context.local_random, Signature{Element::integer, count});
    const MPI_Offset offset = MPI_Offset{is_write ? context.rank : context.get_left_rank()} * count * 4;
    const bool is_collective = context.shared_random.draw_one_in(2);
    const std::string label = format_values(is_collective ? "collective" : "independent", is_write ? "write" : "read");
    if (context.shared_random.draw_one_in(4)) {
        const auto access = [&](auto function) {
            return function(file, offset, buffer->data(), count, MPI_INT, MPI_STATUS_IGNORE);
        };
        const int code = is_write ? access(is_collective ? MPI_File_write_at_all : MPI_File_write_at)
                                  : access(is_collective ? MPI_File_read_at_all : MPI_File_read_at);
        return record("blocking", label, "class", get_error_class(code), buffer->format_checksum());
    }
    RequestSet requests;
    // These may block, which must not happen while a peer needs this rank to test its file request.
    if (!is_collective || can_mix_collective_file_requests) add_mixed_requests(context, requests);
    Request& request = requests.add(label, buffer, is_collective ? StatusFields::none : StatusFields::byte_count);
    request.supports_polling = can_poll_all_request_kinds;
    const auto start = [&](auto function) {
        return function(file, offset, buffer->data(), count, MPI_INT, &request.handle);
    };
    const int code = is_write ? start(is_collective ? MPI_File_iwrite_at_all : MPI_File_iwrite_at)
                              : start(is_collective ? MPI_File_iread_at_all : MPI_File_iread_at);
    record("nonblocking", label, "class", get_error_class(code));
    requests.complete(context);
}

}  // namespace

void run_files(Context& context) {
    const std::string path = context.file_prefix + std::to_string(context.shared_random.next());
    MPI_File file = MPI_FILE_NULL;
    // The file does not exist yet, so this returns an error.
    if (context.shared_random.draw_one_in(4))
        CALL(MPI_File_open, context.comm, path.c_str(), MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    CALL(MPI_Barrier, context.comm);
    CALL(MPI_File_open, context.comm, path.c_str(), MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    const int count = context.shared_random.choose({1, 50, 20000});
    access_file(context, file, count, true);
    // Reopening makes the writes visible without the cost of MPI_File_sync.
    CALL(MPI_File_close, &file);
    CALL(MPI_Barrier, context.comm);
    CALL(MPI_File_open, context.comm, path.c_str(), MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    access_file(context, file, count, false);
    CALL(MPI_File_close, &file);
}

void run_one_sided(Context& context) {
    enum Region { put_region, get_region, accumulate_region, region_count };
    const int count = context.shared_random.choose({1, 20, 4000});
    int* memory = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    const MPI_Aint element_count = MPI_Aint{count} * region_count;
    // MPICH 4.0 accesses the wrong addresses unless the size is a multiple of 16 bytes.
    CALL(MPI_Win_allocate, element_count * 16, 4, MPI_INFO_NULL, context.comm, &memory, &window);
    for (MPI_Aint index = 0; index < element_count; ++index) memory[index] = context.local_random.draw_below(1000);
    CALL(MPI_Win_fence, MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED, window);
    CALL(MPI_Barrier, context.comm);

    RequestSet requests;
    add_mixed_requests(context, requests);
    CALL(MPI_Win_lock_all, 0, window);
    for (const Region region : {put_region, get_region, accumulate_region}) {
        const auto buffer = std::make_shared<Buffer>(
            context.local_random, Signature{Element::integer, count, one_sided_accepts_derived_types});
        MPI_Request* const handle = &requests.add(format_values("one-sided access to region", region), buffer).handle;
        const MPI_Aint offset = MPI_Aint{count} * region;
        const int target = context.get_right_rank();
        if (region == put_region) {
            CALL(MPI_Rput, buffer->data(), buffer->count, buffer->type, target, offset, count, MPI_INT, window, handle);
        } else if (region == get_region) {
            CALL(MPI_Rget, buffer->data(), buffer->count, buffer->type, target, offset, count, MPI_INT, window, handle);
        } else {
            CALL(MPI_Raccumulate, buffer->data(), count, MPI_INT, 0, offset, count, MPI_INT, MPI_BXOR, window, handle);
        }
    }
    requests.complete(context);
    CALL(MPI_Win_unlock_all, window);
    CALL(MPI_Barrier, context.comm);

    CALL(MPI_Win_lock, MPI_LOCK_SHARED, context.rank, 0, window);
    std::uint64_t checksum = 0;
    for (MPI_Aint index = 0; index < element_count; ++index) checksum = Random(checksum + memory[index]).next();
    CALL(MPI_Win_unlock, context.rank, window);
    record("window contents", checksum);
    CALL(MPI_Win_free, &window);
}

}  // namespace differential
