#include "profile/message.h"

#include <string.h>

#include "profile/check.h"
#include "profile/order.h"
#include "profile/profile.pb-c.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a u128 is stored as two u64, low first");

/* Unpacking turns a byte into at most one u64. Only a message made to waste memory needs more. */
#define UNPACK_BYTES_PER_BYTE 8
#define UNPACK_SPARE_BYTES (1 << 20)

enum coding {
    PLAIN = 0,
    STRING = 1 << 0,
    OR_NONE = 1 << 1, /* NONE is stored as -1 */
    DELTA = 1 << 2,
};

/* How a field of a table's rows is stored. A field of more than 8 bytes is several u64. */
struct column {
    size_t count_offset, values_offset; /* in the message */
    size_t offset, size;                /* in a row; a size of 0 ends the list */
    enum coding coding;
    u64 (*base)(const void *row); /* if set, what is subtracted; it reads only earlier columns */
};

// clang-format off
#define COLUMN(name, type, field, ...)                                                             \
    {offsetof(Profagg__Profile, n_##name), offsetof(Profagg__Profile, name),                       \
     offsetof(type, field), sizeof(((type *)0)->field), .coding = __VA_ARGS__}
// clang-format on
#define FIELD(table, field, ...) COLUMN(table##_##field, struct profile_##table, field, __VA_ARGS__)
#define CALL(name, field, coding) COLUMN(call_##name, struct profile_call, stats.field, coding)

static u64 line_base(const void *row)
{
    return ((const struct profile_frame *)row)->decl_line;
}

static u64 total_base(const void *row)
{
    const struct profile_cell *cell = row;

    return cell->samples * cell->peak;
}

struct profile_notice {
    string_id text;
};

static const struct column notice_columns[] = {FIELD(notice, text, STRING), {0}};

static const struct column event_columns[] = {
    FIELD(event, name, STRING),
    FIELD(event, sampled_as, STRING),
    FIELD(event, meaning, STRING),
    FIELD(event, opened, STRING),
    FIELD(event, flags, PLAIN),
    FIELD(event, group, PLAIN),
    FIELD(event, period, PLAIN),
    FIELD(event, frequency, PLAIN),
    FIELD(event, count, PLAIN),
    FIELD(event, time_enabled, PLAIN),
    FIELD(event, time_running, PLAIN),
    FIELD(event, lost, PLAIN),
    FIELD(event, gap, PLAIN),
    FIELD(event, throttles, PLAIN),
    {0},
};

static const struct column object_columns[] = {
    FIELD(object, path, STRING),
    FIELD(object, build_id, STRING),
    FIELD(object, fingerprint, STRING),
    FIELD(object, reason, STRING),
    FIELD(object, kind, PLAIN),
    FIELD(object, flags, PLAIN),
    {0},
};

static const struct column symbol_columns[] = {
    FIELD(symbol, object, DELTA),
    FIELD(symbol, name, STRING | DELTA),
    FIELD(symbol, address, DELTA),
    FIELD(symbol, size, PLAIN),
    {0},
};

static const struct column location_columns[] = {
    FIELD(location, object, DELTA),
    FIELD(location, address, DELTA),
    FIELD(location, symbol, OR_NONE | DELTA),
    FIELD(location, frame_count, PLAIN),
    {0},
};

static const struct column frame_columns[] = {
    FIELD(frame, function, STRING),     FIELD(frame, file, STRING),
    FIELD(frame, decl_line, PLAIN),     FIELD(frame, line, PLAIN, .base = line_base),
    FIELD(frame, discriminator, PLAIN), {0},
};

static const struct column node_columns[] = {
    FIELD(node, parent, OR_NONE | DELTA),
    FIELD(node, location, PLAIN),
    {0},
};

static const struct column process_columns[] = {
    FIELD(process, pid, DELTA),
    FIELD(process, comm, STRING),
    FIELD(process, cgroup, STRING),
    {0},
};

static const struct column cell_columns[] = {
    FIELD(cell, event, DELTA),
    FIELD(cell, process, DELTA),
    FIELD(cell, callers, OR_NONE | DELTA),
    FIELD(cell, location, DELTA),
    FIELD(cell, samples, PLAIN),
    FIELD(cell, peak, DELTA),
    FIELD(cell, total, PLAIN, .base = total_base),
    {0},
};

static const struct column call_columns[] = {
    FIELD(call, process, DELTA),
    FIELD(call, node, DELTA),
    CALL(count, count, PLAIN),
    CALL(unwound, unwound, PLAIN),
    CALL(unfinished, unfinished, PLAIN),
    CALL(duration_sum, duration.sum, PLAIN),
    CALL(duration_squares, duration.squares, PLAIN),
    CALL(duration_min, duration.min, PLAIN),
    CALL(duration_max, duration.max, PLAIN),
    CALL(self_sum, self.sum, PLAIN),
    CALL(self_squares, self.squares, PLAIN),
    CALL(self_min, self.min, PLAIN),
    CALL(self_max, self.max, PLAIN),
    CALL(longest_start, longest.start, DELTA),
    CALL(longest_tid, longest.tid, DELTA),
    CALL(shortest_start, shortest.start, DELTA),
    CALL(shortest_tid, shortest.tid, DELTA),
    CALL(histogram, histogram, PLAIN),
    {0},
};

/* Applies `action` to the name of each table in a profile, and its columns. */
#define FOR_EACH_TABLE(action)                                                                     \
    action(notices, notice_columns);                                                               \
    action(events, event_columns);                                                                 \
    action(objects, object_columns);                                                               \
    action(symbols, symbol_columns);                                                               \
    action(locations, location_columns);                                                           \
    action(frames, frame_columns);                                                                 \
    action(nodes, node_columns);                                                                   \
    action(processes, process_columns);                                                            \
    action(cells, cell_columns);                                                                   \
    action(calls, call_columns)

static size_t *count_in(Profagg__Profile *message, const struct column *column)
{
    return (size_t *)((char *)message + column->count_offset);
}

static u64 **values_in(Profagg__Profile *message, const struct column *column)
{
    return (u64 **)((char *)message + column->values_offset);
}

static size_t values_per_row(const struct column *column)
{
    return (column->size + sizeof(u64) - 1) / sizeof(u64);
}

struct encoder {
    const struct profile *profile;
    Profagg__Profile message;
    VEC(void *) columns;
    VEC(u8) strings;
    u32 *string_numbers; /* by string id; 0 until the string is stored */
    u32 string_count;
};

/* Strings are numbered in order of first use. */
static u32 encode_string(struct encoder *encoder, string_id id)
{
    if (id && !encoder->string_numbers[id]) {
        const char *text = profile__string(encoder->profile, id);
        size_t size = strlen(text) + 1;

        vec_resize(&encoder->strings, encoder->strings.count + size);
        memcpy(encoder->strings.items + encoder->strings.count - size, text, size);
        encoder->string_numbers[id] = ++encoder->string_count;
    }
    return encoder->string_numbers[id];
}

static u64 load_value(struct encoder *encoder, const struct column *column, const char *field)
{
    u64 wide;
    u32 narrow;

    if (column->size != sizeof(narrow)) {
        memcpy(&wide, field, sizeof(wide));
        return wide;
    }
    memcpy(&narrow, field, sizeof(narrow));
    if (column->coding & STRING)
        return encode_string(encoder, narrow);
    return column->coding & OR_NONE && narrow == NONE ? UINT64_MAX : narrow;
}

static void encode_column(struct encoder *encoder, const struct column *column, const char *rows,
                          size_t count, size_t row_size)
{
    size_t width = values_per_row(column);
    u64 *values = xcalloc(count * width, sizeof(*values)), previous = 0;

    vec_push(&encoder->columns, values);
    *count_in(&encoder->message, column) = count * width;
    *values_in(&encoder->message, column) = values;
    for (size_t i = 0; i < count; i++) {
        const char *row = rows + i * row_size;

        for (size_t part = 0; part < width; part++) {
            u64 value = load_value(encoder, column, row + column->offset + part * sizeof(u64));

            *values++ = value - (column->base ? column->base(row) : previous);
            previous = column->coding & DELTA ? value : 0;
        }
    }
}

static void encode_header(struct encoder *encoder)
{
    const struct profile *profile = encoder->profile;
    Profagg__Profile *message = &encoder->message;

    message->start_time = profile->start_time;
    message->end_time = profile->end_time;
    message->duration = profile->duration;
    message->recordings = profile->recordings;
    message->host = encode_string(encoder, profile->host);
    message->kernel_release = encode_string(encoder, profile->kernel_release);
    message->architecture = encode_string(encoder, profile->architecture);
    message->target = encode_string(encoder, profile->target);
    message->stacks = profile->stacks;
    message->lost_side_band = profile->lost_side_band;
    message->call_cost = profile->call_cost;
    message->lost_calls = profile->lost_calls;
}

u8 *profile_message__encode(const struct profile *profile, size_t *size)
{
    struct encoder encoder = {
        .profile = profile,
        .message = PROFAGG__PROFILE__INIT,
        .string_numbers = xcalloc(keyset__count(profile->strings), sizeof(u32)),
    };
    u8 *bytes;

    vec_push(&encoder.strings, '\0');
    encode_header(&encoder);
#define ENCODE(table, columns)                                                                     \
    for (const struct column *column = columns; column->size; column++)                            \
    encode_column(&encoder, column, (const char *)profile->table.items, profile->table.count,      \
                  sizeof(*profile->table.items))
    FOR_EACH_TABLE(ENCODE);
    encoder.message.strings = (ProtobufCBinaryData){encoder.strings.count, encoder.strings.items};
    *size = profagg__profile__get_packed_size(&encoder.message);
    bytes = xreallocarray(NULL, *size, 1);
    profagg__profile__pack(&encoder.message, bytes);
    vec_for_each (column, &encoder.columns)
        free(*column);
    vec_free(&encoder.columns);
    vec_free(&encoder.strings);
    free(encoder.string_numbers);
    return bytes;
}

struct decoder {
    Profagg__Profile *message;
    struct profile *profile;
    const char *fault; /* once it is set, the profile is only fit to be freed */
};

static void decode_strings(struct decoder *decoder)
{
    const ProtobufCBinaryData *strings = &decoder->message->strings;
    bool added = true;

    if (!strings->len || strings->data[0] || strings->data[strings->len - 1]) {
        decoder->fault = "its strings are malformed";
        return;
    }
    for (size_t at = 1; added && at < strings->len; at += strlen((char *)strings->data + at) + 1)
        keyset__add(decoder->profile->strings, strings->data + at, &added);
    if (!added)
        decoder->fault = "a string is stored twice";
}

/* The value of a 32-bit field. */
static u32 narrow_value(struct decoder *decoder, u64 value, enum coding coding)
{
    if (coding & STRING && value >= keyset__count(decoder->profile->strings))
        decoder->fault = "a string is missing";
    else if (coding & OR_NONE ? value + 1 > NONE : value > UINT32_MAX)
        decoder->fault = "a number is out of range";
    return value;
}

static void decode_header(struct decoder *decoder)
{
    const Profagg__Profile *message = decoder->message;
    struct profile *profile = decoder->profile;

    profile->start_time = message->start_time;
    profile->end_time = message->end_time;
    profile->duration = message->duration;
    profile->recordings = message->recordings;
    profile->host = narrow_value(decoder, message->host, STRING);
    profile->kernel_release = narrow_value(decoder, message->kernel_release, STRING);
    profile->architecture = narrow_value(decoder, message->architecture, STRING);
    profile->target = narrow_value(decoder, message->target, STRING);
    profile->stacks = narrow_value(decoder, message->stacks, PLAIN);
    profile->lost_side_band = message->lost_side_band;
    profile->call_cost = message->call_cost;
    profile->lost_calls = message->lost_calls;
}

/* The number of rows in a table, or 0 after a fault. */
static size_t count_rows(struct decoder *decoder, const struct column *columns)
{
    size_t count = *count_in(decoder->message, columns);

    for (const struct column *column = columns; column->size; column++)
        if (*count_in(decoder->message, column) != count * values_per_row(column))
            decoder->fault = "the columns of a table differ in length";
    return decoder->fault ? 0 : count;
}

static void decode_column(struct decoder *decoder, const struct column *column, char *rows,
                          size_t count, size_t row_size)
{
    const u64 *values = *values_in(decoder->message, column);
    size_t width = values_per_row(column);
    u64 previous = 0;

    for (char *row = rows; row < rows + count * row_size; row += row_size) {
        for (size_t part = 0; part < width; part++) {
            u64 value = *values++ + (column->base ? column->base(row) : previous);

            previous = column->coding & DELTA ? value : 0;
            if (column->size == sizeof(u32))
                *(u32 *)(row + column->offset) = narrow_value(decoder, value, column->coding);
            else
                memcpy(row + column->offset + part * sizeof(value), &value, sizeof(value));
        }
    }
}

static void place_frames(struct decoder *decoder)
{
    u64 next = 0;

    vec_for_each (location, &decoder->profile->locations) {
        location->first_frame = next;
        next += location->frame_count;
    }
    if (!decoder->fault && next != decoder->profile->frames.count)
        decoder->fault = "its frames do not match its addresses";
}

static void decode_message(struct decoder *decoder)
{
    struct profile *profile = decoder->profile;
    size_t count;

    decode_strings(decoder);
    if (decoder->fault)
        return;
    decode_header(decoder);
#define DECODE(table, columns)                                                                     \
    count = count_rows(decoder, columns);                                                          \
    vec_resize(&profile->table, count);                                                            \
    for (const struct column *column = columns; column->size; column++)                            \
    decode_column(decoder, column, (char *)profile->table.items, count,                            \
                  sizeof(*profile->table.items))
    FOR_EACH_TABLE(DECODE);
    place_frames(decoder);
    if (!decoder->fault)
        decoder->fault = profile__fault(profile);
    if (!decoder->fault && !profile_order__holds(profile))
        decoder->fault = "rows are repeated or out of order";
}

static void *allocate_from_budget(void *context, size_t size)
{
    size_t *budget = context;

    if (size > *budget)
        return NULL;
    *budget -= size;
    return xreallocarray(NULL, size, 1);
}

static void release(void *context __attribute__((unused)), void *memory)
{
    free(memory);
}

const char *profile_message__decode(const u8 *bytes, size_t size, struct profile **profile)
{
    size_t budget = size * UNPACK_BYTES_PER_BYTE + UNPACK_SPARE_BYTES;
    ProtobufCAllocator allocator = {allocate_from_budget, release, &budget};
    struct decoder decoder = {.message = profagg__profile__unpack(&allocator, size, bytes)};

    *profile = NULL;
    if (!decoder.message)
        return "its contents cannot be decoded";
    decoder.profile = profile__new();
    decode_message(&decoder);
    profagg__profile__free_unpacked(decoder.message, &allocator);
    if (decoder.fault)
        profile__free(decoder.profile);
    else
        *profile = decoder.profile;
    return decoder.fault;
}
