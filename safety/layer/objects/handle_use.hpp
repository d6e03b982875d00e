// Keeps the communicator, datatypes and MPI_Op of a blocking call alive. The layer splits such a call into several
// library calls, between which the library holds no reference. If another thread frees an object meanwhile, as MPI
// allows, the object is pinned until the call returns.
#pragma once

#include <mpi.h>

#include <boost/intrusive/list.hpp>
#include <memory>
#include <vector>

#include "safety/layer/objects/communicators.hpp"
#include "safety/layer/objects/datatypes.hpp"
#include "safety/layer/runtime/lock.hpp"

namespace mpisafe {

// The objects of one blocking call. A no-op below MPI_THREAD_MULTIPLE. Destroy it without the Lock.
class HandleUse {
public:
    HandleUse() = default;
    // Call without the Lock.
    explicit HandleUse(MPI_Comm handle);
    ~HandleUse() {
        if (record_ != nullptr) [[unlikely]]
            release();
    }
    HandleUse(const HandleUse&) = delete;
    HandleUse& operator=(const HandleUse&) = delete;

    // Call under the Lock. Null pointers in `objects` are ignored.
    template <class... Objects>
    void hold(Objects... objects) {
        if (process->threaded) [[unlikely]]
            (add(objects), ...);
    }

    // Call these under the Lock, before the library frees the object.
    static void pin_if_used(Communicator& communicator);
    static void pin_if_used(const Datatype& type);
    // Returns true if `operation` is in use. Its last user then frees it, and the caller must not.
    static bool defer_free_if_used(MPI_Op operation);

private:
    struct UseRecord;
    using Pin = std::shared_ptr<void>;

    template <class Uses, class MakePin>
    static bool attach_pin(Uses uses, MakePin make_pin);
    static boost::intrusive::list<UseRecord>& get_records();
    UseRecord& get_record();
    void add(Communicator* communicator);
    void add(const Datatype* type);
    void add(MPI_Op operation);
    void release();

    UseRecord* record_ = nullptr;
};

}  // namespace mpisafe
