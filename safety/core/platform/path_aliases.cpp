// Resolves source and object paths to their aliases, for matching suppressions.
#include "safety/core/platform/path_aliases.hpp"

#include <cinttypes>
#include <filesystem>
#include <fstream>

namespace mpisafe {
namespace fs = std::filesystem;
namespace {

// The kernel's path is absolute, however the process was started and wherever its working directory is now.
std::string find_mapped_file(const void* address) {
    const auto target = reinterpret_cast<std::uintptr_t>(address);
    std::ifstream mappings("/proc/self/maps");
    for (std::string line; std::getline(mappings, line);) {  // "start-end permissions offset device inode path"
        char* end = nullptr;
        if (target < std::strtoumax(line.c_str(), &end, 16) || target >= std::strtoumax(end + 1, nullptr, 16)) continue;
        const std::size_t path_start = line.find('/');
        return path_start == std::string::npos ? "" : line.substr(path_start);
    }
    return "";
}

}  // namespace

std::vector<std::string> get_source_path_aliases(const std::string& path, const std::string& object_path) {
    if (path.empty()) return {};
    std::error_code error;
    fs::path file = fs::absolute(path, error);
    for (fs::path directory = object_path; !fs::exists(file, error) && directory.has_relative_path();) {
        directory = directory.parent_path();
        file = directory / path;
    }
    const fs::path canonical = fs::canonical(file, error);
    if (error) return {fs::path(path).lexically_normal()};
    return {path, file.lexically_normal(), canonical};
}

std::vector<std::string> get_object_path_aliases(const std::string& loaded_name, const void* address) {
    const std::string mapped_file = find_mapped_file(address);
    if (mapped_file.empty()) return {loaded_name};
    std::error_code error;
    // A relative `loaded_name` is stale after chdir(), and a program that was found on PATH has no directory in it.
    if (!fs::equivalent(loaded_name, mapped_file, error)) return {loaded_name, mapped_file};
    return {loaded_name, fs::absolute(loaded_name, error).lexically_normal(), mapped_file};
}

}  // namespace mpisafe
