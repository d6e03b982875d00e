// Decodes datatypes into signatures, and tracks their lifetime with an attribute.
#include "safety/layer/objects/datatypes.hpp"

#include <fmt/format.h>

#include <memory>

#include "safety/core/reporting/reporter.hpp"
#include "safety/layer/mpi/predefined_types.hpp"
#include "safety/layer/mpi/type_contents.hpp"
#include "safety/layer/objects/handle_use.hpp"
#include "safety/layer/objects/live_handles.hpp"
#include "safety/layer/runtime/call_context.hpp"

namespace mpisafe {
namespace {

// Limits per datatype. Nested structs are decoded recursively, and the library returns a shared member once per use.
constexpr int max_struct_depth = 500;
constexpr int max_derived_parts = 1 << 20;

// This function and the next are out of line, to keep the recursion's stack frames small.
[[gnu::noinline]] Signature make_unknown_signature(std::uint64_t bytes) {
    return Signature::basic("an unknown type", Encoding::any, 1).times(bytes);
}

[[gnu::noinline]] Signature make_leaf_signature(int combiner, std::uint64_t bytes) {
    const auto make_f90_signature = [&](const char* name, Encoding encoding) {
        return Signature::basic(fmt::format("MPI_Type_create_f90_{} of {} bytes", name, bytes), encoding, bytes);
    };
    if (combiner == MPI_COMBINER_F90_INTEGER) return make_f90_signature("integer", Encoding::signed_integer);
    if (combiner == MPI_COMBINER_F90_REAL) return make_f90_signature("real", Encoding::real);
    if (combiner == MPI_COMBINER_F90_COMPLEX) return make_f90_signature("complex", Encoding::complex);
    return make_unknown_signature(bytes);
}

}  // namespace

Datatype::Datatype(MPI_Datatype type, const Signature& decoded_signature)
    : signature(decoded_signature),
      node_key(decoded_signature.unit->key()),
      bytes(decoded_signature.bytes()),
      extent(Extent(type).length) {
    PMPI_Type_get_true_extent_x(type, &first, &length);
    end_offset_ = static_cast<std::int64_t>(span(1).end - extent);
}

void Datatype::cache_validated_count(MPI_Count count, bool receiving) const {
    const Span byte_span = span(std::max<MPI_Count>(count, 1));
    if (!process->settings.uses_fast_paths || extent < 0 || byte_span.end - byte_span.begin > suspicious_length) return;
    std::uint64_t& limit = validated_count_limits_[receiving ? 1 : 0];
    limit = std::max(limit, static_cast<std::uint64_t>(count) + 1);
}

bool Datatype::is_placed_by_address() const {
    if (by_address_) return *by_address_;
    for (auto contents = std::make_unique<TypeContents>(handle); !contents->members().empty();
         contents = std::make_unique<TypeContents>(contents->members().front())) {
        for (const int combiner :
             {MPI_COMBINER_STRUCT, MPI_COMBINER_HVECTOR, MPI_COMBINER_HINDEXED, MPI_COMBINER_HINDEXED_BLOCK}) {
            if (contents->combiner() == combiner) return by_address_.emplace(true);
        }
    }
    return by_address_.emplace(false);
}

// The layer does not see every MPI_Type_commit, but a send to MPI_PROC_NULL succeeds only with a committed type.
[[gnu::noinline]] bool Datatype::query_is_committed() const {
    if (!process->fault_tolerant) PMPI_Comm_set_errhandler(process->world, MPI_ERRORS_RETURN);
    const int code = PMPI_Send(this, 1, handle, MPI_PROC_NULL, 0, process->world);
    if (!process->fault_tolerant) PMPI_Comm_set_errhandler(process->world, MPI_ERRORS_ARE_FATAL);
    return committed_ = code == MPI_SUCCESS;
}

class Datatypes::Decoder {
public:
    explicit Decoder(HandleTable<Datatype>& known) : known_(known) {}

    bool has_exceeded_limits() const { return has_exceeded_limits_; }

    // Every constructor except MPI_Type_create_struct repeats one type, so the signature is a multiple of the
    // innermost.
    Signature decode(MPI_Datatype type, int depth = 0) {
        const std::uint64_t bytes = get_type_size(type);
        if (bytes == 0) return make_unknown_signature(0);
        const auto scaled = [&](const Signature& inner) { return inner.times(bytes / inner.bytes()); };
        MPI_Count stride = Extent(type).length;  // of the innermost type, after any resizing
        for (std::unique_ptr<TypeContents> contents;;) {
            const Datatype* known = known_.find(type);
            if (known != nullptr && (known->is_predefined || !is_derived(type))) return scaled(known->signature);
            has_exceeded_limits_ =
                has_exceeded_limits_ || ++part_count_ > max_derived_parts || depth > max_struct_depth;
            if (has_exceeded_limits_) return make_unknown_signature(bytes);

            auto inner = std::make_unique<TypeContents>(type);
            if (inner->members().empty()) return scaled(make_leaf_signature(inner->combiner(), get_type_size(type)));
            if (inner->combiner() == MPI_COMBINER_STRUCT) return scaled(decode_struct(*inner, stride, depth));
            type = inner->members().front();
            if (inner->combiner() != MPI_COMBINER_RESIZED && inner->combiner() != MPI_COMBINER_DUP) {
                stride = Extent(type).length;
            }
            contents = std::move(inner);
        }
    }

private:
    Signature decode_struct(const TypeContents& contents, MPI_Count stride, int depth) {
        std::unordered_map<MPI_Datatype, Signature> decoded;
        std::vector<Signature> members;
        bool padded = false;
        MPI_Count end = 0;
        MPI_Count bytes = 0;
        for (std::size_t i = 0; i < contents.members().size(); ++i) {
            MPI_Datatype type = contents.members()[i];
            const auto [entry, is_new] = decoded.try_emplace(type);
            if (is_new) entry->second = decode(type, depth + 1);
            const Signature member = entry->second.times(contents.block_length(i));
            if (member.count == 0) continue;

            const Extent extent(type);
            const MPI_Count start = contents.displacement(i) + extent.start;
            padded = padded || (!members.empty() && start != end);
            end = start + extent.length * contents.block_length(i);
            bytes += static_cast<MPI_Count>(member.bytes());
            members.push_back(member);
        }
        return Signature::record(members, padded || stride != bytes);
    }

    HandleTable<Datatype>& known_;
    int part_count_ = 0;
    bool has_exceeded_limits_ = false;
};

Datatypes::Datatypes() {
    for (const auto& [handle, signature] : predefined_types())
        table_.add(handle, new Datatype(handle, signature))->is_predefined = true;
    const auto on_free = [](MPI_Datatype, int, void* entry, void*) {
        datatypes->table_.retire(*static_cast<Datatype*>(entry));
        return MPI_SUCCESS;
    };
    PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, on_free, &key_, nullptr);
}

void Datatypes::before_free(MPI_Datatype handle) {
    const Datatype* type = table_.find(handle);
    if (type == nullptr || !is_derived(handle)) return;
    HandleUse::pin_if_used(*type);
    // MPICH would delete the attribute when the last operation on the type completes, inside its progress engine, whose
    // lock it releases around the callback.
    PMPI_Type_delete_attr(handle, key_);
}

[[gnu::noinline]] const Datatype* Datatypes::decode_and_register(MPI_Datatype handle) {
    MPI_Count size = 0;
    if (is_null(handle) || handles->types.is_freed(handle) ||
        !succeeds_silently([&] { return PMPI_Type_size_x(handle, &size); }))
        return nullptr;
    Decoder decoder(table_);
    Datatype* entry = table_.add(handle, new Datatype(handle, decoder.decode(handle)));
    if (decoder.has_exceeded_limits()) {
        Reporter::note(
            fmt::format("only the length is checked of a datatype with structs nested over {} deep, or over {} "
                        "derived parts",
                        max_struct_depth, max_derived_parts));
    }
    if (is_derived(handle)) PMPI_Type_set_attr(handle, key_, entry);
    return entry;
}

}  // namespace mpisafe
