#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace mpisafe {

// Throws UserError, naming the file and the cause.
std::string read_file(const std::filesystem::path& file);

// Readers see the old content or the new, never a part. Throws UserError.
void write_atomically(const std::filesystem::path& file, std::string_view content);

// Throws UserError.
void append_to_file(const std::filesystem::path& file, std::string_view content);

// A directory with mode 0700, removed recursively by the destructor.
class TemporaryDirectory {
public:
    TemporaryDirectory();
    explicit TemporaryDirectory(const std::filesystem::path& parent);
    ~TemporaryDirectory();
    TemporaryDirectory(const TemporaryDirectory&) = delete;
    TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

// A file that uses no disk (memfd). Processes of the same user on this host can open it through /proc.
class MemoryFile {
public:
    explicit MemoryFile(const std::string& name);
    ~MemoryFile();
    MemoryFile(const MemoryFile&) = delete;
    MemoryFile& operator=(const MemoryFile&) = delete;

    int descriptor() const { return descriptor_; }
    std::filesystem::path path() const;

private:
    int descriptor_;
};

// The running executable, for commands that the user may repeat: relative if it is below the working directory.
const std::filesystem::path& get_command_path();

// lib/mpisafe, found relative to the running executable.
const std::filesystem::path& get_support_directory();

}  // namespace mpisafe
