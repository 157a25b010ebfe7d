#include "output/key_fields.h"

static void add_text(struct key_fields *fields, const char *name, const char *text)
{
    fields->items[fields->count++] =
        (struct key_field){name, text ? FIELD_TEXT : FIELD_ABSENT, text, 0};
}

static void add_number(struct key_fields *fields, const char *name, enum field_type type,
                       const u64 *number)
{
    fields->items[fields->count++] =
        (struct key_field){name, number ? type : FIELD_ABSENT, NULL, number ? *number : 0};
}

static void add_process(struct key_fields *fields, const struct report *report,
                        const struct row *row)
{
    const struct profile *profile = report->profile;
    const struct profile_process *process =
        row && row->process != NONE ? &profile->processes.items[row->process] : NULL;

    if (report->keys & KEY_CGROUP)
        add_text(fields, "cgroup", process ? profile__string(profile, process->cgroup) : NULL);
    if (report->keys & KEY_COMM)
        add_text(fields, "comm", process ? profile__string(profile, process->comm) : NULL);
    if (report->keys & KEY_PID)
        add_number(fields, "pid", FIELD_NUMBER, process ? &(u64){process->pid} : NULL);
}

static void add_code(struct key_fields *fields, const struct report *report, const struct row *row)
{
    const struct profile *profile = report->profile;
    const struct profile_location *location = row ? &profile->locations.items[row->location] : NULL;
    const struct profile_frame *frame = row ? row__frame(profile, row) : NULL;

    if (report->keys & KEY_SYMBOL)
        add_text(fields, "symbol",
                 row ? functions__name(report->functions, row->function, report->names) : NULL);
    add_text(fields, "object",
             row ? profile__string(profile, profile->objects.items[location->object].path) : NULL);
    if (report->keys & KEY_LINE) {
        add_text(fields, "file", row ? profile__string(profile, frame ? frame->file : 0) : NULL);
        add_number(fields, "line", FIELD_NUMBER, row ? &(u64){frame ? frame->line : 0} : NULL);
    }
    if (report->keys & KEY_IP)
        add_number(fields, "address", FIELD_ADDRESS, row ? &location->address : NULL);
}

static const char *build_id_if_needed(const struct report *report, const struct row *row)
{
    u32 index = report->profile->locations.items[row->location].object;
    const struct profile_object *object = &report->profile->objects.items[index];
    string_id id = object->build_id ? object->build_id : object->fingerprint;

    return id && labels__shares_path(report->labels, index) ? profile__string(report->profile, id)
                                                            : NULL;
}

/* What tells functions of one name apart, and says why one has no name. */
static void add_identity(struct key_fields *fields, const struct report *report,
                         const struct row *row)
{
    const struct profile *profile = report->profile;
    const struct function *function = row ? &report->functions->list.items[row->function] : NULL;
    const struct profile_location *location =
        row ? &profile->locations.items[function->location] : NULL;
    bool inlined = row && function->inlined, unknown = row && !inlined && location->symbol == NONE;
    bool has_start = row && !inlined && !unknown &&
                     profile->objects.items[location->object].kind != OBJECT_GENERATED;
    const struct profile_frame *frame =
        inlined ? &profile->frames.items[location->first_frame + function->level] : NULL;

    add_number(fields, "symbol_address", FIELD_ADDRESS,
               has_start ? &profile->symbols.items[location->symbol].address : NULL);
    if (report->options->inlined || report->branches) {
        add_text(fields, "decl_file", frame ? profile__string(profile, frame->file) : NULL);
        add_number(fields, "decl_line", FIELD_NUMBER, frame ? &(u64){frame->decl_line} : NULL);
    }
    add_number(fields, "offset", FIELD_ADDRESS, unknown ? &location->address : NULL);
    add_text(fields, "reason", unknown ? object__reason(profile, location->object) : NULL);
}

void key_fields__fill(struct key_fields *fields, const struct report *report, const struct row *row)
{
    fields->count = 0;
    add_process(fields, report, row);
    if (!(report->keys & KEY_OBJECT))
        return;
    add_code(fields, report, row);
    add_text(fields, "build_id", row ? build_id_if_needed(report, row) : NULL);
    if (report->keys & KEY_SYMBOL)
        add_identity(fields, report, row);
}
