#include "safety/typed/types/wire_type.hpp"

#include <cstring>
#include <deque>
#include <mutex>

#include "safety/typed/base/error.hpp"

namespace mpisafe::typed::detail {
namespace {

struct ProcessTypeTable {
    std::mutex mutex;
    std::deque<WireType> types;
};

// Never destroyed, since the destructor of a static communicator may use it.
ProcessTypeTable& get_type_table() {
    static auto* const table = new ProcessTypeTable;
    return *table;
}

std::string get_encoding_name(Encoding encoding) {
    return encoding == Encoding::flat ? "flat" : encoding == Encoding::iovec ? "iovec" : "serialised";
}

}  // namespace

std::string TypeDefinition::format(std::size_t count) const {
    return std::to_string(count) + " x " + std::string(name.data(), strnlen(name.data(), name.size()));
}

const WireType& register_type(const TypeDescription& description) {
    TypeDefinition definition{.signature = mix(description.signature.exact, description.signature.bytes),
                              .min_bytes = description.min_bytes,
                              .encoding = description.encoding,
                              .verbatim = description.verbatim};
    definition.key =
        mix(mix(definition.signature, description.layout.exact), static_cast<std::uint64_t>(description.encoding));
    const std::size_t max_length = definition.name.size() - 1;
    (description.name.size() <= max_length ? description.name : description.name.substr(0, max_length - 3) + "...")
        .copy(definition.name.data(), max_length);

    const std::lock_guard lock(get_type_table().mutex);
    std::deque<WireType>& types = get_type_table().types;
    if (types.size() == max_type_count) {
        throw Error(Fault::invalid_argument, "a process can use at most " + std::to_string(max_type_count) + " types");
    }
    types.push_back({definition, description.object_bytes, static_cast<std::uint16_t>(types.size())});
    return types.back();
}

const WireType& get_type_by_id(std::size_t id) {
    const std::lock_guard lock(get_type_table().mutex);
    return get_type_table().types.at(id);
}

std::string format_hidden_difference(const TypeDefinition& first, const TypeDefinition& second) {
    if (first.signature != second.signature) return "";
    if (first.encoding != second.encoding) {
        return "; the encodings differ, " + get_encoding_name(first.encoding) + " versus " +
               get_encoding_name(second.encoding);
    }
    return "; the member types match, but their memory layouts differ";
}

}  // namespace mpisafe::typed::detail
