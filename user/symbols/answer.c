#include "symbols/answer.h"

#include <stdarg.h>

#include "profile/check.h"
#include "symbols/cursor.h"

#define MAX_NAME_LENGTH 65536

enum record_kind {
    RECORD_STRING, /* followed by the text and a NUL; strings are numbered from 0 */
    RECORD_SYMBOL,
    RECORD_FRAME,
    RECORD_REASON,
    RECORD_NOTICE,
    RECORD_WHOLE,
};

struct record {
    u32 kind, slot;
    u32 text, file; /* numbers of strings */
    union {
        struct {
            u64 address, size;
        };
        struct {
            u32 line, discriminator, decl_line;
        };
    };
};

struct symbol_key {
    u64 address;
    u32 object;
    string_id name; /* only for generated code; elsewhere two names at one address are aliases */
};

struct answer_reader {
    struct profile *profile;
    struct keyset *keys;
    u32_vec symbols; /* for each key */
};

/* The state of one answer_reader__apply(). */
struct reading {
    struct answer_reader *reader;
    u32 object;
    const struct addresses *addresses;
    VEC(string_id) strings;
    u32 open_slot; /* the slot whose frames are being added, or NONE */
    bool whole;
};

static void put(struct answer *answer, struct record record)
{
    fwrite(&record, sizeof(record), 1, answer->out);
}

static u32 put_string(struct answer *answer, const char *text)
{
    bool added;
    u32 number;

    if (!answer->strings)
        answer->strings = keyset__new(0);
    number = keyset__add(answer->strings, text, &added);
    if (added) {
        put(answer, (struct record){.kind = RECORD_STRING});
        fprintf(answer->out, "%.*s%c", MAX_NAME_LENGTH, text, '\0');
    }
    return number;
}

void answer__symbol(struct answer *answer, size_t slot, const char *name, u64 address, u64 size)
{
    put(answer, (struct record){RECORD_SYMBOL, slot, put_string(answer, name), .address = address,
                                .size = size});
}

void answer__elf_symbol(struct answer *answer, size_t slot, const char *name, const char *suffix,
                        u64 address, u64 size)
{
    int length = strcspn(name, "@");
    char *shown = xasprintf("%.*s%s", length, name, suffix);

    if (length)
        answer__symbol(answer, slot, shown, address, size);
    free(shown);
}

void answer__frame(struct answer *answer, size_t slot, const struct source_frame *frame)
{
    u32 function = put_string(answer, frame->function), file = put_string(answer, frame->file);

    put(answer,
        (struct record){RECORD_FRAME, slot, function, file, .line = frame->line,
                        .discriminator = frame->discriminator, .decl_line = frame->decl_line});
}

static void put_message(struct answer *answer, u32 kind, const char *format, va_list args)
{
    char text[1024];

    vsnprintf(text, sizeof(text), format, args);
    put(answer, (struct record){kind, .text = put_string(answer, text)});
}

void answer__reason(struct answer *answer, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    put_message(answer, RECORD_REASON, format, args);
    va_end(args);
}

void answer__notice(struct answer *answer, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    put_message(answer, RECORD_NOTICE, format, args);
    va_end(args);
}

void answer__whole(struct answer *answer)
{
    put(answer, (struct record){.kind = RECORD_WHOLE});
}

void answer__finish(struct answer *answer)
{
    keyset__free(answer->strings);
    answer->strings = NULL;
}

/* The symbol already known under this one's key; if there is none, `index` becomes that. */
static u32 known_symbol(struct answer_reader *reader, const struct profile_symbol *symbol,
                        u32 index)
{
    bool generated = reader->profile->objects.items[symbol->object].kind == OBJECT_GENERATED, added;
    struct symbol_key key = {symbol->address, symbol->object, generated ? symbol->name : 0};
    u32 number = keyset__add(reader->keys, &key, &added);

    if (added)
        vec_push(&reader->symbols, index);
    return reader->symbols.items[number];
}

struct answer_reader *answer_reader__new(struct profile *profile)
{
    struct answer_reader *reader = xcalloc(1, sizeof(*reader));

    reader->profile = profile;
    reader->keys = keyset__new(sizeof(struct symbol_key));
    return reader;
}

void answer_reader__adopt_symbols(struct answer_reader *reader)
{
    for (size_t i = 0; i < reader->profile->symbols.count; i++)
        known_symbol(reader, &reader->profile->symbols.items[i], i);
}

void answer_reader__free(struct answer_reader *reader)
{
    keyset__free(reader->keys);
    vec_free(&reader->symbols);
    free(reader);
}

u32 answer_reader__symbol(struct answer_reader *reader, const struct profile_symbol *symbol)
{
    u32 index = known_symbol(reader, symbol, reader->profile->symbols.count);

    if (index == reader->profile->symbols.count)
        vec_push(&reader->profile->symbols, *symbol);
    return index;
}

static string_id string_of(const struct reading *reading, u32 number)
{
    return number < reading->strings.count ? reading->strings.items[number] : 0;
}

static void take_symbol(struct reading *reading, const struct record *record,
                        struct profile_location *location)
{
    struct profile_symbol symbol = {reading->object, string_of(reading, record->text),
                                    record->address, record->size};

    if (reading->reader->profile->objects.items[reading->object].kind == OBJECT_GENERATED)
        symbol.address = symbol.size = 0;
    else if (location->address < symbol.address || symbol.size > UINT64_MAX - symbol.address ||
             location->address - symbol.address >= symbol.size)
        return;
    if (symbol.name && location->symbol == NONE)
        location->symbol = answer_reader__symbol(reading->reader, &symbol);
}

static void take_frame(struct reading *reading, const struct record *record,
                       struct profile_location *location)
{
    struct profile *profile = reading->reader->profile;

    if (reading->open_slot != record->slot) {
        if (location->frame_count && !reading->whole)
            return;
        reading->open_slot = record->slot;
        location->first_frame = profile->frames.count;
        location->frame_count = 0;
    }
    if (location->frame_count == PROFILE_MAX_FRAMES)
        return;
    vec_push(&profile->frames,
             (struct profile_frame){string_of(reading, record->text),
                                    string_of(reading, record->file), record->line,
                                    record->discriminator, record->decl_line});
    location->frame_count++;
}

static void take_record(struct reading *reading, const struct record *record, struct cursor *rest)
{
    struct profile *profile = reading->reader->profile;
    const u32_vec *locations = &reading->addresses->locations;
    struct profile_location *location =
        record->slot < locations->count ? &profile->locations.items[locations->items[record->slot]]
                                        : NULL;

    if (record->kind == RECORD_STRING)
        vec_push(&reading->strings, profile__intern(profile, cursor__string(rest)));
    else if (record->kind == RECORD_SYMBOL && location)
        take_symbol(reading, record, location);
    else if (record->kind == RECORD_FRAME && location)
        take_frame(reading, record, location);
    else if (record->kind == RECORD_REASON)
        profile->objects.items[reading->object].reason = string_of(reading, record->text);
    else if (record->kind == RECORD_NOTICE)
        profile__notice(profile, "%s", profile__string(profile, string_of(reading, record->text)));
}

bool answer_reader__apply(struct answer_reader *reader, u32 object,
                          const struct addresses *addresses, const char *data, size_t size)
{
    struct reading reading = {reader, object, addresses, .open_slot = NONE};
    struct cursor cursor = cursor__at((struct bytes){(const u8 *)data, size}, 0);
    struct record record;

    if (size >= sizeof(record)) {
        memcpy(&record, data + size - sizeof(record), sizeof(record));
        reading.whole = record.kind == RECORD_WHOLE;
    }
    for (struct bytes next; (next = cursor__take(&cursor, sizeof(record))).data;) {
        memcpy(&record, next.data, sizeof(record));
        take_record(&reading, &record, &cursor);
    }
    vec_free(&reading.strings);
    return reading.whole;
}
