/* The extensions of tool.c, which includes this. They read everything through NVIDIA's own structs,
 * and abort at whatever Nsight Systems would drop or misread. */

#include <stdalign.h>
#include <uchar.h>

#define BOOL_TYPE NVTX_PAYLOAD_SCHEMA_ID_DYNAMIC_START
#define FIRST_SCHEMA (BOOL_TYPE + 1)
#define TYPE(type) {sizeof(type), alignof(type)}

static nvtxPayloadSchemaEntry_t schemas[1 << 12];
static uint64_t schema_count;

static void check_types(const nvtxPayloadEntryTypeInfo_t *table) {
    const nvtxPayloadEntryTypeInfo_t known[NVTX_PAYLOAD_ENTRY_TYPE_INFO_ARRAY_SIZE] = {
        {NVTX_PAYLOAD_ENTRY_TYPE_INFO_ARRAY_SIZE, sizeof *table},
        [NVTX_PAYLOAD_ENTRY_TYPE_SHORT] = TYPE(short),
        [NVTX_PAYLOAD_ENTRY_TYPE_ULONG] = TYPE(long),
        [NVTX_PAYLOAD_ENTRY_TYPE_INT8] = TYPE(int8_t),
        [NVTX_PAYLOAD_ENTRY_TYPE_INT64] = TYPE(int64_t),
        [NVTX_PAYLOAD_ENTRY_TYPE_UINT64] = TYPE(uint64_t),
        [NVTX_PAYLOAD_ENTRY_TYPE_FLOAT] = TYPE(float),
        [NVTX_PAYLOAD_ENTRY_TYPE_DOUBLE] = TYPE(double),
        [NVTX_PAYLOAD_ENTRY_TYPE_LONGDOUBLE] = TYPE(long double),
        [NVTX_PAYLOAD_ENTRY_TYPE_ADDRESS] = TYPE(void *),
        [NVTX_PAYLOAD_ENTRY_TYPE_CHAR32] = TYPE(char32_t),
    };
    for (int type = 0; type < NVTX_PAYLOAD_ENTRY_TYPE_INFO_ARRAY_SIZE; type++)
        if (known[type].size && memcmp(&known[type], &table[type], sizeof *table)) abort();
}

static uint64_t register_enum(nvtxDomainHandle_t domain, const nvtxPayloadEnumAttr_t *bools) {
    const nvtxPayloadEnum_t *yes = &bools->entries[1];
    if (bools->numEntries != 2 || bools->sizeOfEnum != 8 || bools->schemaId || bools->extension) abort();
    if (!(bools->fieldMask & NVTX_PAYLOAD_ENUM_ATTR_FIELD_SIZE) || strcmp(yes->name, "true") || yes->value != 1) abort();
    return BOOL_TYPE;
}

static uint64_t register_schema(nvtxDomainHandle_t domain, const nvtxPayloadSchemaAttr_t *schema) {
    uint64_t needed = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                      NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES;
    if ((schema->fieldMask & needed) != needed || schema->packAlign || schema->schemaId || schema->extension) abort();
    const nvtxPayloadSchemaEntry_t *last = &schema->entries[schema->numEntries - 1];
    int is_static = schema->type == NVTX_PAYLOAD_SCHEMA_TYPE_STATIC && schema->payloadStaticSize == 8;
    if (last->flags ? schema->type != NVTX_PAYLOAD_SCHEMA_TYPE_DYNAMIC : !is_static) abort();
    if (last->description || last->arrayOrUnionDetail || last->offset || last->semantics || last->reserved) abort();
    uint64_t index = __atomic_fetch_add(&schema_count, 1, __ATOMIC_RELAXED);
    if (index >= sizeof schemas / sizeof *schemas) abort();
    schemas[index] = *last;
    return FIRST_SCHEMA + index;
}

static char *show_number(char *end, uint64_t type, const uint64_t *bits) {
    if (type == BOOL_TYPE) return end + sprintf(end, *bits ? "true" : "false");
    if (type == NVTX_PAYLOAD_ENTRY_TYPE_UINT64) return end + sprintf(end, "%lu", *bits);
    if (type == NVTX_PAYLOAD_ENTRY_TYPE_INT64) return end + sprintf(end, "%ld", *bits);
    if (type == NVTX_PAYLOAD_ENTRY_TYPE_DOUBLE) return end + sprintf(end, "%g", *(const double *)bits);
    abort();
}

/* Shows the last 30 bytes of a text, and the first 4 items of an array. */
static void show_fields(char *end, const nvtxPayloadData_t *blobs, size_t count) {
    size_t total = 0;
    for (const nvtxPayloadData_t *blob = blobs; blob < blobs + count; blob++) {
        const nvtxPayloadSchemaEntry_t *entry = &schemas[blob->schemaId - FIRST_SCHEMA];
        const uint64_t *words = blob->payload;
        end += sprintf(end, "%s%s=", blob == blobs ? " {" : " ", entry->name);
        if (entry->flags == NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_ZERO_TERMINATED) {
            if (entry->type != NVTX_PAYLOAD_ENTRY_TYPE_CSTRING_UTF8 || strlen(blob->payload) + 1 != blob->size) abort();
            end += sprintf(end, "'%s'", (const char *)blob->payload + (blob->size > 30 ? blob->size - 30 : 0));
        } else if (entry->flags == NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_LENGTH_INDEX) {
            if (blob->size != 8 + 8 * words[0]) abort();
            *end++ = '[';
            for (uint64_t item = 1; item <= words[0] && item <= 4; item++)
                *(end = show_number(end, entry->type, &words[item])) = ',', end++;
            *end++ = ']';
        } else {
            if (blob->size != 8) abort();
            end = show_number(end, entry->type, words);
        }
        total += blob->size;
    }
    if (total > 56 * 1024) abort();
    strcpy(end, "}");
}

static int pop_with_fields(nvtxDomainHandle_t domain, const nvtxPayloadData_t *blobs, size_t count) {
    char fields[8192];
    show_fields(fields, blobs, count);
    say("pop", domain, "%s", fields);
    return -1;
}

static uint8_t is_enabled(nvtxDomainHandle_t domain) {
    const char *excluded = getenv("TOOL_EXCLUDE");
    return !(excluded && domain && !strcmp(excluded, text_of(domain)));
}

static uint64_t register_counter(nvtxDomainHandle_t domain, const nvtxCounterAttr_t *counter) {
    if (counter->structSize != sizeof *counter || counter->counterId != NVTX_COUNTER_ID_NONE) abort();
    return (uint64_t)handle(counter->name) << 8 | counter->schemaId;
}

static void sample_integer(nvtxDomainHandle_t domain, uint64_t id, int64_t value) {
    if ((id & 0xFF) != NVTX_PAYLOAD_ENTRY_TYPE_INT64) abort();
    say("sample", domain, " %s %ld", text_of((void *)(id >> 8)), value);
}

static void sample_float(nvtxDomainHandle_t domain, uint64_t id, double value) {
    if ((id & 0xFF) != NVTX_PAYLOAD_ENTRY_TYPE_DOUBLE) abort();
    say("sample", domain, " %s %g", text_of((void *)(id >> 8)), value);
}
