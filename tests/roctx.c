// A ROCTx library that logs each call to the file in ROCTX_LOG, as the NVTX tool of tool.c does.
// The signatures are those of rocprofiler-sdk-roctx/roctx.h. With -DLEGACY it can't name a thread.

#define _GNU_SOURCE
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int file;
static _Thread_local int depth;
static atomic_uint_fast64_t last_id = UINT64_C(1) << 40;

__attribute__((constructor)) static void open_log(void) {
    file = open(getenv("ROCTX_LOG"), O_WRONLY | O_APPEND);
}

// ROCTx has no domains, which the dash stands for.
#define LOG(call, format, ...) dprintf(file, "%d/%d " call " -" format "\n", getpid(), gettid(), ##__VA_ARGS__)

int roctxRangePushA(const char *message) {
    LOG("push", " %s", message);
    return depth++;
}

int roctxRangePop(void) {
    LOG("pop", "");
    return --depth;
}

uint64_t roctxRangeStartA(const char *message) {
    uint64_t id = ++last_id;
    LOG("start", " %" PRIx64 " %s", id, message);
    return id;
}

void roctxRangeStop(uint64_t id) { LOG("end", " %" PRIx64, id); }

void roctxMarkA(const char *message) { LOG("mark", " %s", message); }

#ifndef LEGACY
int roctxNameOsThread(const char *name) {
    LOG("thread", " %s", name);
    return 0;
}
#endif

// With -DRUNTIME it also has the three functions of hsa.h that say whether the HSA runtime has started.
#ifdef RUNTIME
enum { NOT_INITIALIZED = 0x100B };
static atomic_int references;

int hsa_init(void) {
    references++;
    return 0;
}

int hsa_shut_down(void) { return references-- > 0 ? 0 : NOT_INITIALIZED; }

int hsa_system_get_info(int attribute, void *value) { return references > 0 ? 0 : NOT_INITIALIZED; }
#endif
