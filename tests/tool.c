/* An NVTX tool for tests and benchmarks, loaded through NVTX_INJECTION64_PATH.
 *
 * It appends a line for each call to the file in TOOL_LOG: process/thread, the call, the domain (`-`
 * for the global one), and the rest. A registered string is marked `#`. Without TOOL_LOG it does
 * nothing. With TOOL_NULL, it gives null handles for strings, or for `all` that it is asked for.
 * It has the payload and counter extensions, unless TOOL_OLD is set. It shows fields as `{name=value}`,
 * and excludes the domain in TOOL_EXCLUDE.
 * TOOL_CALLBACK is the address of a `void f(const char *call)`, which hears of each call first.
 *
 * As in Nsight Systems, handles and range ids are numbers, which a forked child hands out afresh. */

#define _GNU_SOURCE
#define NVTX_NO_IMPL
#include <fcntl.h>
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCounters.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int log_file = -1;
static const char *null_handles;
static void (*callback)(const char *call);
static uint64_t last_id, last_handle;
static char *texts[1 << 16];

static void *handle(const char *text) {
    uint64_t number = __atomic_add_fetch(&last_handle, 1, __ATOMIC_RELAXED);
    if (number >= sizeof texts / sizeof *texts) abort();
    texts[number] = strdup(text);
    return (void *)number;
}

static const char *text_of(const void *handle) {
    return (uint64_t)handle > __atomic_load_n(&last_handle, __ATOMIC_RELAXED) ? "STALE" : texts[(uint64_t)handle];
}

static void start_afresh(void) { last_id = last_handle = 0; }

static void say(const char *call, nvtxDomainHandle_t domain, const char *format, ...) {
    if (callback) callback(call);
    if (log_file < 0) return;
    char line[16384];
    int len = sprintf(line, "%d/%d %s %s", getpid(), gettid(), call, domain ? text_of(domain) : "-");
    va_list rest;
    va_start(rest, format);
    len += vsnprintf(line + len, sizeof line - len - 1, format, rest);
    va_end(rest);
    line[len++] = '\n';
    if (len > (int)sizeof line || write(log_file, line, len) != len) abort();
}

#include "tool_fields.c"

static void event(const char *call, nvtxDomainHandle_t domain, const char *id, const nvtxEventAttributes_t *e) {
    if (e->size != sizeof *e || e->version != NVTX_VERSION) abort();
    char more[8192] = "", *end = more;
    if (e->category) end += sprintf(end, " category=%u", e->category);
    if (e->payloadType == NVTX_PAYLOAD_TYPE_UNSIGNED_INT64) sprintf(end, " u64=%lu", e->payload.ullValue);
    if (e->payloadType == NVTX_PAYLOAD_TYPE_INT64) sprintf(end, " i64=%ld", e->payload.llValue);
    if (e->payloadType == NVTX_PAYLOAD_TYPE_DOUBLE) sprintf(end, " f64=%g", e->payload.dValue);
    if (e->payloadType == NVTX_PAYLOAD_TYPE_EXT) show_fields(end, (void *)e->payload.ullValue, e->reserved0);
    if (e->messageType == NVTX_MESSAGE_TYPE_REGISTERED)
        say(call, domain, "%s #%s%s", id, text_of(e->message.registered), more);
    else
        say(call, domain, "%s %s%s", id, e->message.ascii, more);
}

static nvtxDomainHandle_t create(const char *name) {
    nvtxDomainHandle_t domain = handle(name);
    say("create", domain, "");
    return null_handles && !strcmp(null_handles, "all") ? NULL : domain;
}

static nvtxStringHandle_t register_string(nvtxDomainHandle_t domain, const char *text) {
    say("register", domain, " %s", text);
    return null_handles ? NULL : handle(text);
}

static void name_category(nvtxDomainHandle_t domain, uint32_t number, const char *name) {
    say("category", domain, " %u %s", number, name);
}

static int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *e) {
    event("push", domain, "", e);
    return -1;
}

static int pop(nvtxDomainHandle_t domain) {
    say("pop", domain, "");
    return -1;
}

static nvtxRangeId_t start(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *e) {
    char text[32];
    uint64_t id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
    sprintf(text, " %lu", id);
    event("start", domain, text, e);
    return id;
}

static void end(nvtxDomainHandle_t domain, nvtxRangeId_t id) { say("end", domain, " %lu", id); }
static void mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *e) { event("mark", domain, "", e); }
static int push_global(const nvtxEventAttributes_t *e) { return push(NULL, e); }
static int push_text(const char *text) { return say("push", NULL, " %s", text), -1; }
static int pop_global(void) { return pop(NULL); }
static void name_thread(uint32_t id, const char *name) { say("thread", NULL, " %d %s", id == (uint32_t)gettid(), name); }
static void name_device(int device, const char *name) { say("device", NULL, " %d %s", device, name); }
static void name_stream(void *stream, const char *name) { say("stream", NULL, " %p %s", stream, name); }
static long nothing(void) { return 0; }

#define KEEP(id, function) (*table[id] = (NvtxFunctionPointer)function)
#define SET(id, function) (*table[id] = log_file < 0 ? (NvtxFunctionPointer)nothing : (NvtxFunctionPointer)function)

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table) {
    const char *path = getenv("TOOL_LOG");
    if (path && log_file < 0) log_file = open(path, O_WRONLY | O_APPEND | O_CREAT, 0644);
    null_handles = getenv("TOOL_NULL");
    pthread_atfork(NULL, NULL, start_afresh);
    if (getenv("TOOL_CALLBACK")) callback = (void *)strtoull(getenv("TOOL_CALLBACK"), NULL, 10);
    if (callback) callback("initialize");

    const NvtxExportTableVersionInfo *info = get_export_table(NVTX_ETID_VERSIONINFO);
    if (info->struct_size != sizeof *info || info->version != NVTX_VERSION) abort();

    const NvtxExportTableCallbacks *callbacks = get_export_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table;
    unsigned size;
    const unsigned sizes[] = {0, NVTX_CBID_CORE_SIZE, NVTX_CBID_CUDA_SIZE, NVTX_CBID_OPENCL_SIZE,
                              NVTX_CBID_CUDART_SIZE, NVTX_CBID_CORE2_SIZE, NVTX_CBID_SYNC_SIZE, 0};
    for (unsigned module = 0; module <= NVTX_CB_MODULE_SIZE; module++) {
        size = 0;
        int exists = callbacks->GetModuleFunctionTable(module, &table, &size);
        if (size != sizes[module] || exists != (size > 0) || (exists && (!table[size - 1] || table[size]))) abort();
    }
    callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
    SET(NVTX_CBID_CORE_RangePushEx, push_global);
    SET(NVTX_CBID_CORE_RangePushA, push_text);
    SET(NVTX_CBID_CORE_RangePop, pop_global);
    SET(NVTX_CBID_CORE_NameOsThreadA, name_thread);
    callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CUDA, &table, &size);
    SET(NVTX_CBID_CUDA_NameCuDeviceA, name_device);
    SET(NVTX_CBID_CUDA_NameCuStreamA, name_stream);
    callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size);
    KEEP(NVTX_CBID_CORE2_DomainCreateA, create);
    KEEP(NVTX_CBID_CORE2_DomainRegisterStringA, register_string);
    SET(NVTX_CBID_CORE2_DomainNameCategoryA, name_category);
    SET(NVTX_CBID_CORE2_DomainRangePushEx, push);
    SET(NVTX_CBID_CORE2_DomainRangePop, pop);
    SET(NVTX_CBID_CORE2_DomainRangeStartEx, start);
    SET(NVTX_CBID_CORE2_DomainRangeEnd, end);
    SET(NVTX_CBID_CORE2_DomainMarkEx, mark);
    return 1;
}

#define KEEP_SLOT(name, function) (module->segments->functionSlots[NVTX3EXT_CBID_##name] = (intptr_t)function)
#define SET_SLOT(name, function) (log_file < 0 ? KEEP_SLOT(name, nothing) : KEEP_SLOT(name, function))

int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module) {
    if (module->structSize != sizeof *module || module->nvtxVer != NVTX_VERSION) abort();
    if (module->segmentsCount != 1 || module->segments->slotCount != 63) abort();
    if (getenv("TOOL_OLD")) return 1;
    if (module->moduleId == NVTX_EXT_PAYLOAD_MODULEID && module->compatId == NVTX_EXT_PAYLOAD_COMPATID) {
        check_types(module->extInfo);
        KEEP_SLOT(nvtxPayloadSchemaRegister, register_schema);
        KEEP_SLOT(nvtxPayloadEnumRegister, register_enum);
        KEEP_SLOT(nvtxDomainIsEnabled, is_enabled);
        SET_SLOT(nvtxRangePopPayload, pop_with_fields);
    } else if (module->moduleId == NVTX_EXT_COUNTERS_MODULEID && module->compatId == NVTX_EXT_COUNTERS_COMPATID) {
        KEEP_SLOT(nvtxCounterRegister, register_counter);
        SET_SLOT(nvtxCounterSampleInt64, sample_integer);
        SET_SLOT(nvtxCounterSampleFloat64, sample_float);
    } else {
        abort();
    }
    return 1;
}
