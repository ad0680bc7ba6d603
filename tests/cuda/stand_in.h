/* What the stand-ins for libcuda and libcupti share. */

#include <cupti.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#if CUDA_VERSION < 13000
typedef CUpti_ActivityKernel9 Kernel;
typedef CUpti_ActivityMemcpy6 Memcpy;
typedef CUpti_ActivityMemset4 Memset;
typedef CUpti_ActivityMemcpyPtoP4 PeerCopy;
#else
typedef CUpti_ActivityKernel13 Kernel;
typedef CUpti_ActivityMemcpy7 Memcpy;
typedef CUpti_ActivityMemset5 Memset;
typedef CUpti_ActivityMemcpyPtoP5 PeerCopy;
#endif

/* Work that has been queued. Its times are those of `now`, and may lie ahead. */
typedef struct {
    CUpti_ActivityKind kind;
    CUpti_ActivityMemcpyKind direction;
    const char *name;
    uint64_t bytes, nanos, start;
    uint32_t device, stream, launch;
} Work;

/* libcuda has one of these, which libcupti fills in. */
typedef struct {
    void (*_Atomic on_call)(CUpti_ApiCallbackSite, const char *name, uint32_t launch, CUcontext, CUresult *);
    void (*_Atomic on_context)(CUcontext);
    void (*_Atomic on_work)(const Work *);
    /* Set by an exit handler, after which no record can be had. */
    _Atomic int is_torn_down;
} Hooks;

static inline uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}
