// traffic SEED ROUNDS THREADS: random messages, some faulty, each judged by comparing flat lists of basic types.
// Every rank draws the same plan. Each prints what it received, for comparison with the layer's log.
#include <pthread.h>
#include <stdatomic.h>

#include "random_types.h"

enum { MESSAGES = 24, COMMUNICATORS = 3, MOST_THREADS = 4, LONGEST_MESSAGE = 1 << 17, REQUESTS = 3 * MESSAGES };

typedef struct {
    List list;
    int count;
} Contents;

typedef struct {
    char* memory;
    MPI_Datatype type;
    int bytes;
} Buffer;

typedef struct {
    int code;
    MPI_Status status;
} Outcome;

typedef struct {
    int from, to, comm, tag;          // ranks of the world
    int any_source, any_tag, racing;  // a racing receive may get the message of another
    Contents sent, expected;
    Buffer out, in;
    Outcome outcome;
    int form, freed, taken;
} Message;

typedef struct {
    Random plan, own;
    MPI_Comm comms[COMMUNICATORS];
    Message messages[MESSAGES];
    int pending;
    MPI_Request requests[REQUESTS];
    Outcome* outcomes[REQUESTS];  // null for a request that must simply succeed
} Worker;

static int rounds;
static atomic_int received, mismatches, truncations;

// The last communicator has its ranks in reverse.
static int rank_in(int comm, int world_rank) { return comm == COMMUNICATORS - 1 ? size - 1 - world_rank : world_rank; }

static int oracle(const Contents* sent, const Contents* expected) {
    const int have = sent->list.length * sent->count, room = expected->list.length * expected->count;
    for (int i = 0; i < have && i < room; ++i) {
        if (sent->list.types[i % sent->list.length] != expected->list.types[i % expected->list.length]) {
            return MPI_ERR_TYPE;
        }
    }
    return have > room ? MPI_ERR_TRUNCATE : MPI_SUCCESS;
}

static Contents receive_for(Random* random, Contents contents) {
    List* list = &contents.list;
    const int change = below(random, 12);
    if (change == 0) list->types[below(random, list->length)] = (char)below(random, BASIC_TYPES);
    if (change == 1) contents.count /= 2;
    if (change == 2) contents.count += 1 + below(random, 3);
    if (change == 3 && list->length < LONGEST_LIST) list->types[list->length++] = (char)below(random, BASIC_TYPES);
    if (change == 4 && list->length > 1) --list->length;
    return contents;
}

// Receives are posted in the order sent. Only the last few take from competing senders, so that none can starve.
static void draw_plan(Worker* worker) {
    Random* random = &worker->plan;
    const List lists[] = {random_list(random), random_list(random), random_list(random)};
    const int one_sender = below(random, 2), shift = below(random, size - 1), racing = below(random, MESSAGES / 2);
    for (int i = 0; i < MESSAGES; ++i) {
        Message* message = &worker->messages[i];
        *message = (Message){.to = below(random, size)};
        message->from = (message->to + 1 + (one_sender ? shift : below(random, size - 1))) % size;
        message->comm = below(random, COMMUNICATORS);
        message->tag = below(random, 2) + 16 * below(random, 2);
        message->racing = i >= MESSAGES - racing;
        message->any_source = message->racing || (one_sender && below(random, 3) == 0);
        message->any_tag = message->racing || below(random, 3) == 0;
        message->sent.list = lists[message->racing ? 0 : below(random, LENGTH(lists))];
        const int is_long = below(random, 10) == 0;
#ifdef MPICH
        if (is_long) message->sent.list.length = 1;  // plain MPICH 4.0 fails on long legal messages of mixed structs
#endif
        message->sent.count = below(random, is_long ? LONGEST_MESSAGE / 8 / message->sent.list.length : 4);
        message->expected = receive_for(random, message->sent);
    }
}

// With room to spare, as Open MPI 4 overruns a receive that was posted before a longer message was sent.
static Buffer make_buffer(Random* random, const Contents* contents) {
    Buffer buffer = {.type = committed(spell(random, contents->list.types, contents->list.length))};
    MPI_Type_size(buffer.type, &buffer.bytes);
    buffer.bytes *= contents->count;
    buffer.memory = malloc(extent_of(buffer.type) * contents->count + LONGEST_MESSAGE);
    return buffer;
}

static void fill(char* packed, int bytes, int message) {
    for (int i = 0; i < bytes; ++i) packed[i] = (char)(i % 61 + message);
}

static MPI_Request* track(Worker* worker, Outcome* outcome) {
    worker->outcomes[worker->pending] = outcome;
    return &worker->requests[worker->pending++];
}

static void send(Worker* worker, Message* message, int receives_are_posted) {
    message->out = make_buffer(&worker->own, &message->sent);
    char packed[LONGEST_MESSAGE];
    int position = 0;
    fill(packed, message->out.bytes, (int)(message - worker->messages));
    if (message->out.bytes > 0) {
        MPI_Unpack(packed, message->out.bytes, &position, message->out.memory, message->sent.count, message->out.type,
                   MPI_COMM_SELF);
    }
#define ARGUMENTS                                                                                                   \
    message->out.memory, message->sent.count, message->out.type, rank_in(message->comm, message->to), message->tag, \
        worker->comms[message->comm]
    MPI_Request* request = track(worker, NULL);
    *request = MPI_REQUEST_NULL;
    int code;
    // clang-format off
    switch (below(&worker->own, receives_are_posted ? 11 : 6)) {
        case 0: code = MPI_Isend(ARGUMENTS, request); break;
        case 1: code = MPI_Issend(ARGUMENTS, request); break;
        case 2: code = MPI_Ibsend(ARGUMENTS, request); break;
        case 3: code = MPI_Bsend(ARGUMENTS); break;
        case 4: code = MPI_Send_init(ARGUMENTS, request) || MPI_Start(request); break;
        case 5: code = MPI_Ssend_init(ARGUMENTS, request) || MPI_Startall(1, request); break;
        case 6: code = MPI_Send(ARGUMENTS); break;
        case 7: code = MPI_Ssend(ARGUMENTS); break;
        case 8: code = MPI_Rsend(ARGUMENTS); break;
        case 9: code = MPI_Irsend(ARGUMENTS, request); break;
        default: code = MPI_Isend(ARGUMENTS, request) || MPI_Request_free(request);
    }
        // clang-format on
#undef ARGUMENTS
    CHECK(code == MPI_SUCCESS);
}

static void receive(Worker* worker, Message* message, int sends_are_started, int may_free) {
    message->in = make_buffer(&worker->own, &message->expected);
    const int source = message->any_source ? MPI_ANY_SOURCE : rank_in(message->comm, message->from);
    const int tag = message->any_tag ? MPI_ANY_TAG : message->tag;
    const MPI_Comm comm = worker->comms[message->comm];
    Outcome* outcome = &message->outcome;
    MPI_Message matched;
    MPI_Request request;
#define BUFFER message->in.memory, message->expected.count, message->in.type
    switch (message->form = below(&worker->own, sends_are_started ? 8 : 4)) {
        case 0:
            MPI_Recv_init(BUFFER, source, tag, comm, &request);
            MPI_Start(&request);
            break;
        case 1:
            MPI_Irecv(BUFFER, source, tag, comm, &request);
            message->freed = may_free && !message->any_source && message->sent.count < 4 &&
                             oracle(&message->sent, &message->expected) == MPI_SUCCESS;
            if (message->freed) MPI_Request_free(&request);
            break;
        case 4:
            outcome->code = MPI_Recv(BUFFER, source, tag, comm, &outcome->status);
            return;
        case 5:
            MPI_Mprobe(source, tag, comm, &matched, MPI_STATUS_IGNORE);
            outcome->code = MPI_Mrecv(BUFFER, &matched, &outcome->status);
            return;
        case 6:
            for (int found = 0; !found; sched_yield())
                MPI_Improbe(source, tag, comm, &found, &matched, &outcome->status);
            MPI_Imrecv(BUFFER, &matched, &request);
            break;
        case 7:  // a cancel that races with the message
            MPI_Irecv(BUFFER, source, tag, comm, &request);
            MPI_Cancel(&request);
            outcome->code = MPI_Wait(&request, &outcome->status);
            if (!was_cancelled(&outcome->status)) return;
            // fall through
        default:
            MPI_Irecv(BUFFER, source, tag, comm, &request);
    }
#undef BUFFER
    *track(worker, outcome) = request;
}

// Before any send has started, so the cancel succeeds. The request is completed among the others.
static void post_and_cancel(Worker* worker, const Message* like) {
    MPI_Request* request = track(worker, NULL);
    const int source = below(&worker->own, 2) ? MPI_ANY_SOURCE : rank_in(like->comm, like->from);
    MPI_Irecv(NULL, 0, MPI_INT, source, like->tag, worker->comms[like->comm], request);
    MPI_Cancel(request);
}

static void note_completion(Worker* worker, int index, int code, const MPI_Status* status) {
    Outcome* outcome = worker->outcomes[index];
    CHECK(outcome != NULL || code == MPI_SUCCESS);
    if (outcome != NULL) *outcome = (Outcome){code, *status};
    if (worker->requests[index] != MPI_REQUEST_NULL) MPI_Request_free(&worker->requests[index]);
}

static int wait_if_complete(MPI_Request* request, int* is_complete, MPI_Status* status) {
#if defined(MPICH) && MPICH_NUMVERSION >= 40100000
    // MPI_Request_get_status makes a persistent request inactive, so only that call has its error and status.
    const int query_code = MPI_Request_get_status(*request, is_complete, status);
    if (!*is_complete) return MPI_SUCCESS;
    const int wait_code = MPI_Wait(request, MPI_STATUS_IGNORE);
    return *request != MPI_REQUEST_NULL ? query_code : wait_code;
#else
    MPI_Request_get_status(*request, is_complete, MPI_STATUS_IGNORE);
    return *is_complete ? MPI_Wait(request, status) : MPI_SUCCESS;
#endif
}

static void complete_some(Worker* worker) {
    MPI_Request* requests = worker->requests;
    MPI_Status statuses[REQUESTS];
    int count = worker->pending, indices[REQUESTS], done = 1, code;
    for (int i = 0; i < count; ++i) indices[i] = i;
    int form = below(&worker->own, 40), one = below(&worker->own, count);
#ifdef OPEN_MPI
    if (form >= 28 && form < 36) form = 0;  // its "any" calls free every failed request, but report only one
#endif
    if (form < 36) *indices = one;
    if (form < 16) {
        code = MPI_Wait(&requests[one], statuses);
    } else if (form < 22) {
        code = MPI_Test(&requests[one], &done, statuses);
    } else if (form < 28) {
        code = wait_if_complete(&requests[one], &done, statuses);
    } else if (form < 32) {
        code = MPI_Waitany(count, requests, indices, statuses);
    } else if (form < 36) {
        code = MPI_Testany(count, requests, indices, &done, statuses);
    } else if (form < 38) {
        code = (form == 36 ? MPI_Waitsome : MPI_Testsome)(count, requests, &done, indices, statuses);
    } else {
        code = form == 38 ? MPI_Waitall(count, requests, statuses) : MPI_Testall(count, requests, &done, statuses);
        done = done || code != MPI_SUCCESS ? count : 0;
    }
    const int in_status = form >= 36 && code != MPI_SUCCESS;
    CHECK(!in_status || class_of(code) == MPI_ERR_IN_STATUS);
    for (int i = 0; i < done; ++i) {
        const int own_code = in_status ? statuses[i].MPI_ERROR : code;
        if (class_of(own_code) != MPI_ERR_PENDING) note_completion(worker, indices[i], own_code, &statuses[i]);
    }
}

static void complete_all(Worker* worker) {
    for (;; sched_yield()) {
        const int count = worker->pending;
        worker->pending = 0;
        for (int i = 0; i < count; ++i) {
            const MPI_Request request = worker->requests[i];
            if (request != MPI_REQUEST_NULL) *track(worker, worker->outcomes[i]) = request;
        }
        if (worker->pending == 0) return;
        complete_some(worker);
    }
}

// The oldest message not yet taken of the stream that the status names.
static Message* matched_by(Worker* worker, Message* receive) {
    if (!receive->racing) return receive;
    for (Message* message = worker->messages; message < worker->messages + MESSAGES; ++message) {
        if (!message->taken && message->to == rank && message->comm == receive->comm &&
            rank_in(message->comm, message->from) == receive->outcome.status.MPI_SOURCE &&
            message->tag == receive->outcome.status.MPI_TAG) {
            return message;
        }
    }
    CHECK(!"the status names a message that was sent");
    return NULL;
}

static void judge(Worker* worker, Message* receive) {
    Message* message = matched_by(worker, receive);
    message->taken = 1;
    const int verdict = oracle(&message->sent, &receive->expected);
    ++received;
    mismatches += verdict == MPI_ERR_TYPE;
    truncations += verdict == MPI_ERR_TRUNCATE;
    if (receive->freed) return;
#ifdef MPICH
    // Plain MPICH 4.0 garbles or refuses some legal messages of these types. The log still shows any false alarm.
    if (verdict == MPI_SUCCESS) return;
#endif
    const int answer = class_of(receive->outcome.code);
    if (answer != verdict) {
        fprintf(stderr, "receive %d of %d bytes (wildcards %d %d, form %d) got message %d: class %d, not %d\n",
                (int)(receive - worker->messages), receive->in.bytes, receive->any_source, receive->any_tag,
                receive->form, (int)(message - worker->messages), answer, verdict);
    }
    CHECK(answer == verdict);
    if (verdict != MPI_SUCCESS) return;
    const MPI_Status* status = &receive->outcome.status;
    CHECK(status->MPI_SOURCE == rank_in(message->comm, message->from) && status->MPI_TAG == message->tag);

    static _Thread_local char wanted[LONGEST_MESSAGE], packed[2 * LONGEST_MESSAGE + 1024];
    const int bytes = count_of(status, MPI_BYTE);
    int position = 0;
    fill(wanted, bytes, (int)(message - worker->messages));
    MPI_Pack(receive->in.memory, receive->expected.count, receive->in.type, packed, sizeof packed, &position,
             MPI_COMM_SELF);
    CHECK(memcmp(packed, wanted, bytes) == 0);
}

static void play_round(Worker* worker, int may_free) {
    draw_plan(worker);
    Message *const first = worker->messages, *const end = first + MESSAGES;
    const int receives_first = below(&worker->plan, 2);
    for (Message* message = first; receives_first && message < end; ++message) {
        if (message->to == rank && below(&worker->own, 4) == 0) post_and_cancel(worker, message);
        if (message->to == rank) receive(worker, message, 0, may_free);
    }
    if (receives_first) meet(worker->comms[0]);
    for (Message* message = first; message < end; ++message) {
        if (message->from == rank) send(worker, message, receives_first);
    }
    for (Message* message = first; !receives_first && message < end; ++message) {
        if (message->to == rank) receive(worker, message, 1, may_free);
    }
    complete_all(worker);
    meet(worker->comms[0]);
    for (Message* message = first; message < end; ++message) {
        if (message->to == rank) judge(worker, message);
        if (message->to == rank) MPI_Type_free(&message->in.type);
        if (message->from == rank) MPI_Type_free(&message->out.type);
        if (!message->freed) free(message->in.memory);  // nothing says when a freed receive is done with its buffer
        free(message->out.memory);
    }
}

static void* work(void* worker) {
    char where[32];
    doing = where;
    for (int round = 0; round < rounds; ++round) {
        snprintf(where, sizeof where, "round %d", round);
        play_round(worker, round < rounds - 2);
    }
    doing = "";
    return NULL;
}

int main(int argc, char** argv) {
    CHECK(argc == 4);
    const int seed = atoi(argv[1]), threads = atoi(argv[3]), buffered = 1 << 26;
    rounds = atoi(argv[2]);
    start(threads > 1);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Buffer_attach(malloc(buffered), buffered);
    static Worker workers[MOST_THREADS];
    pthread_t others[MOST_THREADS];
    for (int i = 0; i < threads; ++i) {
        workers[i].plan = seed * MOST_THREADS + i;
        workers[i].own = ~workers[i].plan * (rank + 2);
        for (int comm = 0; comm < COMMUNICATORS; ++comm) {
            MPI_Comm_split(WORLD, 0, rank_in(comm, rank), &workers[i].comms[comm]);
            MPI_Comm_set_errhandler(workers[i].comms[comm], MPI_ERRORS_RETURN);
        }
    }
    for (int i = 1; i < threads; ++i) pthread_create(&others[i], NULL, work, &workers[i]);
    work(workers);
    for (int i = 1; i < threads; ++i) pthread_join(others[i], NULL);
    for (int i = 0; i < threads; ++i) {
        for (int comm = 0; comm < COMMUNICATORS; ++comm) MPI_Comm_free(&workers[i].comms[comm]);
    }
    printf("tally %d %d %d\n", received, mismatches, truncations);
    return finish();
}
