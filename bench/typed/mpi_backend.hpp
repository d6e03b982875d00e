// Unchecked MPI, with bytes or with datatypes. The datatypes are created before the timing starts.
#pragma once

#include <array>

#include "bench/typed/backend.hpp"

namespace mpisafe::bench {

class MpiBackend final : public Backend {
public:
    template <class T>
    MpiBackend(Buffers<T>& buffers, const PeerInfo& peer_info, Method method)
        : peer_info_(peer_info), requests_(peer_info.window) {
        const auto message = [&](std::vector<T>& elements) {
            const Message bytes{elements.data(), static_cast<int>(elements.size() * sizeof(T)), MPI_BYTE};
            return method == Method::bytes ? bytes : create_message(elements);
        };
        sent_ = message(buffers.sent);
        for (std::vector<T>& buffer : buffers.received) received_.push_back(message(buffer));
    }

    ~MpiBackend() override {
        for (MPI_Datatype& type : committed_types_) MPI_Type_free(&type);
    }

    void send() override { MPI_Send(sent_.data, sent_.count, sent_.type, peer_info_.peer, 0, peer_info_.comm); }

    void receive() override {
        const Message& target = received_.front();
        MPI_Recv(target.data, target.count, target.type, peer_info_.peer, 0, peer_info_.comm, MPI_STATUS_IGNORE);
    }

    void send_window() override {
        for (MPI_Request& request : requests_)
            MPI_Isend(sent_.data, sent_.count, sent_.type, peer_info_.peer, 0, peer_info_.comm, &request);
        MPI_Waitall(peer_info_.window, requests_.data(), MPI_STATUSES_IGNORE);
        MPI_Recv(&reply_, 1, MPI_INT, peer_info_.peer, 0, peer_info_.comm, MPI_STATUS_IGNORE);
    }

    void receive_window() override {
        MPI_Request* request = requests_.data();
        for (const Message& target : received_)
            MPI_Irecv(target.data, target.count, target.type, peer_info_.peer, 0, peer_info_.comm, request++);
        MPI_Waitall(peer_info_.window, requests_.data(), MPI_STATUSES_IGNORE);
        MPI_Send(&reply_, 1, MPI_INT, peer_info_.peer, 0, peer_info_.comm);
    }

private:
    struct Message {
        void* data;
        int count;
        MPI_Datatype type;
    };

    static Message create_message(std::vector<std::int32_t>& elements) {
        return {elements.data(), static_cast<int>(elements.size()), MPI_INT32_T};
    }

    Message create_message(std::vector<Record>& records) {
        return {records.data(), static_cast<int>(records.size()), create_member_type<Record>(3)};
    }

    // The fixed members of all records, and then all the vectors, each by its address.
    Message create_message(std::vector<Compound>& records) {
        const int count = static_cast<int>(records.size());
        MPI_Aint base = 0;
        MPI_Get_address(records.data(), &base);
        std::vector<MPI_Aint> displacements(count);
        for (int index = 0; index < count; ++index) {
            MPI_Get_address(records[index].values.data(), &displacements[index]);
            displacements[index] -= base;
        }
        MPI_Datatype vectors = MPI_DATATYPE_NULL;
        MPI_Type_create_hindexed_block(count, floats_per_record, displacements.data(), MPI_FLOAT, &vectors);
        const std::array types{create_member_type<Compound>(2), commit_type(vectors)};
        MPI_Datatype newtype = MPI_DATATYPE_NULL;
        MPI_Type_create_struct(2, std::array{count, 1}.data(), std::array<MPI_Aint, 2>{}.data(), types.data(),
                               &newtype);
        return {records.data(), 1, commit_type(newtype)};
    }

    template <class T>
    MPI_Datatype create_member_type(int member_count) {
        const std::array lengths{1, 1, floats_per_record};
        const std::array<MPI_Aint, 3> displacements{offsetof(T, number), offsetof(T, weight), offsetof(T, values)};
        const std::array<MPI_Datatype, 3> types{MPI_INT32_T, MPI_DOUBLE, MPI_FLOAT};
        MPI_Datatype members = MPI_DATATYPE_NULL;
        MPI_Datatype newtype = MPI_DATATYPE_NULL;
        MPI_Type_create_struct(member_count, lengths.data(), displacements.data(), types.data(), &members);
        MPI_Type_create_resized(commit_type(members), 0, sizeof(T), &newtype);
        return commit_type(newtype);
    }

    MPI_Datatype commit_type(MPI_Datatype type) {
        MPI_Type_commit(&type);
        return committed_types_.emplace_back(type);
    }

    PeerInfo peer_info_;
    std::vector<MPI_Request> requests_;
    std::vector<MPI_Datatype> committed_types_;
    Message sent_{};
    std::vector<Message> received_;
    int reply_ = 0;
};

}  // namespace mpisafe::bench
