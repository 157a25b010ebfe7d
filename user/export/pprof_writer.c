#include "export/pprof_writer.h"

#include <zlib.h>

#include "export/pprof.pb-c.h"
#include "util/text.h"

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define ZLIB_MEMORY_LEVEL 8
#define ZLIB_CHUNK (1U << 30)

struct function_key {
    u32 readable_name, linkage_name, file; /* in the message's strings */
    u32 first_line;
};

/* The entry numbered N in a keyset has the id N + 1. */
struct pprof_writer {
    const struct profile *profile;
    struct names *names;
    size_t column_count;
    struct keyset *strings, *objects, *locations, *functions;
    VEC(u8) message;
};

static void append(struct pprof_writer *writer, const Pprof__Profile *piece)
{
    vec_reserve(&writer->message, writer->message.count + pprof__profile__get_packed_size(piece));
    writer->message.count +=
        pprof__profile__pack(piece, writer->message.items + writer->message.count);
}

/* Appends one entry to a repeated field of the profile. */
#define append_entry(writer, field, entry)                                                         \
    do {                                                                                           \
        Pprof__Profile piece = PPROF__PROFILE__INIT;                                               \
        __typeof__(*piece.field) item = (entry);                                                   \
                                                                                                   \
        piece.n_##field = 1;                                                                       \
        piece.field = &item;                                                                       \
        append(writer, &piece);                                                                    \
    } while (0)

static u32 add_text(struct pprof_writer *writer, const char *text)
{
    bool added;
    u32 number = keyset__add(writer->strings, text, &added);

    if (added) {
        char *valid = text__valid_utf8(text);

        append_entry(writer, strings, valid);
        free(valid);
    }
    return number;
}

static u32 add_string(struct pprof_writer *writer, string_id id)
{
    return add_text(writer, profile__string(writer->profile, id));
}

static u64 add_mapping(struct pprof_writer *writer, u32 index)
{
    const struct profile_object *object = &writer->profile->objects.items[index];
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    bool added;

    mapping.id = keyset__add(writer->objects, &index, &added) + 1;
    if (!added)
        return mapping.id;
    /* A mapping of the whole address space tells pprof that addresses are link-time ones. */
    mapping.limit = UINT64_MAX;
    mapping.path = add_string(writer, object->path);
    mapping.build_id = add_string(writer, object->build_id);
    /* Without these, pprof would name the addresses again from whatever file is at the path. */
    mapping.has_functions = mapping.has_files = true;
    mapping.has_lines = mapping.has_inline_frames = true;
    append_entry(writer, mappings, &mapping);
    return mapping.id;
}

static u64 add_function(struct pprof_writer *writer, const struct function_key *key)
{
    Pprof__Function function = PPROF__FUNCTION__INIT;
    bool added;

    function.id = keyset__add(writer->functions, key, &added) + 1;
    if (!added)
        return function.id;
    function.readable_name = key->readable_name;
    function.linkage_name = key->linkage_name;
    function.file = key->file;
    function.first_line = key->first_line;
    append_entry(writer, functions, &function);
    return function.id;
}

static void describe_level(struct pprof_writer *writer, u32 index, u32 level, Pprof__Line *line)
{
    const struct profile *profile = writer->profile;
    const struct profile_location *location = &profile->locations.items[index];
    struct profile_frame frame = {0};
    struct function_key key;

    if (level < location->frame_count)
        frame = profile->frames.items[location->first_frame + level];
    if (level + 1 == names__levels(writer->names, index) && location->symbol != NONE)
        frame.function = profile->symbols.items[location->symbol].name;
    key.readable_name = add_text(writer, names__level(writer->names, index, level));
    key.linkage_name = add_string(writer, frame.function);
    key.file = add_string(writer, frame.file);
    key.first_line = frame.decl_line;
    pprof__line__init(line);
    line->function = add_function(writer, &key);
    line->line = frame.line;
}

static u64 add_location(struct pprof_writer *writer, u32 index)
{
    const struct profile_location *source = &writer->profile->locations.items[index];
    Pprof__Location location = PPROF__LOCATION__INIT;
    Pprof__Line *lines;
    u32 levels;
    bool added;

    location.id = keyset__add(writer->locations, &index, &added) + 1;
    if (!added)
        return location.id;
    location.mapping = add_mapping(writer, source->object);
    location.address = source->address;
    levels = names__levels(writer->names, index);
    /* A traced call is to the function, not to whatever is inlined at its entry. */
    location.n_lines = writer->profile->stacks == STACKS_CALLS ? 1 : levels;
    location.lines = xcalloc(location.n_lines, sizeof(*location.lines));
    lines = xcalloc(location.n_lines, sizeof(*lines));
    for (size_t i = 0; i < location.n_lines; i++) {
        location.lines[i] = &lines[i];
        describe_level(writer, index, levels - location.n_lines + i, &lines[i]);
    }
    append_entry(writer, locations, &location);
    free(location.lines);
    free(lines);
    return location.id;
}

static Pprof__ValueType value_type(struct pprof_writer *writer, const struct pprof_column *column)
{
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

    type.name = add_text(writer, column->name);
    type.unit = add_text(writer, column->unit);
    return type;
}

static void add_header(struct pprof_writer *writer, const struct pprof_header *source)
{
    const struct pprof_column *columns = source->columns.items;
    const struct profile *profile = writer->profile;
    Pprof__ValueType first = value_type(writer, columns);
    Pprof__Profile header = PPROF__PROFILE__INIT;

    header.start_time = min_u64(profile->start_time, INT64_MAX);
    header.duration = min_u64(profile->duration, INT64_MAX);
    header.period_type = &first;
    header.period = min_u64(columns->period, INT64_MAX);
    header.default_value_type = first.name;
    append(writer, &header);
    for (size_t i = 0; i < writer->column_count; i++) {
        Pprof__ValueType type = value_type(writer, &columns[i]);

        append_entry(writer, value_types, &type);
    }
    vec_for_each (comment, &source->comments)
        append_entry(writer, comments, add_text(writer, *comment));
    if (source->main_object != NONE)
        add_mapping(writer, source->main_object);
}

struct pprof_writer *pprof_writer__new(const struct profile *profile, struct names *names,
                                       const struct pprof_header *header)
{
    struct pprof_writer *writer = xcalloc(1, sizeof(*writer));

    writer->profile = profile;
    writer->names = names;
    writer->column_count = header->columns.count;
    writer->strings = keyset__new(0);
    writer->objects = keyset__new(sizeof(u32));
    writer->locations = keyset__new(sizeof(u32));
    writer->functions = keyset__new(sizeof(struct function_key));
    add_text(writer, "");
    add_header(writer, header);
    return writer;
}

void pprof_writer__free(struct pprof_writer *writer)
{
    if (!writer)
        return;
    keyset__free(writer->strings);
    keyset__free(writer->objects);
    keyset__free(writer->locations);
    keyset__free(writer->functions);
    vec_free(&writer->message);
    free(writer);
}

bool pprof_writer__add(struct pprof_writer *writer, const struct pprof_sample *source,
                       size_t max_bytes)
{
    const struct profile_node *nodes = writer->profile->nodes.items;
    Pprof__Label *labels = xcalloc(source->labels->count, sizeof(*labels));
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    size_t size_before = writer->message.count;
    u64_vec stack = {0};

    vec_push(&stack, add_location(writer, source->location));
    for (u32 node = source->callers; node != NONE; node = nodes[node].parent)
        vec_push(&stack, add_location(writer, nodes[node].location));
    sample.locations = stack.items;
    sample.n_locations = stack.count;
    sample.values = source->values;
    sample.n_values = writer->column_count;
    sample.n_labels = source->labels->count;
    sample.labels = xcalloc(sample.n_labels, sizeof(*sample.labels));
    for (size_t i = 0; i < sample.n_labels; i++) {
        pprof__label__init(&labels[i]);
        labels[i].key = add_text(writer, source->labels->items[i].key);
        labels[i].value = add_text(writer, source->labels->items[i].value);
        sample.labels[i] = &labels[i];
    }
    append_entry(writer, samples, &sample);
    free(sample.labels);
    free(labels);
    vec_free(&stack);
    if (writer->message.count <= max_bytes)
        return true;
    writer->message.count = size_before;
    return false;
}

struct pprof_part pprof_writer__finish(const struct pprof_writer *writer)
{
    z_stream stream = {.next_in = writer->message.items};
    size_t size = writer->message.count, room;
    struct pprof_part part;
    int status = Z_OK;

    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                     ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        out_of_memory();
    room = deflateBound(&stream, size);
    stream.next_out = part.data = xreallocarray(NULL, room, 1);
    while (status == Z_OK) {
        stream.avail_in = min_u64(size - stream.total_in, ZLIB_CHUNK);
        stream.avail_out = min_u64(room - stream.total_out, ZLIB_CHUNK);
        status = deflate(&stream, size - stream.total_in > ZLIB_CHUNK ? Z_NO_FLUSH : Z_FINISH);
    }
    part.size = stream.total_out;
    part.data = xreallocarray(part.data, part.size, 1);
    deflateEnd(&stream);
    return part;
}
