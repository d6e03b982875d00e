#pragma once

#include <mpi.h>

#include "safety/typed/api/communicator.hpp"
#include "safety/typed/collectives/reduction_types.hpp"

namespace mpisafe::typed {
namespace detail {
struct CheckedSizes;
struct CollectiveArguments;
}  // namespace detail

// Point-to-point messages and checked collectives, on private duplicates of an MPI communicator. Construction is
// collective. If ranks pass a different call, root, operation, type or count to a collective, all of them throw the
// same Error before any data is transferred.
class MpiCommunicator : public Communicator {
public:
    explicit MpiCommunicator(MPI_Comm comm = MPI_COMM_WORLD, Limits limits = {});

    void barrier();

    // On ranks other than `root`, `buffer` is resized or checked as by receive().
    template <Encoding encoding = Encoding::fastest, class T>
    void broadcast(T&& buffer, int root) {
        broadcast_erased(detail::make_send_buffer<encoding>(buffer),
                         detail::make_lvalue_receive_buffer<encoding, T>(buffer), root);
    }

    // Returns this rank's element of the root's `parts`, which has one element for each rank. The elements may be
    // vectors of different lengths.
    template <Encoding encoding = Encoding::fastest, detail::ContiguousRange Parts>
    [[nodiscard]] auto scatter(const Parts& parts, int root) {
        using T = std::ranges::range_value_t<Parts>;
        T local{};
        scatter_erased(detail::make_send_buffer<encoding>(parts),
                       detail::Codec<T, encoding>::erase_for_receive({&local, 1}), root);
        return local;
    }

    // Returns the values of all ranks on `root`, and an empty vector on the other ranks.
    template <Encoding encoding = Encoding::fastest, class T>
    [[nodiscard]] std::vector<T> gather(const T& local, int root) {
        detail::require_owner<T>();
        const std::size_t count = rank() == root ? size() : 0;
        const auto all = std::make_unique<T[]>(count);  // a vector<bool> has no array to receive into
        using Codec = detail::Codec<T, encoding>;
        gather_erased(Codec::erase_for_send({&local, 1}), Codec::erase_for_receive({all.get(), count}), root);
        return {std::move_iterator(all.get()), std::move_iterator(all.get() + count)};
    }

    // Reduces a number, or a contiguous range of numbers element by element.
    template <class T, Reduction reduction>
    [[nodiscard]] T allreduce(T value, ReduceBy<reduction> by) {
        detail::require_owner<T>();
        allreduce_in_place(value, by);
        return value;
    }

    template <class T, Reduction reduction>
    void allreduce_in_place(T&& buffer, ReduceBy<reduction> /*by*/) {
        using Element = std::remove_const_t<detail::ElementOf<std::remove_reference_t<T>>>;
        static_assert(detail::is_reduction_defined<Element>(reduction),
                      "mpisafe: this reduction is not defined on the type");
        allreduce_erased(detail::make_lvalue_receive_buffer<Encoding::fastest, T>(buffer),
                         detail::get_mpi_datatype<Element>(), reduction);
    }

    // Returns the same value on every rank: 0 if all passed 0, and otherwise the status of the lowest failing rank. A
    // status outside 0 to 255 becomes 255. Ranks that are in a different collective get an Error from it; this call
    // retries until they call it too.
    [[nodiscard]] int agree_exit_status(int local_status);

private:
    detail::CheckedSizes check_arguments(const detail::CollectiveArguments& arguments);
    void broadcast_erased(const detail::SendBuffer& send_buffer, const detail::ReceiveBuffer& receive_buffer, int root);
    void scatter_erased(const detail::SendBuffer& parts, const detail::ReceiveBuffer& local, int root);
    void gather_erased(const detail::SendBuffer& local, const detail::ReceiveBuffer& all, int root);
    void allreduce_erased(const detail::ReceiveBuffer& buffer, MPI_Datatype type, Reduction reduction);

    MPI_Comm collective_comm_;  // owned by the transport
};

}  // namespace mpisafe::typed
