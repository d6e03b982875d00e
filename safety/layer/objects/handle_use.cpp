// Records the objects that blocking calls use, and pins them if another thread frees them.
#include "safety/layer/objects/handle_use.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "safety/layer/support/pool.hpp"

namespace mpisafe {

struct HandleUse::UseRecord : boost::intrusive::list_base_hook<>, Pooled<UseRecord> {
    CommunicatorPtr communicator;
    boost::container::small_vector<DatatypePtr, 2> types;
    MPI_Op operation = MPI_OP_NULL;
    std::vector<Pin> pins;
};

namespace {

// An inactive persistent request holds a reference to its datatype and communicator, as a pending operation would.
MPI_Request make_reference(MPI_Datatype type, MPI_Comm communicator) {
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Recv_init(nullptr, 0, type, 0, 0, communicator, &request);
    return request;
}

}  // namespace

HandleUse::HandleUse(MPI_Comm handle) {
    if (!active || !process->threaded) return;
    const Lock lock;
    add(communicators->find(handle));
}

boost::intrusive::list<HandleUse::UseRecord>& HandleUse::get_records() {
    static auto* const records = new boost::intrusive::list<UseRecord>;
    return *records;
}

HandleUse::UseRecord& HandleUse::get_record() {
    if (record_ == nullptr) get_records().push_back(*(record_ = new UseRecord));
    return *record_;
}

[[gnu::noinline]] void HandleUse::add(Communicator* communicator) {
    if (communicator != nullptr) get_record().communicator = communicator;
}

[[gnu::noinline]] void HandleUse::add(const Datatype* type) {
    if (type != nullptr && !type->is_predefined) get_record().types.emplace_back(type);
}

[[gnu::noinline]] void HandleUse::add(MPI_Op operation) { get_record().operation = operation; }

[[gnu::noinline]] void HandleUse::release() {
    std::vector<Pin> pins;  // outlives the Lock, since the last reference to an object runs its attribute callbacks
    const Lock lock;
    pins = std::move(record_->pins);
    get_records().erase(get_records().iterator_to(*record_));
    delete record_;
}

template <class Uses, class MakePin>
bool HandleUse::attach_pin(Uses uses, MakePin make_pin) {
    Pin pin;
    for (UseRecord& record : get_records()) {
        if (!uses(record)) continue;
        if (!pin) pin = make_pin();
        record.pins.push_back(pin);
    }
    return pin != nullptr;
}

void HandleUse::pin_if_used(Communicator& communicator) {
    const auto make_pin = [&] {
        communicators->retain_freed(communicator.handle);
        return Pin(&communicator, [handle = communicator.handle,
                                   reference = make_reference(MPI_BYTE, communicator.handle)](void*) mutable {
            PMPI_Request_free(&reference);
            const Lock lock;
            communicators->release_freed(handle);
        });
    };
    attach_pin([&](const UseRecord& record) { return record.communicator == &communicator; }, make_pin);
}

void HandleUse::pin_if_used(const Datatype& type) {
    const auto make_pin = [&] {
        return Pin(&get_records(), [reference = make_reference(type.handle, process->self)](void*) mutable {
            PMPI_Request_free(&reference);
        });
    };
    attach_pin([&](const UseRecord& record) { return std::ranges::count(record.types, &type, &DatatypePtr::get) != 0; },
               make_pin);
}

bool HandleUse::defer_free_if_used(MPI_Op operation) {
    return attach_pin([&](const UseRecord& record) { return record.operation == operation; },
                      [&] { return Pin(&get_records(), [operation](void*) mutable { PMPI_Op_free(&operation); }); });
}

}  // namespace mpisafe
