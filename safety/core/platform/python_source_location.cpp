// Reads the current Python frame through the interpreter's stable ABI.
#include "safety/core/platform/python_source_location.hpp"

#include <dlfcn.h>
#include <execinfo.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <future>
#include <memory>
#include <system_error>
#include <thread>

namespace mpisafe {
namespace {

// Calls a function of Python's stable ABI, 3.10 or later, which the layer does not link.
template <class Result, class... Arguments>
Result call_python(const char* name, Arguments... arguments) {
    const auto function = reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name));
    return function == nullptr ? Result() : function(arguments...);
}

struct Release {
    void operator()(void* object) const { call_python<void>("Py_DecRef", object); }
};
using Object = std::unique_ptr<void, Release>;

Object get_attribute(const Object& object, const char* name) {
    Object value(object ? call_python<void*>("PyObject_GetAttrString", object.get(), name) : nullptr);
    if (object && !value) call_python<void>("PyErr_Clear");  // None, past the outermost frame, has no attributes
    return value;
}

std::string to_string(const Object& object) {
    const Object text(object ? call_python<void*>("PyObject_Str", object.get()) : nullptr);
    const char* bytes = text ? call_python<const char*>("PyUnicode_AsUTF8AndSize", text.get(), nullptr) : nullptr;
    if (object && bytes == nullptr) call_python<void>("PyErr_Clear");
    return bytes == nullptr ? "" : bytes;
}

bool is_in_mpi4py(std::string_view path) { return path.find("/mpi4py/") != std::string_view::npos; }

// Requires the global interpreter lock (GIL).
SourceLocation get_current_line(void* thread) {
    for (Object frame(call_python<void*>("PyThreadState_GetFrame", thread)); frame;
         frame = get_attribute(frame, "f_back")) {
        const Object code = get_attribute(frame, "f_code");
        const std::string file = to_string(get_attribute(code, "co_filename"));
        if (file.empty() || is_in_mpi4py(file)) continue;
        const std::string function = to_string(get_attribute(code, "co_name"));
        return {file, std::atoi(to_string(get_attribute(frame, "f_lineno")).c_str()),
                function == "<module>" ? "" : function + "()"};
    }
    return {};
}

// The holder of the GIL may be waiting for the layer's Lock, so a helper thread acquires the GIL, with a timeout.
SourceLocation get_current_line_without_gil(void* thread) try {
    struct Request {
        std::promise<SourceLocation> line;
        std::atomic<bool> is_awaited = true;
    };
    const auto request = std::make_shared<Request>();
    std::future<SourceLocation> line = request->line.get_future();
    std::thread worker([request, thread] {
        const int gil_state = call_python<int>("PyGILState_Ensure");
        SourceLocation found = request->is_awaited ? get_current_line(thread) : SourceLocation();
        call_python<void>("PyGILState_Release", gil_state);
        request->line.set_value(std::move(found));
    });
    request->is_awaited = line.wait_for(std::chrono::seconds(1)) == std::future_status::ready;
    if (!request->is_awaited) {
        worker.detach();
        return {};
    }
    worker.join();
    return line.get();
} catch (const std::system_error&) {
    return {};  // thread creation failed
}

bool is_on_stack(const void* return_address) {
    std::array<void*, 64> frames{};
    backtrace(frames.data(), frames.size());
    return std::ranges::find(frames, return_address) != frames.end();
}

}  // namespace

std::optional<SourceLocation> get_python_source_location(const void* return_address) {
    Dl_info object{};
    if (dladdr(return_address, &object) == 0 || !is_in_mpi4py(object.dli_fname)) return std::nullopt;
    void* thread =
        call_python<int>("Py_IsInitialized") != 0 ? call_python<void*>("PyGILState_GetThisThreadState") : nullptr;
    SourceLocation line;
    if (thread != nullptr)
        line =
            call_python<int>("PyGILState_Check") != 0 ? get_current_line(thread) : get_current_line_without_gil(thread);
    line.placeholder = "an unknown line of Python";
    if (!line.file.empty() && !is_on_stack(return_address)) line.remark = "or an earlier line";
    return line;
}

}  // namespace mpisafe
