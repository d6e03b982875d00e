// Creates the host's shared segment as a memfd, which the other ranks map through /proc.
#include "safety/layer/transport/shared_memory_segment.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "safety/layer/runtime/process.hpp"

namespace mpisafe {
namespace {

// Allgathered among the ranks of a host. The first rank's `file` backs the segment. It is anonymous, so it is private
// to the user and cannot outlive the job.
struct SegmentDescriptor {
    int rank;
    pid_t pid;
    int file;
    dev_t device;
    ino_t inode;
    cpu_set_t cores;
};

int make_file(std::size_t bytes) {
    const int file = memfd_create("mpisafe", MFD_CLOEXEC);
    if (file < 0 || (ftruncate(file, static_cast<off_t>(bytes)) == 0 && fchmod(file, S_IRUSR | S_IWUSR) == 0))
        return file;
    close(file);
    return -1;
}

void* map_owner_file(const SegmentDescriptor& owner, std::size_t bytes) {
    const std::string path = fmt::format("/proc/{}/fd/{}", owner.pid, owner.file);
    struct stat status {};
    // In another PID namespace, `path` is an unrelated process's file.
    if (stat(path.c_str(), &status) != 0 || status.st_dev != owner.device || status.st_ino != owner.inode) {
        return MAP_FAILED;
    }
    const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
    if (file < 0) return MAP_FAILED;
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file, 0);
    close(file);
    return memory;
}

}  // namespace

SharedMemorySegment::SharedMemorySegment() {
    MPI_Comm local_ranks = MPI_COMM_NULL;
    PMPI_Comm_split_type(process->world, MPI_COMM_TYPE_SHARED, process->rank, MPI_INFO_NULL, &local_ranks);
    int index = 0;
    int size = 0;
    PMPI_Comm_rank(local_ranks, &index);
    PMPI_Comm_size(local_ranks, &size);
    const std::size_t count = size;
    const std::size_t bytes = count * sizeof(RankControlBlock) + count * count * sizeof(Ring);

    SegmentDescriptor own_descriptor{process->rank, getpid(), index == 0 ? make_file(bytes) : -1, 0, 0, {}};
    if (struct stat status{}; fstat(own_descriptor.file, &status) == 0) {
        own_descriptor.device = status.st_dev;
        own_descriptor.inode = status.st_ino;
    }
    sched_getaffinity(0, sizeof own_descriptor.cores, &own_descriptor.cores);
    std::vector<SegmentDescriptor> descriptors(count);
    PMPI_Allgather(&own_descriptor, sizeof own_descriptor, MPI_BYTE, descriptors.data(), sizeof own_descriptor,
                   MPI_BYTE, local_ranks);

    void* memory = process->settings.shared_memory ? map_owner_file(descriptors.front(), bytes) : MAP_FAILED;
    int shared = memory != MAP_FAILED ? 1 : 0;
    PMPI_Allreduce(MPI_IN_PLACE, &shared, 1, MPI_INT, MPI_MIN, local_ranks);
    PMPI_Comm_free(&local_ranks);
    if (own_descriptor.file >= 0) close(own_descriptor.file);

    for (const SegmentDescriptor& other : descriptors)
        CPU_OR(&own_descriptor.cores, &own_descriptor.cores, &other.cores);
    process->is_oversubscribed = CPU_COUNT(&own_descriptor.cores) < size;
    if (shared == 0) {
        if (memory != MAP_FAILED) munmap(memory, bytes);
        return;
    }
    for (const SegmentDescriptor& other : descriptors) ranks_.push_back(other.rank);
    control_blocks_ = static_cast<RankControlBlock*>(memory);
    rings_ = reinterpret_cast<Ring*>(control_blocks_ + count);
    whole_world_ = size == process->size;
}

int SharedMemorySegment::get_index(int rank) const {
    const auto found = std::ranges::lower_bound(ranks_, rank);
    return found != ranks_.end() && *found == rank ? static_cast<int>(found - ranks_.begin()) : -1;
}

Ring* SharedMemorySegment::ring(int from, int to) const {
    if (get_index(from) < 0 || get_index(to) < 0) return nullptr;
    return rings_ + get_index(to) * ranks_.size() + get_index(from);
}

RankControlBlock* SharedMemorySegment::control_block(int rank) const {
    return get_index(rank) < 0 ? nullptr : control_blocks_ + get_index(rank);
}

}  // namespace mpisafe
