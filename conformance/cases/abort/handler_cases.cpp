// Error handlers, classes and strings. Unlike an abort's status, these are required by the standard.
#include <array>
#include <set>

#include "conformance/runner/communicators.hpp"
#include "conformance/runner/error_classes.hpp"

namespace mpisafe::conformance {
namespace {

template <class Handle>
struct HandlerCalls {
    static inline std::vector<std::pair<Handle, int>> recorded;

    // NOLINTNEXTLINE(readability-non-const-parameter): the type is MPI's
    static void handler(Handle* object, int* code, ...) { recorded.emplace_back(*object, *code); }

    static void expect_single_call(const Run& run, Handle object, int code) {
        run.expect(recorded.size() == 1, "the handler was called " + std::to_string(recorded.size()) + " times");
        run.expect(recorded.empty() || recorded[0] == std::pair(object, code),
                   "the handler was given another object or code");
        recorded.clear();
    }
};

// The handle is freed at once: the communicator keeps the handler alive.
void attach_handler(MPI_Comm comm) {
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    CALL(MPI_Comm_create_errhandler, HandlerCalls<MPI_Comm>::handler, &handler);
    CALL(MPI_Comm_set_errhandler, comm, handler);
    CALL(MPI_Errhandler_free, &handler);
}

void expect_handler_runs(const Run& run, MPI_Comm comm, int code = MPI_ERR_OTHER) {
    CALL(MPI_Comm_call_errhandler, comm, code);
    HandlerCalls<MPI_Comm>::expect_single_call(run, comm, code);
}

void check_handler_called(Run& run) {
    attach_handler(run.comm());
    expect_handler_runs(run, run.comm());
}

void check_predefined_handlers(Run& run) {
    for (MPI_Errhandler set : {MPI_ERRORS_ARE_FATAL, MPI_ERRORS_RETURN}) {
        MPI_Errhandler actual = MPI_ERRHANDLER_NULL;
        CALL(MPI_Comm_set_errhandler, run.comm(), set);
        CALL(MPI_Comm_get_errhandler, run.comm(), &actual);
        run.expect(actual == set, "another handler was read back");
        CALL(MPI_Errhandler_free, &actual);
        run.expect(actual == MPI_ERRHANDLER_NULL, "the freed handle is not null");
    }
}

void check_handler_restored(Run& run) {
    attach_handler(run.comm());
    MPI_Errhandler saved = MPI_ERRHANDLER_NULL;
    CALL(MPI_Comm_get_errhandler, run.comm(), &saved);
    CALL(MPI_Comm_set_errhandler, run.comm(), MPI_ERRORS_RETURN);
    CALL(MPI_Comm_call_errhandler, run.comm(), MPI_ERR_OTHER);
    CALL(MPI_Comm_set_errhandler, run.comm(), saved);
    CALL(MPI_Errhandler_free, &saved);
    expect_handler_runs(run, run.comm());
}

void check_window_handler(Run& run) {
    MPI_Win window = MPI_WIN_NULL;
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    if (!CALL(MPI_Win_create, run.make_buffer(int_type, 4).data(), sizeof(int), 1, MPI_INFO_NULL, run.comm(), &window))
        return;
    CALL(MPI_Win_get_errhandler, window, &handler);
    run.expect(handler == MPI_ERRORS_ARE_FATAL, "a new window's handler is not MPI_ERRORS_ARE_FATAL");
    CALL(MPI_Errhandler_free, &handler);
    CALL(MPI_Win_create_errhandler, HandlerCalls<MPI_Win>::handler, &handler);
    CALL(MPI_Win_set_errhandler, window, handler);
    CALL(MPI_Errhandler_free, &handler);
    CALL(MPI_Win_call_errhandler, window, MPI_ERR_OTHER);
    HandlerCalls<MPI_Win>::expect_single_call(run, window, MPI_ERR_OTHER);
    CALL(MPI_Win_free, &window);
}

int get_error_class(int code) {
    int error_class = MPI_UNDEFINED;
    CALL(MPI_Error_class, code, &error_class);
    return error_class;
}

std::string get_error_string(const Run& run, int code) {
    std::array<char, MPI_MAX_ERROR_STRING + 1> text{};
    int length = -1;
    CALL(MPI_Error_string, code, text.data(), &length);
    std::string result = text.data();
    run.expect(length == std::ssize(result), "the length of \"" + result + "\" is given as " + std::to_string(length));
    return result;
}

void check_standard_classes(Run& run) {
    run.expect(get_error_class(MPI_SUCCESS) == 0, "the class of MPI_SUCCESS is not 0");
    std::set<int> values;
    for (const auto& [value, name] : list_standard_error_classes()) {
        run.expect(value > 0 && value <= MPI_ERR_LASTCODE, std::string(name) + " is out of range");
        run.expect(values.insert(value).second, std::string(name) + " equals another class");
        run.expect(get_error_class(value) == value, std::string(name) + " is not its own class");
    }
}

void check_standard_strings(Run& run) {
    for (const auto& [value, name] : list_standard_error_classes()) {
        run.expect(!get_error_string(run, value).empty(), std::string(name) + " has no string");
    }
}

int add_error_class() {
    int error_class = 0;
    CALL(MPI_Add_error_class, &error_class);
    return error_class;
}

int add_error_code(int error_class) {
    int code = 0;
    CALL(MPI_Add_error_code, error_class, &code);
    return code;
}

void check_added_class(Run& run) {
    const int added = add_error_class();
    run.expect(added != add_error_class(), "two new classes are equal");
    int* last = nullptr;
    int found = 0;
    CALL(MPI_Comm_get_attr, MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &found);
    run.expect(found != 0 && *last >= added && *last >= MPI_ERR_LASTCODE, "MPI_LASTUSEDCODE is too low");
}

void check_added_code(Run& run) {
    for (const int error_class : {add_error_class(), int{MPI_ERR_OTHER}}) {
        run.expect(get_error_class(add_error_code(error_class)) == error_class,
                   "a new code is not of the class that it was given");
    }
}

void check_added_string(Run& run) {
    const int error_class = add_error_class();
    for (const int code : {error_class, add_error_code(error_class)}) {
        for (const char* text : {"the first text", "another"}) {
            CALL(MPI_Add_error_string, code, text);
            const std::string actual = get_error_string(run, code);
            run.expect(actual == text, "the string is \"" + actual + "\" and not \"" + text + '"');
        }
    }
}

void check_unset_string(Run& run) {
    const std::string actual = get_error_string(run, add_error_code(add_error_class()));
    run.expect(actual.empty(), "the string is \"" + actual + '"');
}

void add_inheritance(Catalog& catalog, const std::string& name, bool (*derive)(MPI_Comm, MPI_Comm*)) {
    catalog.add_legal({.id = "abort/handler/inherited/" + name,
                       .purpose = "A communicator from MPI_Comm_" + name + " has its parent's error handler",
                       .section = "9.3.1",
                       .body = [derive](Run& run) {
                           attach_handler(run.comm());
                           MPI_Comm child = MPI_COMM_NULL;
                           if (!derive(run.comm(), &child)) return;
                           expect_handler_runs(run, child);
                           CALL(MPI_Comm_free, &child);
                       }});
}

const Registration handler_cases([](Catalog& catalog) {
    const auto add = [&](const std::string& id, const char* purpose, const char* section, void (*body)(Run&)) {
        catalog.add_legal({.id = "abort/" + id,
                           .purpose = purpose,
                           .section = section,
                           .body = body,
                           .quick = id.starts_with("handler/")});
    };
    add("handler/called", "A user's handler is called once, with the communicator and the code", "9.3.1 and 9.5.2",
        check_handler_called);
    add("handler/predefined", "A predefined handler is read back as it was set", "9.3.1 and 9.3.5",
        check_predefined_handlers);
    add("handler/restored", "A user's handler is saved, replaced and restored", "9.3.1", check_handler_restored);
    add("handler/added-code", "A handler is given a code that the user added", "9.5.1 and 9.5.2", [](Run& run) {
        attach_handler(run.comm());
        expect_handler_runs(run, run.comm(), add_error_code(add_error_class()));
    });
    add("window/handler", "A window starts with MPI_ERRORS_ARE_FATAL, and calls a user's handler", "9.3.2 and 12.6.1",
        check_window_handler);
    add("class/standard", "The standard's classes are distinct, in range, and their own class", "9.4",
        check_standard_classes);
    add("class/added", "New classes are distinct, and raise MPI_LASTUSEDCODE", "9.5.1", check_added_class);
    add("class/added-code", "A new code belongs to the new or standard class that it was given", "9.5.1",
        check_added_code);
    add("string/standard", "Each standard class has a string of the stated length", "9.3.5 and 9.4",
        check_standard_strings);
    add("string/added", "The string of a new class or code is set, and replaced", "9.5.1", check_added_string);
    add("string/unset", "A new code's string is empty until one is set", "9.5.1", check_unset_string);
    add_inheritance(catalog, "dup", [](MPI_Comm parent, MPI_Comm* child) { return CALL(MPI_Comm_dup, parent, child); });
    add_inheritance(catalog, "split",
                    [](MPI_Comm parent, MPI_Comm* child) { return CALL(MPI_Comm_split, parent, 0, 0, child); });
});

}  // namespace
}  // namespace mpisafe::conformance
