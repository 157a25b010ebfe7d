#include "output/figures_json.h"
#include "output/key_fields.h"
#include "output/report.h"

#define JSON_FORMAT 1

static void write_head(struct json *json, const struct report *report)
{
    static const char *const stacks[] = {"none", "fp", "dwarf", "calls"};
    const struct profile *profile = report->profile;

    json__u64(json, "format", JSON_FORMAT);
    json__string(json, "target", profile__string(profile, profile->target));
    json__string(json, "host", profile__string(profile, profile->host));
    json__u64(json, "start", profile->start_time);
    json__u64(json, "duration", profile->duration);
    json__u64(json, "recordings", profile->recordings);
    json__string(json, "stacks", stacks[profile->stacks]);
    json__u64(json, "lost_side_band", profile->lost_side_band);
    if (report->rows) {
        json__string(json, "percent_type", percent_type_names[report->rows->query.percent_type]);
    } else {
        json__u64(json, "call_cost", profile->call_cost);
        json__u64(json, "lost_calls", profile->lost_calls);
    }
    json__strings(json, "warnings", &report->warnings);
    json__events(json, profile, &report->events, report->rules);
}

static void write_frames(struct json *json, const struct report *report, const struct row *row)
{
    const struct profile *profile = report->profile;
    const struct profile_location *location = &profile->locations.items[row->location];
    const struct profile_frame *innermost = row__frame(profile, row);

    json__u64(json, "discriminator", innermost ? innermost->discriminator : 0);
    json__begin_array(json, "frames");
    for (u32 level = 0; level < location->frame_count; level++) {
        const struct profile_frame *frame = &profile->frames.items[location->first_frame + level];

        json__begin_object(json, NULL);
        json__string(json, "function", names__readable(report->names, frame->function));
        json__string(json, "file", profile__string(profile, frame->file));
        json__u64(json, "line", frame->line);
        json__u64(json, "discriminator", frame->discriminator);
        json__end_object(json);
    }
    json__end_array(json);
}

static void write_keys(struct json *json, const struct report *report, const struct row *row)
{
    struct key_fields fields;

    key_fields__fill(&fields, report, row);
    for (const struct key_field *field = fields.items; field < fields.items + fields.count;
         field++) {
        if (field->type == FIELD_TEXT)
            json__string(json, field->name, field->text);
        else if (field->type == FIELD_NUMBER)
            json__u64(json, field->name, field->number);
        else if (field->type == FIELD_ADDRESS)
            json__address(json, field->name, field->number);
    }
    if (report->keys & KEY_IP)
        write_frames(json, report, row);
}

/* A global share: `tallies` is indexed by event. */
static void write_share(struct json *json, const char *key, const struct rows *rows,
                        const struct tally *tallies, u32 event)
{
    json__begin_object(json, key);
    json__u64(json, "samples", tallies[event].samples);
    json__u64(json, "total", tallies[event].total);
    json__double(json, "percent",
                 tally__percent(&tallies[event], &rows->totals[event], rows->query.percent_type));
    json__end_object(json);
}

static void write_shares(struct json *json, const char *key, const struct report *report,
                         const struct tally *tallies)
{
    json__begin_object(json, key);
    vec_for_each (event, &report->columns)
        write_share(json, event__name(report->profile, *event), report->rows, tallies, *event);
    json__end_object(json);
}

static void write_branches(struct json *json, const char *key, const struct report *report,
                           struct branch_range range, bool with_self)
{
    json__begin_array(json, key);
    for (u32 i = range.start; i < range.end; i++) {
        const struct branch *branch = branches__at(report->branches, i);

        json__begin_object(json, NULL);
        json__u64(json, "depth", branch->place.depth);
        write_keys(json, report, &branch->row);
        json__bool(json, "inlined", branch->inlined);
        write_shares(json, "events", report, branches__through(report->branches, i));
        if (with_self)
            write_shares(json, "self", report, branches__self(report->branches, i));
        json__end_object(json);
    }
    json__end_array(json);
}

static void write_figures(struct json *json, const struct report *report, const struct row *row)
{
    const struct rows *rows = report->rows;

    json__begin_object(json, "events");
    vec_for_each (event, &report->columns) {
        const struct tally *tally = &rows__tallies(rows, row)[*event];

        json__begin_object(json, event__name(report->profile, *event));
        json__tally(json, tally, report->rules[*event], rows__percent(rows, row, *event));
        if (rows->query.children)
            write_share(json, "children", rows, rows__children(rows, row), *event);
        json__end_object(json);
    }
    json__end_object(json);
}

static void write_samples(struct json *json, const struct report *report)
{
    json__begin_array(json, "rows");
    for (size_t i = 0; i < report->rows->count && !ferror(json->out); i++) {
        const struct row *row = &report->rows->items[i];

        rows__prefetch(report->rows, i);
        json__begin_object(json, NULL);
        write_keys(json, report, row);
        write_figures(json, report, row);
        json__ratios(json, &report->ratios, rows__tallies(report->rows, row));
        if (report->callers)
            write_branches(json, "callers", report, report->callers[i], false);
        if (report->callees)
            write_branches(json, "callees", report, report->callees[i], true);
        json__end_object(json);
    }
    json__end_array(json);
    if (report->options->tree)
        write_branches(json, "tree", report, report->tree, true);
}

static void write_calls(struct json *json, const struct report *report, bool as_tree)
{
    json__begin_array(json, as_tree ? "tree" : "rows");
    vec_for_each (row, as_tree ? &report->call_tree : &report->call_table) {
        json__begin_object(json, NULL);
        if (as_tree)
            json__u64(json, "depth", row->place.depth);
        write_keys(json, report, &row->row);
        json__call_stats(json, &row->stats);
        json__end_object(json);
    }
    json__end_array(json);
}

void report__write_json(const struct report *report, FILE *out)
{
    struct json json = {.out = out};

    json__begin_object(&json, NULL);
    write_head(&json, report);
    if (report->rows) {
        write_samples(&json, report);
    } else {
        write_calls(&json, report, false);
        write_calls(&json, report, true);
    }
    json__end_object(&json);
}
