// Mismatched arguments of the collective constructors of communicators, windows and files.
#include <array>

#include "conformance/runner/communicators.hpp"

namespace mpisafe::conformance {
namespace {

// `deviates` is true only on the last rank of the erroneous case.
using Body = void (*)(Run&, bool deviates);

void call_barrier(Run& run) { CALL(MPI_Barrier, run.comm()); }

// Takes the new communicator only if the call succeeded.
template <class Make>
void make_communicator(Run& run, Make make) {
    MPI_Comm newcomm = MPI_COMM_NULL;
    if (make(&newcomm)) run.adopt_comm(newcomm);
}

void duplicate_comm(Run& run) {
    make_communicator(run, [&](MPI_Comm* newcomm) { return CALL(MPI_Comm_dup, run.comm(), newcomm); });
}

void split_comm(Run& run) {
    make_communicator(run, [&](MPI_Comm* newcomm) { return CALL(MPI_Comm_split, run.comm(), 0, 0, newcomm); });
}

void split_type(Run& run, int type) {
    make_communicator(
        run, [&](MPI_Comm* newcomm) { return CALL(MPI_Comm_split_type, run.comm(), type, 0, MPI_INFO_NULL, newcomm); });
}

void create_comm(Run& run, const std::vector<int>& ranks) {
    make_communicator(
        run, [&](MPI_Comm* newcomm) { return CALL(MPI_Comm_create, run.comm(), make_group(run, ranks), newcomm); });
}

void create_grid(Run& run, std::array<int, 2> dimensions, int periodic) {
    make_communicator(run, [&](MPI_Comm* newcomm) {
        return CALL(MPI_Cart_create, run.comm(), 2, dimensions.data(), std::array{periodic, 0}.data(), 0, newcomm);
    });
}

void create_graph(Run& run, std::array<int, 3> edges) {
    make_communicator(run, [&](MPI_Comm* newcomm) {
        return CALL(MPI_Graph_create, run.comm(), 3, std::array{1, 2, 3}.data(), edges.data(), 0, newcomm);
    });
}

void create_dist_graph(Run& run, bool deviates) {
    const int peer = 1 - run.rank();
    const int weight = 1;
    make_communicator(run, [&](MPI_Comm* newcomm) {
        return CALL(MPI_Dist_graph_create_adjacent, run.comm(), 1, &peer, &weight, 1, &peer, &weight, MPI_INFO_NULL,
                    deviates ? 1 : 0, newcomm);
    });
}

// Ranks 0 and 2 form one group, and rank 2 passes the wrong local_leader.
void create_intercomm(Run& run, bool deviates) {
    const int side = run.rank() % 2;
    MPI_Comm local_comm = MPI_COMM_NULL;
    CALL(MPI_Comm_split, run.comm(), side, 0, &local_comm);
    run.adopt_comm(local_comm);
    make_communicator(run, [&](MPI_Comm* newcomm) {
        return CALL(MPI_Intercomm_create, local_comm, deviates ? 1 : 0, run.comm(), 1 - side, 9, newcomm);
    });
}

MPI_Comm duplicate_self(Run& run) {
    MPI_Comm self = MPI_COMM_NULL;
    CALL(MPI_Comm_dup, MPI_COMM_SELF, &self);
    return run.adopt_comm(self);
}

void create_from_members(Run& run, const std::vector<int>& members, int tag) {
    make_communicator(run, [&](MPI_Comm* newcomm) {
        return CALL(MPI_Comm_create_group, run.comm(), make_group(run, members), tag, newcomm);
    });
}

void merge_intercomm(Run& run, bool deviates) {
    MPI_Comm inter = make_intercomm(run);
    make_communicator(
        run, [&](MPI_Comm* newcomm) { return CALL(MPI_Intercomm_merge, inter, deviates || run.rank() == 1, newcomm); });
}

void free_at_end(Run& run, MPI_Win window) {
    run.add_cleanup([window]() mutable { CALL(MPI_Win_free, &window); });
}

void create_window(Run& run, int count, int unit) {
    MPI_Win window = MPI_WIN_NULL;
    if (CALL(MPI_Win_create, run.make_buffer(byte_type, count).data(), count, unit, MPI_INFO_NULL, run.comm(),
             &window)) {
        free_at_end(run, window);
    }
}

void allocate_window(Run& run) {
    MPI_Win window = MPI_WIN_NULL;
    void* base = nullptr;
    if (CALL(MPI_Win_allocate, 64, 1, MPI_INFO_NULL, run.comm(), &base, &window)) free_at_end(run, window);
}

void open_file(Run& run, const std::string& name, int access) {
    const std::string path = run.scratch_directory() + "/mpisafe-case-" + name;
    MPI_File file = MPI_FILE_NULL;
    if (CALL(MPI_File_open, run.comm(), path.c_str(), access | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE,
             MPI_INFO_NULL, &file)) {
        run.add_cleanup([file]() mutable { CALL(MPI_File_close, &file); });
    }
}

void add_mismatches(Catalog& catalog) {
    const auto add = [&](const std::string& name, const std::string& function, const std::string& deviation,
                         const char* section, int ranks, Body body, bool quick = false) {
        catalog.add_with_control_case({.id = "collective/constructor/" + name,
                                       .purpose = "The ranks call " + function + ", but the last " + deviation,
                                       .section = section,
                                       .ranks = ranks,
                                       .body =
                                           [body](Run& run) {
                                               run.mark_ready();
                                               body(run, run.is_erroneous() && run.is_last_rank());
                                           },
                                       .quick = quick},
                                      "Every rank calls " + function + " alike");
    };
    using R = Run&;
    add(
        "dup-barrier", "MPI_Comm_dup", "calls MPI_Barrier", "7.4.2", 2,
        [](R run, bool deviates) { deviates ? call_barrier(run) : duplicate_comm(run); }, true);
    add("dup-split", "MPI_Comm_dup", "calls MPI_Comm_split", "7.4.2", 3,
        [](R run, bool deviates) { deviates ? split_comm(run) : duplicate_comm(run); });
    add("split-split-type", "MPI_Comm_split", "calls MPI_Comm_split_type", "7.4.2", 2,
        [](R run, bool deviates) { deviates ? split_type(run, MPI_COMM_TYPE_SHARED) : split_comm(run); });
    add(
        "create-group-order", "MPI_Comm_create", "lists the group in another order", "7.4.2", 2,
        [](R run, bool deviates) {
            create_comm(run, deviates ? std::vector{1, 0} : std::vector{0, 1});
        },
        true);
    add("create-group-members", "MPI_Comm_create", "leaves a member out of the group", "7.4.2", 3,
        [](R run, bool deviates) {
            create_comm(run, deviates ? std::vector{0, 2} : std::vector{0, 1, 2});
        });
    add(
        "cart-dimensions", "MPI_Cart_create", "passes other dimensions", "8.4", 2,
        [](R run, bool deviates) {
            create_grid(run, deviates ? std::array{1, 2} : std::array{2, 1}, 0);
        },
        true);
    add("cart-periods", "MPI_Cart_create", "passes other periods", "8.4", 4, [](R run, bool deviates) {
        create_grid(run, {2, 2}, deviates ? 1 : 0);
    });
    add("graph-edges", "MPI_Graph_create", "passes other edges", "8.4", 3, [](R run, bool deviates) {
        create_graph(run, deviates ? std::array{2, 0, 1} : std::array{1, 2, 0});
    });
    add("dist-graph-reorder", "MPI_Dist_graph_create_adjacent", "passes another value of reorder", "8.4", 2,
        create_dist_graph);
    add("intercomm-leader", "MPI_Intercomm_create", "names another leader than its group does", "7.6.2", 3,
        create_intercomm);
    add("leader-tag", "MPI_Intercomm_create", "passes another tag as a leader", "7.6.2", 2, [](R run, bool deviates) {
        make_communicator(run, [&](MPI_Comm* newcomm) {
            return CALL(MPI_Intercomm_create, duplicate_self(run), 0, run.comm(), 1 - run.rank(), deviates ? 8 : 9,
                        newcomm);
        });
    });
    add("subgroup-order", "MPI_Comm_create_group", "lists the group in another order", "7.4.2", 2,
        [](R run, bool deviates) {
            create_from_members(run, deviates ? std::vector{1, 0} : std::vector{0, 1}, 0);
        });
    add("subgroup-tag", "MPI_Comm_create_group", "passes another tag", "7.4.2", 3, [](R run, bool deviates) {
        create_from_members(run, {0, 1, 2}, deviates ? 1 : 0);
    });
    add("merge-high", "MPI_Intercomm_merge", "passes another value of high than its group does", "7.6.2", 3,
        merge_intercomm);
    add("window-barrier", "MPI_Win_create", "calls MPI_Barrier", "12.2.1", 2,
        [](R run, bool deviates) { deviates ? call_barrier(run) : create_window(run, 64, 1); });
    add("window-allocate", "MPI_Win_create", "calls MPI_Win_allocate", "12.2.1", 2,
        [](R run, bool deviates) { deviates ? allocate_window(run) : create_window(run, 64, 1); });
    add("file-barrier", "MPI_File_open", "calls MPI_Barrier", "14.2.1", 2,
        [](R run, bool deviates) { deviates ? call_barrier(run) : open_file(run, "barrier", MPI_MODE_RDWR); });
    add(
        "file-access-mode", "MPI_File_open", "passes another access mode", "14.2.1", 2,
        [](R run, bool deviates) { open_file(run, "mode", deviates ? MPI_MODE_WRONLY : MPI_MODE_RDWR); }, true);
}

void add_look_alikes(Catalog& catalog) {
    const auto add = [&](const std::string& name, const char* purpose, const char* section, void (*body)(Run&)) {
        catalog.add_legal(
            {.id = "collective/constructor/" + name, .purpose = purpose, .section = section, .body = body});
    };
    add("create-disjoint", "The ranks pass disjoint groups to MPI_Comm_create", "7.4.2",
        [](Run& run) { create_comm(run, {run.rank()}); });
    add("create-empty", "A rank outside the group passes an empty one to MPI_Comm_create", "7.4.2",
        [](Run& run) { create_comm(run, run.is_last_rank() ? std::vector<int>{} : std::vector{0}); });
    add("split-type-undefined", "One rank passes MPI_UNDEFINED to MPI_Comm_split_type", "7.4.2",
        [](Run& run) { split_type(run, run.is_last_rank() ? MPI_UNDEFINED : MPI_COMM_TYPE_SHARED); });
    add("window-sizes", "The ranks pass different sizes and units to MPI_Win_create", "12.2.1",
        [](Run& run) { create_window(run, run.is_last_rank() ? 0 : 64, run.is_last_rank() ? 1 : 8); });
}

const Registration registration([](Catalog& catalog) {
    add_mismatches(catalog);
    add_look_alikes(catalog);
});

}  // namespace
}  // namespace mpisafe::conformance
