// Describes a loaded ELF object (the program or a shared library), and patches its global offset table (GOT).
#pragma once

#include <link.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "safety/core/platform/call_site.hpp"

namespace mpisafe {

class LoadedObject {
public:
    // A function that another object defines, and the GOT slot through which this object calls it.
    struct Import {
        std::string_view name;  // null-terminated
        void** slot;
    };

    // In load order, the program first.
    static std::vector<LoadedObject> all();
    static std::optional<LoadedObject> holding(const void* address);

    // Empty for the program.
    const char* path() const { return path_; }
    bool is_program() const { return *path_ == '\0'; }
    AddressRange range() const { return range_; }
    // The object's DT_NEEDED entries.
    std::vector<std::string> get_needed_libraries() const;
    std::vector<Import> imports() const;

    // GOT patching: stores each (slot, function) pair of `changes`. Returns false if mprotect() fails.
    bool redirect(std::span<const std::pair<void**, void*>> changes) const;

private:
    explicit LoadedObject(const dl_phdr_info& info);

    // Returns the value of the dynamic section's entry for `tag`, or 0 if there is none.
    std::uintptr_t get_dynamic_value(int tag) const;
    std::uintptr_t get_table_address(int tag) const;

    const char* path_;
    std::uintptr_t base_;
    const ElfW(Dyn) * dynamic_ = nullptr;
    AddressRange range_;
    AddressRange read_only_;  // the RELRO pages, which the loader write-protects after relocation
};

}  // namespace mpisafe
