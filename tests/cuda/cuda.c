/* A driver for two devices that don't exist. A kernel lasts as many nanoseconds as its first
   parameter says, and a copy or a memset one for each byte. No memory is touched.

   STAND_IN_HOST_COST=N makes each launch take N nanoseconds on the host, and STAND_IN_UNJOINED makes a
   capture end with the error for a stream that was not joined. */

#include "stand_in.h"

#define DEVICES 2
#define QUEUE 1024
#define MOST_STREAMS 64

Hooks stand_in_hooks;

struct CUgraph_st {
    Work nodes[4096];
    int count, is_invalid;
};

struct CUstream_st {
    uint32_t device, flags;
    /* When the latest launches end. */
    uint64_t ends[QUEUE], count;
    CUgraph capture;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The first of them are the devices' default streams. */
static struct CUstream_st streams[MOST_STREAMS] = {{0}, {1}};
static _Atomic int stream_count = DEVICES, is_initialised, is_active[DEVICES];
static _Atomic uint32_t last_launch;
static _Thread_local uintptr_t context;
static _Atomic uint64_t host_cost;

static uint32_t enter(const char *name) {
    uint32_t launch = ++last_launch;
    if (stand_in_hooks.on_call) stand_in_hooks.on_call(CUPTI_API_ENTER, name, launch, (CUcontext)context, NULL);
    return launch;
}

static CUresult leave(const char *name, uint32_t launch, CUresult result) {
    if (stand_in_hooks.on_call) stand_in_hooks.on_call(CUPTI_API_EXIT, name, launch, (CUcontext)context, &result);
    return result;
}

/* The body of a function that CUPTI sees, in which `launch` is its correlation id. */
#define TRACED(result) \
    uint32_t launch = enter(__func__); \
    return leave(__func__, launch, is_initialised ? (result) : CUDA_ERROR_NOT_INITIALIZED)

static CUresult wait_until(uint64_t time) {
    struct timespec until = {time / 1000000000, time % 1000000000};
    while (now() < time) clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
    return CUDA_SUCCESS;
}

static CUstream resolve(CUstream stream) { return (uintptr_t)stream <= 2 ? &streams[context - 1] : stream; }

static uint64_t end_of(CUstream stream) { return stream->ends[(stream->count - 1) % QUEUE]; }

/* Queues some work that all runs at once, as the branches of a graph may. */
static CUresult submit(CUstream stream, uint32_t launch, const Work *all, int count) {
    stream = resolve(stream);
    if (stream->capture) {
        stream->capture->nodes[stream->capture->count++] = *all;
        return CUDA_SUCCESS;
    }
    for (uint64_t until = now() + host_cost; host_cost && now() < until;) continue;
    wait_until(stream->ends[stream->count % QUEUE]);
    pthread_mutex_lock(&lock);
    uint64_t start = now() + 1000, end = 0;
    if (start < end_of(stream)) start = end_of(stream);
    for (int at = 0; at < count; at++) {
        Work work = all[at];
        work.start = start, work.launch = launch, work.device = stream->device, work.stream = 7 + (stream - streams);
        if (end < start + work.nanos) end = start + work.nanos;
        if (stand_in_hooks.on_work) stand_in_hooks.on_work(&work);
    }
    stream->ends[stream->count++ % QUEUE] = end;
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

static CUresult move(CUstream stream, uint32_t launch, CUpti_ActivityKind kind, int direction, size_t bytes) {
    return submit(stream, launch, &(Work){kind, direction, .bytes = bytes, .nanos = bytes}, 1);
}

static CUresult synchronize_all(void) {
    CUresult result = CUDA_SUCCESS;
    for (CUstream stream = streams; stream < streams + stream_count; stream++) {
        if (stream->capture) stream->capture->is_invalid = 1, result = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
        if (stream->device == context - 1) wait_until(end_of(stream));
    }
    return result;
}

static CUresult end_capture(CUstream stream, CUgraph *graph) {
    *graph = stream->capture;
    stream->capture = NULL;
    if (getenv("STAND_IN_UNJOINED")) return CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    return (*graph)->is_invalid ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

static void tear_down(void) { stand_in_hooks.is_torn_down = 1; }

/* A real context takes a while to make. This one takes long enough for a busy test machine. */
static CUresult activate(CUdevice device) {
    if (!is_active[0]) usleep(getenv("STAND_IN_STARTS_AT_ONCE") ? 0 : 700000), atexit(tear_down);
    if (!is_active[device]++ && stand_in_hooks.on_context) stand_in_hooks.on_context((CUcontext)(device + 1ul));
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) { return *version = CUDA_VERSION, CUDA_SUCCESS; }
CUresult cuInit(unsigned flags) { host_cost = atoi(getenv("STAND_IN_HOST_COST") ?: "0"); is_initialised = 1; return CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int *count) { TRACED((*count = DEVICES, 0)); }
CUresult cuDeviceGet(CUdevice *device, int number) { TRACED((*device = number, 0)); }
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute name, CUdevice device) { TRACED(*value = 0); }
CUresult cuDevicePrimaryCtxRetain(CUcontext *new, CUdevice device) { TRACED((*new = (CUcontext)(device + 1ul), activate(device))); }
CUresult cuCtxCreate_v2(CUcontext *new, unsigned flags, CUdevice device) { TRACED((*new = (CUcontext)(context = device + 1), activate(device))); }
CUresult cuDevicePrimaryCtxRelease(CUdevice device) { TRACED(0); }
CUresult cuCtxSetCurrent(CUcontext new) { TRACED((context = (uintptr_t)new, 0)); }
CUresult cuCtxGetCurrent(CUcontext *current) { TRACED((*current = (CUcontext)context, 0)); }
CUresult cuCtxSynchronize(void) { TRACED(synchronize_all()); }
CUresult cuModuleLoadData(CUmodule *module, const void *image) { TRACED((*module = (CUmodule)image, 0)); }
CUresult cuModuleUnload(CUmodule module) { TRACED(0); }
CUresult cuModuleGetFunction(CUfunction *new, CUmodule module, const char *name) { TRACED((*new = (CUfunction)strdup(name), 0)); }
CUresult cuStreamDestroy(CUstream stream) { TRACED(0); }
CUresult cuStreamSynchronize(CUstream stream) { TRACED(wait_until(end_of(resolve(stream)))); }
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) { TRACED(!(stream->capture = calloc(1, sizeof *stream->capture))); }
CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) { TRACED(end_capture(stream, graph)); }

CUresult cuStreamCreate(CUstream *new, unsigned flags) {
    TRACED((*new = &streams[stream_count++], (*new)->device = context - 1, (*new)->flags = flags, 0));
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
    for (CUstream other = streams; stream == CU_STREAM_LEGACY && other < streams + stream_count; other++)
        if (other->capture && !(other->flags & CU_STREAM_NON_BLOCKING)) return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    TRACED(context ? (*status = resolve(stream)->capture != NULL, 0) : CUDA_ERROR_INVALID_CONTEXT);
}

/* A graph is its own executable. */
CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) {
    TRACED(submit(stream, launch, ((CUgraph)graph)->nodes, ((CUgraph)graph)->count));
}

CUresult cuLaunchKernel(CUfunction name, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                        unsigned shared, CUstream stream, void **parameters, void **extra) {
    Work work = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = (const char *)name, .nanos = *(uint64_t *)parameters[0]};
    TRACED(submit(stream, launch, &work, 1));
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
    TRACED(move(stream, launch, CUPTI_ACTIVITY_KIND_MEMSET, 0, bytes));
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext there, CUdeviceptr from, CUcontext here, size_t bytes, CUstream stream) {
    TRACED(move(stream, launch, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, bytes));
}

/* With pageable memory, this waits for its stream. */
CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    TRACED((move(stream, launch, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, bytes), wait_until(end_of(resolve(stream)))));
}
