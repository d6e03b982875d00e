#include "tests/differential/generator/request_set.hpp"

#include <algorithm>
#include <numeric>

namespace differential {
namespace {

enum class Form { each, all, any, some };

// One pass of wait or test calls over an array of requests, in random order.
class Completion {
public:
    Completion(std::vector<Request>& requests, Random& random)
        : requests_(requests),
          count_(static_cast<int>(requests.size())),
          order_(count_),
          indices_(count_ + 1),
          statuses_(count_ + 1),
          observations_(count_),
          ignores_statuses_(random.draw_one_in(4)) {
        std::iota(order_.begin(), order_.end(), 0);
        if (random.draw_one_in(2)) random.shuffle(order_);
        for (const int index : order_) handles_.push_back(requests[index].handle);
        handles_.push_back(MPI_REQUEST_NULL);  // so that the array is never a null pointer
    }

    // Polls without completing: until all requests are done, or for Form::any and Form::some until one is.
    void poll_status([[maybe_unused]] Form form) {
#if HAS_MPI_4_1
        const bool is_supported = std::ranges::all_of(requests_, &Request::supports_polling);
        if (is_supported && form != Form::each) return poll_array_status(form);
#endif
        for (int index = 0; index < count_; ++index) {
            if (!requests_[order_[index]].supports_polling) continue;
            for (int flag = 0; !flag;) CALL(MPI_Request_get_status, handles_[index], &flag, get_statuses());
            record_status(index, "MPI_Request_get_status", statuses_[0]);
        }
    }

    void complete(Form form, bool is_blocking) {
        if (form == Form::each) complete_each(is_blocking);
        if (form == Form::all) complete_all(is_blocking || !std::ranges::all_of(requests_, &Request::supports_polling));
        if (form == Form::any) complete_any(is_blocking);
        if (form == Form::some) complete_some(is_blocking);
        for (int index = 0; index < count_; ++index) requests_[order_[index]].handle = handles_[index];
    }

    const std::string& get_observations(std::size_t request_index) const { return observations_[request_index]; }

private:
    // MPI_STATUS_IGNORE and MPI_STATUSES_IGNORE are equal in all supported libraries.
    MPI_Status* get_statuses() { return ignores_statuses_ ? MPI_STATUSES_IGNORE : statuses_.data(); }

    void record_status(int index, const char* function, const MPI_Status& status) {
        const StatusFields fields = ignores_statuses_ ? StatusFields::none : requests_[order_[index]].status_fields;
        std::string& text = observations_[order_[index]];
        text += format_values("|", function, "");
        if (fields == StatusFields::all) text += format_status(status) + " ";
        if (fields == StatusFields::byte_count) {
            int byte_count = 0;
            CALL(MPI_Get_count, &status, MPI_BYTE, &byte_count);
            text += format_values("bytes", byte_count, "");
        }
    }

#if HAS_MPI_4_1
    void poll_array_status(Form form) {
        if (!get_status_any_keeps_status && std::ranges::any_of(requests_, &Request::is_persistent)) form = Form::all;
        for (int flag = 0; !flag;) {
            if (form == Form::all) {
                CALL(MPI_Request_get_status_all, count_, handles_.data(), &flag, get_statuses());
            } else if (form == Form::any) {
                CALL(MPI_Request_get_status_any, count_, handles_.data(), indices_.data(), &flag, get_statuses());
            } else {
                CALL(MPI_Request_get_status_some, count_, handles_.data(), &flag, indices_.data(), get_statuses());
            }
        }
        if (form != Form::all) return;  // which request finishes first is not deterministic
        for (int index = 0; index < count_; ++index)
            record_status(index, "MPI_Request_get_status_all", statuses_[index]);
    }
#endif

    void complete_each(bool is_blocking) {
        for (int index = 0; index < count_; ++index) {
            if (is_blocking) CALL(MPI_Wait, &handles_[index], get_statuses());
            for (int flag = is_blocking; !flag;) CALL(MPI_Test, &handles_[index], &flag, get_statuses());
            record_status(index, is_blocking ? "MPI_Wait" : "MPI_Test", statuses_[0]);
        }
    }

    void complete_all(bool is_blocking) {
        if (is_blocking) CALL(MPI_Waitall, count_, handles_.data(), get_statuses());
        for (int flag = is_blocking; !flag;) CALL(MPI_Testall, count_, handles_.data(), &flag, get_statuses());
        for (int index = 0; index < count_; ++index) {
            record_status(index, is_blocking ? "MPI_Waitall" : "MPI_Testall", statuses_[index]);
        }
    }

    void complete_any(bool is_blocking) {
        while (true) {
            int index = MPI_UNDEFINED;
            if (is_blocking) CALL(MPI_Waitany, count_, handles_.data(), &index, get_statuses());
            for (int flag = is_blocking; !flag;)
                CALL(MPI_Testany, count_, handles_.data(), &index, &flag, get_statuses());
            if (index == MPI_UNDEFINED) return;
            record_status(index, is_blocking ? "MPI_Waitany" : "MPI_Testany", statuses_[0]);
        }
    }

    void complete_some(bool is_blocking) {
        for (int completed_count = 0; completed_count != MPI_UNDEFINED;) {
            if (is_blocking) {
                CALL(MPI_Waitsome, count_, handles_.data(), &completed_count, indices_.data(), get_statuses());
            } else {
                CALL(MPI_Testsome, count_, handles_.data(), &completed_count, indices_.data(), get_statuses());
            }
            for (int index = 0; index < completed_count; ++index) {
                record_status(indices_[index], is_blocking ? "MPI_Waitsome" : "MPI_Testsome", statuses_[index]);
            }
        }
    }

    std::vector<Request>& requests_;
    int count_;
    std::vector<int> order_;  // handles_[i] belongs to requests_[order_[i]]
    std::vector<int> indices_;
    std::vector<MPI_Request> handles_;
    std::vector<MPI_Status> statuses_;
    std::vector<std::string> observations_;
    bool ignores_statuses_;
};

Form draw_form(Random& random) { return random.choose({Form::each, Form::all, Form::any, Form::some}); }

}  // namespace

RequestSet::~RequestSet() {
    for (Request& request : requests_) {
        if (request.is_persistent) CALL(MPI_Request_free, &request.handle);
    }
}

Request& RequestSet::add(std::string label, const SharedBuffer& buffer, StatusFields fields) {
    Request& request = requests_.emplace_back();
    request.label = std::move(label);
    request.status_fields = fields;
    request.format_result = [buffer] { return buffer ? buffer->format_checksum() : ""; };
    return request;
}

void RequestSet::start_persistent(Random& random) {
    std::vector<MPI_Request> handles;
    for (const Request& request : requests_) {
        if (request.is_persistent) handles.push_back(request.handle);
    }
    // MPI_Startall may start requests in any order, so their envelopes must be distinct.
    if (!handles.empty() && random.draw_one_in(2)) {
        CALL(MPI_Startall, static_cast<int>(handles.size()), handles.data());
    } else {
        for (MPI_Request& handle : handles) CALL(MPI_Start, &handle);
    }
    // Open MPI replaces a handle whose previous send is still in progress inside the library.
    auto handle = handles.begin();
    for (Request& request : requests_) {
        if (request.is_persistent) request.handle = *handle++;
    }
}

void RequestSet::complete(Context& context) {
    Random& random = context.local_random;
    context.inject_delay();
    Completion completion(requests_, random);
    if (random.draw_one_in(3)) completion.poll_status(draw_form(random));
    const Form form = draw_form(random);
    completion.complete(form, random.draw_one_in(2));
    for (std::size_t index = 0; index < requests_.size(); ++index) {
        const Request& request = requests_[index];
        record(request.label, completion.get_observations(index) + "|",
               request.handle == MPI_REQUEST_NULL ? "null" : "inactive", request.format_result());
    }
    std::erase_if(requests_, [](const Request& request) { return !request.is_persistent; });
}

}  // namespace differential
