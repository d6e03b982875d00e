#include "harness/support/files.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "harness/support/user_error.hpp"

namespace mpisafe {
namespace fs = std::filesystem;
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

UserError make_file_error(std::string_view action, const fs::path& path, int code = errno) {
    return UserError(fmt::format("cannot {} '{}': {}", action, path.string(), std::strerror(code)));
}

fs::path get_temporary_root() {
    const char* tmpdir = std::getenv("TMPDIR");
    return tmpdir != nullptr && *tmpdir != '\0' ? tmpdir : "/tmp";
}

}  // namespace

std::string read_file(const fs::path& file) {
    const File stream(std::fopen(file.c_str(), "rbe"), std::fclose);
    if (!stream) throw make_file_error("read", file);
    std::string content;
    std::array<char, 1 << 16> block{};
    while (const std::size_t size = std::fread(block.data(), 1, block.size(), stream.get())) {
        content.append(block.data(), size);
    }
    if (std::ferror(stream.get()) != 0) throw make_file_error("read", file);
    return content;
}

void write_atomically(const fs::path& file, std::string_view content) {
    const fs::path temporary_file = file.parent_path() / fmt::format(".{}.{}.part", file.filename().string(), getpid());
    const File stream(std::fopen(temporary_file.c_str(), "wbe"), std::fclose);
    if (!stream) throw make_file_error("write", file);
    if (std::fwrite(content.data(), 1, content.size(), stream.get()) != content.size() ||
        std::fflush(stream.get()) != 0 || fsync(fileno(stream.get())) != 0 ||
        std::rename(temporary_file.c_str(), file.c_str()) != 0) {
        const int code = errno;
        std::remove(temporary_file.c_str());
        throw make_file_error("write", file, code);
    }
}

void append_to_file(const fs::path& file, std::string_view content) {
    const File stream(std::fopen(file.c_str(), "abe"), std::fclose);
    if (!stream || std::fwrite(content.data(), 1, content.size(), stream.get()) != content.size() ||
        std::fflush(stream.get()) != 0) {
        throw make_file_error("write", file);
    }
}

TemporaryDirectory::TemporaryDirectory() : TemporaryDirectory(get_temporary_root()) {}

TemporaryDirectory::TemporaryDirectory(const fs::path& parent) {
    std::string name = fs::absolute(parent / ".mpisafe-XXXXXX");
    if (mkdtemp(name.data()) == nullptr) throw make_file_error("write in the directory", parent);
    path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

MemoryFile::MemoryFile(const std::string& name) : descriptor_(memfd_create(name.c_str(), MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw make_file_error("create the memory file", name);
}

MemoryFile::~MemoryFile() { close(descriptor_); }

// /proc may belong to another PID namespace than getpid().
fs::path MemoryFile::path() const { return fs::canonical("/proc/self") / "fd" / std::to_string(descriptor_); }

const fs::path& get_command_path() {
    static const fs::path path = [] {
        fs::path executable = fs::read_symlink("/proc/self/exe");
        std::error_code error;
        const fs::path relative = executable.lexically_relative(fs::current_path(error));
        if (relative.empty() || *relative.begin() == "..") return executable;
        return relative.has_parent_path() ? relative : "." / relative;
    }();
    return path;
}

const fs::path& get_support_directory() {
    static const fs::path directory =
        fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / "mpisafe";
    return directory;
}

}  // namespace mpisafe
