// Rank 0 accesses rank 1's window with the wrong types, out of range, or outside an epoch.
#include "conformance/runner/error_case.hpp"

namespace mpisafe::conformance {
namespace {

constexpr int length = 4;

// Some libraries, such as Debian's Open MPI, cannot create a window between hosts that have only TCP.
int skip_if_unsupported(int code) {
    int error_class = MPI_SUCCESS;
    MPI_Error_class(code, &error_class);
    if (error_class == MPI_ERR_WIN) call_missing("windows between these ranks");
    return code;
}

// A window constructor takes no window argument, so MPI_ERR_WIN from it means that windows are unsupported.
#define MAKE_WINDOW(function, ...) \
    (event_log::begin_call(#function), event_log::end_call(skip_if_unsupported(function(__VA_ARGS__))))

// Each rank exposes `count` elements. The window's error handler is MPI_ERRORS_RETURN.
class Window {
public:
    explicit Window(Run& run, int count = length, int disp_unit = sizeof(int), const TypeFactory& element = int_type)
        : run_(run),
          memory(run.make_filled_buffer(element, count, 2)),
          local(run.make_filled_buffer(int_type, 2 * length, 1)) {
        MAKE_WINDOW(MPI_Win_create, memory.data(), memory.block().end(), disp_unit, MPI_INFO_NULL, run.comm(), &handle);
        CALL(MPI_Win_set_errhandler, handle, MPI_ERRORS_RETURN);
        run.mark_ready();
    }
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;
    ~Window() {
        if (handle != MPI_WIN_NULL) CALL(MPI_Win_free, &handle);
    }

    bool is_origin() const { return run_.rank() == 0; }
    void fence(int assertion = 0) const { CALL(MPI_Win_fence, assertion, handle); }
    bool lock(int target = 1) const { return CALL(MPI_Win_lock, MPI_LOCK_SHARED, target, 0, handle); }
    void unlock(int target = 1) const { CALL(MPI_Win_unlock, target, handle); }
    void put(int count = 1, MPI_Aint displacement = 0) const {
        CALL(MPI_Put, local.data(), count, MPI_INT, 1, displacement, count, MPI_INT, handle);
    }

    void run_between_fences(const std::function<void()>& access) const {
        fence();
        if (is_origin()) access();
        fence();
    }

private:
    Run& run_;

public:
    Buffer& memory;
    Buffer& local;
    MPI_Win handle = MPI_WIN_NULL;
};

// One access by the origin between two fences, or any calls by the origin alone.
#define FENCED(...)                                                                     \
    [](Run& run) {                                                                      \
        const Window w(run);                                                            \
        [[maybe_unused]] void* const data = w.local.data();                             \
        [[maybe_unused]] void* const result = run.make_buffer(int_type, length).data(); \
        w.run_between_fences([&] { __VA_ARGS__; });                                     \
    }
#define AT_ORIGIN(...)              \
    [](Run& run) {                  \
        const Window w(run);        \
        if (!w.is_origin()) return; \
        __VA_ARGS__;                \
    }

void put_as_floats(Run& run) {
    const Window w(run, length, sizeof(float), float_type);
    const Buffer& source = run.make_filled_buffer(select_value(run, int_type, float_type), length, 1);
    w.run_between_fences(
        [&] { CALL(MPI_Put, source.data(), length, source.type(), 1, 0, length, MPI_FLOAT, w.handle); });
    if (!w.is_origin()) w.memory.expect(make_pattern(1));
}

void get_as_floats(Run& run) {
    const Window w(run);
    const Buffer& into =
        run.make_buffer(select_value(run, float_type, make_strided(2, int_type)), select_value(run, length, 2));
    w.run_between_fences(
        [&] { CALL(MPI_Get, into.data(), into.count(), into.type(), 1, 0, length, MPI_INT, w.handle); });
    if (w.is_origin()) into.expect(make_pattern(2));
}

void put_in_smaller_window(Run& run) {
    const Window w(run, (run.rank() == 0) == run.is_erroneous() ? 2 * length : length);
    w.run_between_fences([&] { w.put(2 * length); });
}

void put_in_other_units(Run& run) {
    const Window w(run, length, (run.rank() == 0) == run.is_erroneous() ? 1 : sizeof(int));
    w.run_between_fences([&] { w.put(1, 2 * sizeof(int)); });
}

void put_in_dynamic_window(Run& run) {
    const Buffer& memory = run.make_buffer(int_type, length);
    MPI_Win window = MPI_WIN_NULL;
    MPI_Aint address = 0;
    MAKE_WINDOW(MPI_Win_create_dynamic, MPI_INFO_NULL, run.comm(), &window);
    CALL(MPI_Win_set_errhandler, window, MPI_ERRORS_RETURN);
    CALL(MPI_Win_attach, window, memory.data(), memory.block().end());
    CALL(MPI_Get_address, memory.data(), &address);
    CALL(MPI_Bcast, &address, 1, MPI_AINT, 1, run.comm());
    run.mark_ready();
    const int count = select_value(run, length + 1, length);
    CALL(MPI_Win_fence, 0, window);
    if (run.rank() == 0)
        CALL(MPI_Put, run.make_filled_buffer(int_type, count, 1).data(), count, MPI_INT, 1, address, count, MPI_INT,
             window);
    CALL(MPI_Win_fence, 0, window);
    CALL(MPI_Win_detach, window, memory.data());
    CALL(MPI_Win_free, &window);
}

void put_after_last_fence(Run& run) {
    const Window w(run);
    w.fence(select_value(run, MPI_MODE_NOSUCCEED, 0));
    if (w.is_origin()) w.put();
    w.fence();
}

void lock_between_fences(Run& run) {
    const Window w(run);
    w.run_between_fences([&] {
        if (run.is_erroneous()) w.put();
        if (w.lock()) w.unlock();
    });
}

void put_outside_group(Run& run) {
    const Window w(run);
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Group other = MPI_GROUP_NULL;
    const int rank = run.rank();
    CALL(MPI_Win_get_group, w.handle, &all);
    CALL(MPI_Group_excl, all, 1, &rank, &other);
    MPI_Group peer_group = select_value(run, MPI_GROUP_EMPTY, other);
    if (w.is_origin()) {
        CALL(MPI_Win_start, peer_group, 0, w.handle);
        w.put();
        CALL(MPI_Win_complete, w.handle);
    } else {
        CALL(MPI_Win_post, peer_group, 0, w.handle);
        CALL(MPI_Win_wait, w.handle);
    }
    CALL(MPI_Group_free, &other);
    CALL(MPI_Group_free, &all);
}

void free_while_locked(Run& run) {
    Window w(run);
    if (!w.is_origin()) return;
    w.lock();
    w.put();
    if (!run.is_erroneous() || !CALL(MPI_Win_free, &w.handle)) w.unlock();
}

void put_with_request(Run& run) {
    const Window w(run);
    const auto put = [&] {
        MPI_Request request = MPI_REQUEST_NULL;
        if (CALL(MPI_Rput, w.local.data(), 1, MPI_INT, 1, 0, 1, MPI_INT, w.handle, &request))
            CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
    };
    if (run.is_erroneous()) return w.run_between_fences(put);
    if (w.is_origin() && w.lock()) {
        put();
        w.unlock();
    }
}

void accumulate_with_user_op(Run& run) {
    const Window w(run);
    MPI_Op user_op = MPI_OP_NULL;
    CALL(
        MPI_Op_create, [](void*, void*, int*, MPI_Datatype*) {}, 1, &user_op);
    w.run_between_fences([&] {
        CALL(MPI_Accumulate, w.local.data(), 1, MPI_INT, 1, 0, 1, MPI_INT, select_value(run, user_op, MPI_REPLACE),
             w.handle);
    });
    CALL(MPI_Op_free, &user_op);
}

void create_window(Run& run, MPI_Aint size, int disp_unit) {
    MPI_Win window = MPI_WIN_NULL;
    run.mark_ready();
    if (MAKE_WINDOW(MPI_Win_create, run.make_buffer(int_type, length).data(), size, disp_unit, MPI_INFO_NULL,
                    run.comm(), &window))
        CALL(MPI_Win_free, &window);
}

std::vector<ErrorCaseSpec> list_signature_cases() {
    return {
        {"put", "12.3.1", "MPI_Put writes ints as floats", "MPI_Put writes floats", put_as_floats, true},
        {"get", "12.3.2", "MPI_Get reads ints as floats", "MPI_Get reads ints into a vector type", get_as_floats},
        {"accumulate", "12.3.4", "MPI_Accumulate adds ints to floats", "MPI_Accumulate adds ints to ints",
         FENCED(CALL(MPI_Accumulate, data, 2, MPI_INT, 1, 0, 2, select_value(run, MPI_FLOAT, MPI_INT), MPI_SUM,
                     w.handle))},
        {"result", "12.3.4", "MPI_Get_accumulate fetches ints as floats", "MPI_Get_accumulate fetches ints",
         FENCED(CALL(MPI_Get_accumulate, data, 2, MPI_INT, result, 2, select_value(run, MPI_FLOAT, MPI_INT), 1, 0, 2,
                     MPI_INT, MPI_SUM, w.handle))},
        {"put-truncated", "12.3.1", "MPI_Put has more at the origin than at the target", "MPI_Put has as much at both",
         FENCED(CALL(MPI_Put, data, select_value(run, 3, 2), MPI_INT, 1, 0, 2, MPI_INT, w.handle))},
        {"get-truncated", "12.3.2", "MPI_Get has more at the target than at the origin", "MPI_Get has as much at both",
         FENCED(CALL(MPI_Get, result, 2, MPI_INT, 1, 0, select_value(run, 3, 2), MPI_INT, w.handle))},
    };
}

std::vector<ErrorCaseSpec> list_range_cases() {
    return {
        {"put", "12.3.1", "MPI_Put ends one int past the window", "MPI_Put ends with the window",
         FENCED(w.put(2, select_value(run, 3, 2))), true},
        {"get", "12.3.2", "MPI_Get ends one int past the window", "MPI_Get reads the whole window",
         FENCED(CALL(MPI_Get, result, length, MPI_INT, 1, select_value(run, 1, 0), length, MPI_INT, w.handle))},
        {"fetch-and-op", "12.3.4", "MPI_Fetch_and_op adds to the int after the window",
         "MPI_Fetch_and_op adds to the last int",
         FENCED(CALL(MPI_Fetch_and_op, data, result, MPI_INT, 1, select_value(run, length, length - 1), MPI_SUM,
                     w.handle))},
        {"strided", "12.3.1", "The stride of the target type leads out of the window",
         "The stride of the target type leads to the last int",
         FENCED(CALL(MPI_Put, data, 2, MPI_INT, 1, select_value(run, 2, 1), 1, make_strided(2, int_type)(run).handle,
                     w.handle))},
        {"sizes-differ", "12.2.1 and 12.3.1", "A put fits the origin's window but not the target's",
         "A put fits the target's window but not the origin's", put_in_smaller_window},
        {"units-differ", "12.2.1 and 12.3.1", "A displacement is in the origin's unit, not the target's",
         "A displacement is in the target's unit, not the origin's", put_in_other_units},
        {"dynamic", "12.2.4", "A put ends past the attached memory", "A put fills the attached memory",
         put_in_dynamic_window},
    };
}

std::vector<ErrorCaseSpec> list_epoch_cases() {
    return {
        {"none", "12.5", "MPI_Put comes before any synchronisation", "MPI_Put comes under a lock",
         AT_ORIGIN(if (run.is_erroneous()) return w.put(); w.lock(); w.put(); w.unlock()), true},
        {"after-last-fence", "12.5.5", "MPI_Put follows a fence with MPI_MODE_NOSUCCEED",
         "MPI_Put follows a plain fence", put_after_last_fence},
        {"other-target-locked", "12.5.3", "MPI_Put goes to a target other than the locked one",
         "MPI_Put goes to the locked target",
         AT_ORIGIN(w.lock(select_value(run, 0, 1)); w.put(); w.unlock(select_value(run, 0, 1)))},
        {"outside-group", "12.5.2", "MPI_Put goes to a target outside the group of MPI_Win_start",
         "MPI_Put goes to a target in that group", put_outside_group},
        {"lock-between-fences", "12.5", "A lock is taken while a put awaits its fence",
         "A lock is taken between fences that enclose no access", lock_between_fences},
        {"unlock-unlocked", "12.5.3", "MPI_Win_unlock comes without a lock", "MPI_Win_unlock follows a lock",
         AT_ORIGIN(if (!run.is_erroneous()) w.lock(); w.unlock())},
        {"flush-unlocked", "12.5.4", "MPI_Win_flush comes after the unlock", "MPI_Win_flush comes before the unlock",
         AT_ORIGIN(w.lock(); if (run.is_erroneous()) w.unlock(); CALL(MPI_Win_flush, 1, w.handle);
                   if (!run.is_erroneous()) w.unlock())},
        {"request-between-fences", "12.3.5", "MPI_Rput comes between fences", "MPI_Rput comes under a lock",
         put_with_request},
        {"free-while-locked", "12.2.5", "MPI_Win_free comes before the unlock", "MPI_Win_free comes after the unlock",
         free_while_locked},
    };
}

std::vector<ErrorCaseSpec> list_argument_cases() {
    return {
        {"negative-size", "12.2.1", "MPI_Win_create is given a size of -1", "MPI_Win_create is given a size of 0",
         [](Run& run) { create_window(run, select_value(run, -1, 0), 1); }},
        {"zero-unit", "12.2.1", "MPI_Win_create is given a unit of 0", "MPI_Win_create is given a unit of 3",
         [](Run& run) { create_window(run, length, select_value(run, 0, 3)); }},
        {"own-operation", "12.3.4", "MPI_Accumulate is given an operation of the program's",
         "MPI_Accumulate is given MPI_REPLACE", accumulate_with_user_op},
        {"no-op", "12.3.4", "MPI_Accumulate is given MPI_NO_OP", "MPI_Accumulate is given MPI_MAX",
         FENCED(CALL(MPI_Accumulate, data, 1, MPI_INT, 1, 0, 1, MPI_INT, select_value(run, MPI_NO_OP, MPI_MAX),
                     w.handle))},
    };
}

const Registration window_cases([](Catalog& catalog) {
    add_error_cases(catalog, {.id = "one-sided/signature/"}, list_signature_cases());
    add_error_cases(catalog, {.id = "one-sided/range/"}, list_range_cases());
    add_error_cases(catalog, {.id = "one-sided/epoch/"}, list_epoch_cases());
    add_error_cases(catalog, {.id = "one-sided/argument/"}, list_argument_cases());
});

}  // namespace
}  // namespace mpisafe::conformance
