/* A CUPTI for the driver in cuda.c. Its worker hands full buffers over late, and the newest first.

   Like the real one, it is slow to subscribe, and stops reading a buffer at a record that is incomplete.
   It aborts if it is used in a forked child or after a fatal error, if it is refused a buffer, and if
   the process exits while it subscribes.

   STAND_IN_DROPS=N makes it drop every Nth record. With STAND_IN_FAILS it records no work, and says so
   by its callback (`fatal`), by the status of a flush (`flush`), or not at all (any other word). */

#include "stand_in.h"

extern Hooks stand_in_hooks;

typedef union {
    CUpti_ActivityKind kind;
    Kernel kernel;
    Memcpy copy;
    Memset set;
    PeerCopy peer;
} Record;

typedef struct Buffer {
    Record *records;
    size_t size, count;
    uint64_t last_end;
    struct Buffer *older;
} Buffer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, delivering = PTHREAD_MUTEX_INITIALIZER;
static Buffer *newest;
static size_t dropped, seen, drops;
static pid_t owner;
static CUpti_CallbackFunc _Atomic callback;
static _Atomic int is_domain_on[CUPTI_CB_DOMAIN_SIZE], is_kind_on[CUPTI_ACTIVITY_KIND_COUNT], is_subscribing, is_finalized;
static const char *failure;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;

static CUptiResult ok(void) {
    if (getpid() != owner || is_finalized) abort();
    return CUPTI_SUCCESS;
}

static int is_full(const Buffer *buffer) { return (buffer->count + 1) * sizeof(Record) > buffer->size; }

static void on_call(CUpti_ApiCallbackSite site, const char *name, uint32_t launch, CUcontext context, CUresult *result) {
    CUpti_CallbackData data = {.callbackSite = site, .functionName = name, .functionReturnValue = result, .context = context, .correlationId = launch};
    CUpti_CallbackFunc subscriber = callback;
    if (subscriber && is_domain_on[CUPTI_CB_DOMAIN_DRIVER_API] && !is_finalized) subscriber(NULL, CUPTI_CB_DOMAIN_DRIVER_API, 0, &data);
}

static void on_context(CUcontext context) {
    CUpti_ResourceData data = {.context = context};
    CUpti_CallbackFunc subscriber = callback;
    if (subscriber && is_domain_on[CUPTI_CB_DOMAIN_RESOURCE]) subscriber(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED, &data);
}

#define FILL(own) \
    own.start = work->start, own.end = work->start + work->nanos, own.deviceId = work->device, \
    own.streamId = work->stream, own.correlationId = work->launch

static void write_record(Record *record, const Work *work) {
    memset(record, 0xEE, sizeof *record);
    record->kind = work->kind;
    if (work->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) FILL(record->kernel), record->kernel.name = work->name;
    if (work->kind == CUPTI_ACTIVITY_KIND_MEMCPY) FILL(record->copy), record->copy.bytes = work->bytes, record->copy.copyKind = work->direction;
    if (work->kind == CUPTI_ACTIVITY_KIND_MEMSET) FILL(record->set), record->set.bytes = work->bytes;
    if (work->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) FILL(record->peer), record->peer.bytes = work->bytes;
}

static void fail_fatally(void) {
    CUpti_StateData state = {.notification = {.result = CUPTI_ERROR_OUT_OF_MEMORY}};
    if (!is_finalized && is_domain_on[CUPTI_CB_DOMAIN_STATE]) callback(NULL, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &state);
    is_finalized = 1;
}

static void on_work(const Work *work) {
    if (!is_kind_on[work->kind]) return;
    if (failure && !strcmp(failure, "fatal")) fail_fatally();
    if (failure) return;
    pthread_mutex_lock(&lock);
    if (!newest || is_full(newest)) {
        Buffer new = {.older = newest};
        size_t most;
        request((uint8_t **)&new.records, &new.size, &most);
        if (!new.records) abort();
        *(newest = malloc(sizeof new)) = new;
    }
    if (drops && ++seen % drops == 0) {
        dropped++;
    } else {
        write_record(&newest->records[newest->count++], work);
        if (newest->last_end < work->start + work->nanos) newest->last_end = work->start + work->nanos;
    }
    pthread_mutex_unlock(&lock);
}

/* The times of records are this far ahead of `now`. The real ones are on the wall clock. */
static const uint64_t offset = 1234567890123456789;

static void deliver(int needs_full, int is_forced) {
    pthread_mutex_lock(&delivering);
    pthread_mutex_lock(&lock);
    Buffer *ready = NULL, **last = &ready;
    for (Buffer **link = &newest, *buffer; (buffer = *link);) {
        if (is_forced || (buffer->last_end <= now() && (is_full(buffer) || !needs_full)))
            *link = buffer->older, *last = buffer, *(last = &buffer->older) = NULL;
        else
            link = &buffer->older;
    }
    pthread_mutex_unlock(&lock);
    uint64_t time = now();
    for (Buffer *buffer; (buffer = ready); free(buffer)) {
        ready = buffer->older;
        for (Record *record = buffer->records; record < buffer->records + buffer->count; record++) {
            int is_over = record->kernel.end <= time;
            record->kernel.start = is_over ? record->kernel.start + offset : 0;
            record->kernel.end = is_over ? record->kernel.end + offset : 0;
        }
        if (!stand_in_hooks.is_torn_down) complete(NULL, 0, (uint8_t *)buffer->records, buffer->size, buffer->count * sizeof(Record));
    }
    pthread_mutex_unlock(&delivering);
}

static void *work(void *nothing) {
    for (;;) usleep(20000), deliver(1, 0);
    return nothing;
}

__attribute__((constructor)) static void load(void) {
    pthread_t worker;
    owner = getpid();
    drops = atoi(getenv("STAND_IN_DROPS") ?: "0");
    failure = getenv("STAND_IN_FAILS");
    stand_in_hooks.on_call = on_call;
    stand_in_hooks.on_context = on_context;
    stand_in_hooks.on_work = on_work;
    pthread_create(&worker, NULL, work, NULL);
}

static void tear_down(void) {
    if (is_subscribing) abort();
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc new, void *data) {
    if (callback) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    is_subscribing = 1;
    atexit(tear_down);
    usleep(100000);
    is_subscribing = 0;
    *handle = (CUpti_SubscriberHandle)&callback;
    callback = new;
    return ok();
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle) {
    callback = NULL;
    for (int domain = 0; domain < CUPTI_CB_DOMAIN_SIZE; domain++) is_domain_on[domain] = 0;
    return ok();
}

CUptiResult cuptiGetTimestamp(uint64_t *time) {
    *time = now() + offset;
    return ok();
}

#ifdef NEWER
/* A function that only a later minor version has. */
void cuptiNewer(void) {}
#endif

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    is_kind_on[kind] = 1;
    return ok();
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    is_kind_on[kind] = 0;
    return ok();
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    ok();
    if (failure && !strcmp(failure, "flush")) return CUPTI_ERROR_UNKNOWN;
    deliver(0, flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t is_on, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain) {
    is_domain_on[domain] = is_on;
    return ok();
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc empty, CUpti_BuffersCallbackCompleteFunc full) {
    request = empty;
    complete = full;
    return ok();
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(Record) : buffer;
    *record = (CUpti_Activity *)next;
    if (next < buffer + used && !((Record *)next)->kernel.end) return CUPTI_ERROR_INVALID_KIND;
    return next < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count) {
    pthread_mutex_lock(&lock);
    *count = dropped;
    dropped = 0;
    pthread_mutex_unlock(&lock);
    return ok();
}
