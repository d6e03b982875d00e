// Reads the program headers, dynamic section and relocations of a loaded ELF object.
#include "safety/core/platform/loaded_object.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

namespace mpisafe {

LoadedObject::LoadedObject(const dl_phdr_info& info) : path_(info.dlpi_name), base_(info.dlpi_addr) {
    const std::uintptr_t page = getpagesize();
    for (const auto& segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
        const std::uintptr_t start = base_ + segment.p_vaddr;
        const std::uintptr_t end = start + segment.p_memsz;
        if (segment.p_type == PT_LOAD) range_ = {range_.end == 0 ? start : range_.start, end};
        if (segment.p_type == PT_DYNAMIC) dynamic_ = reinterpret_cast<const ElfW(Dyn)*>(start);
        if (segment.p_type == PT_GNU_RELRO) read_only_ = {start - start % page, end - end % page};
    }
}

std::vector<LoadedObject> LoadedObject::all() {
    std::vector<LoadedObject> objects;
    const auto add = [](dl_phdr_info* info, std::size_t /*size*/, void* list) {
        static_cast<std::vector<LoadedObject>*>(list)->push_back(LoadedObject(*info));
        return 0;
    };
    dl_iterate_phdr(add, &objects);
    return objects;
}

std::optional<LoadedObject> LoadedObject::holding(const void* address) {
    for (const LoadedObject& object : all()) {
        if (object.range().holds(address)) return object;
    }
    return std::nullopt;
}

std::uintptr_t LoadedObject::get_dynamic_value(int tag) const {
    for (const auto* entry = dynamic_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
}

// The dynamic loader adds the base address to table pointers on most architectures, but not on all.
std::uintptr_t LoadedObject::get_table_address(int tag) const {
    return get_dynamic_value(tag) < base_ ? get_dynamic_value(tag) + base_ : get_dynamic_value(tag);
}

std::vector<std::string> LoadedObject::get_needed_libraries() const {
    std::vector<std::string> names;
    for (const auto* entry = dynamic_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == DT_NEEDED)
            names.emplace_back(reinterpret_cast<const char*>(get_table_address(DT_STRTAB) + entry->d_un.d_val));
    }
    return names;
}

std::vector<LoadedObject::Import> LoadedObject::imports() const {
    const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(get_table_address(DT_SYMTAB));
    const auto* names = reinterpret_cast<const char*>(get_table_address(DT_STRTAB));

    std::vector<Import> found;
    const auto search = [&](int tag, int size_tag) {
        using Relocation = ElfW(Rela);
        for (const Relocation& relocation : std::span(reinterpret_cast<const Relocation*>(get_table_address(tag)),
                                                      get_dynamic_value(size_tag) / sizeof(Relocation))) {
            const auto& symbol = symbols[sizeof(void*) == 8 ? ELF64_R_SYM(std::uint64_t{relocation.r_info})
                                                            : ELF32_R_SYM(relocation.r_info)];
            // If st_value is set, the slot serves the function's canonical PLT entry, which the layer's calls use too.
            if (symbol.st_name != 0 && symbol.st_shndx == SHN_UNDEF && symbol.st_value == 0)
                found.push_back({names + symbol.st_name, reinterpret_cast<void**>(base_ + relocation.r_offset)});
        }
    };
    search(DT_RELA, DT_RELASZ);
    if (get_dynamic_value(DT_PLTREL) == DT_RELA) search(DT_JMPREL, DT_PLTRELSZ);
    return found;
}

bool LoadedObject::redirect(std::span<const std::pair<void**, void*>> changes) const {
    const bool is_protected =
        std::ranges::any_of(changes, [&](const auto& change) { return read_only_.holds(change.first); });
    const auto set_protection = [&](int access) {
        return !is_protected ||
               mprotect(reinterpret_cast<void*>(read_only_.start), read_only_.end - read_only_.start, access) == 0;
    };
    if (!set_protection(PROT_READ | PROT_WRITE)) return false;
    for (const auto& [slot, function] : changes) std::atomic_ref(*slot).store(function);
    set_protection(PROT_READ);
    return true;
}

}  // namespace mpisafe
