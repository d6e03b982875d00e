// Boost.MPI, used as its manual advises for speed.
#include <boost/mpi/communicator.hpp>
#include <boost/mpi/nonblocking.hpp>
#include <boost/serialization/vector.hpp>

#include "bench/typed/backend.hpp"

BOOST_IS_MPI_DATATYPE(mpisafe::bench::Record)
BOOST_CLASS_IMPLEMENTATION(mpisafe::bench::Compound, object_serializable)
BOOST_CLASS_TRACKING(mpisafe::bench::Compound, track_never)

namespace mpisafe::bench {

template <class Archive, typed::detail::Record T>
void serialize(Archive& archive, T& record, const boost::serialization::version_type& /*version*/) {
    archive& record.number& record.weight& record.values;
}

namespace {

template <class T>
class BoostBackend final : public Backend {
public:
    BoostBackend(Buffers<T>& buffers, const PeerInfo& peer_info)
        : buffers_(buffers),
          comm_(peer_info.comm, boost::mpi::comm_attach),
          peer_(peer_info.peer),
          requests_(peer_info.window) {}

    void send() override { comm_.send(peer_, 0, buffers_.sent); }
    void receive() override { comm_.recv(peer_, 0, buffers_.received.front()); }

    void send_window() override {
        for (boost::mpi::request& request : requests_) request = comm_.isend(peer_, 0, buffers_.sent);
        boost::mpi::wait_all(requests_.begin(), requests_.end());
        comm_.recv(peer_, 0, reply_);
    }

    void receive_window() override {
        for (std::size_t slot = 0; slot < requests_.size(); ++slot)
            requests_[slot] = comm_.irecv(peer_, 0, buffers_.received[slot]);
        boost::mpi::wait_all(requests_.begin(), requests_.end());
        comm_.send(peer_, 0, reply_);
    }

private:
    Buffers<T>& buffers_;
    boost::mpi::communicator comm_;
    int peer_;
    std::vector<boost::mpi::request> requests_;
    int reply_ = 0;
};

}  // namespace

template <class T>
std::unique_ptr<Backend> make_boost_backend(Buffers<T>& buffers, const PeerInfo& peer_info) {
    return std::make_unique<BoostBackend<T>>(buffers, peer_info);
}

template std::unique_ptr<Backend> make_boost_backend(Buffers<std::int32_t>&, const PeerInfo&);
template std::unique_ptr<Backend> make_boost_backend(Buffers<Record>&, const PeerInfo&);
template std::unique_ptr<Backend> make_boost_backend(Buffers<Compound>&, const PeerInfo&);

}  // namespace mpisafe::bench
