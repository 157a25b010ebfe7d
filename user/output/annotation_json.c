#include "output/annotation_json.h"

#include "output/figures_json.h"

#define FORMAT_VERSION 1

struct writer {
    struct json json;
    const struct annotations *annotations;
    const struct annotation *function;
};

static void write_figures(struct writer *writer, const struct tally *tallies)
{
    const struct annotations *annotations = writer->annotations;
    struct json *json = &writer->json;

    json__begin_object(json, "events");
    vec_for_each (event, &annotations->columns) {
        json__begin_object(json, event__name(annotations->profile, *event));
        json__tally(json, &tallies[*event], annotations->query.rules[*event],
                    annotations__percent(annotations, writer->function, tallies, *event));
        json__end_object(json);
    }
    json__end_object(json);
    json__ratios(json, &annotations->ratios, tallies);
}

static void write_place(struct json *json, struct source_place place)
{
    json__string(json, "function", place.function);
    json__string(json, "file", place.file);
    json__u64(json, "line", place.line);
}

static void write_text_or_null(struct json *json, const char *key, const char *text)
{
    if (text)
        json__string(json, key, text);
    else
        json__null(json, key);
}

static void write_lines(struct writer *writer)
{
    struct json *json = &writer->json;

    json__begin_array(json, "lines");
    vec_for_each (line, &writer->function->lines) {
        json__begin_object(json, NULL);
        write_place(json, line->place);
        json__bool(json, "inlined", line->inlined);
        write_text_or_null(json, "text",
                           annotations__text(writer->annotations, writer->function,
                                             line->place.file, line->place.line));
        write_figures(writer, line->tallies);
        json__end_object(json);
    }
    json__end_array(json);
}

static void write_instruction(struct writer *writer,
                              const struct annotated_instruction *instruction)
{
    struct json *json = &writer->json;

    json__begin_object(json, NULL);
    json__address(json, "address", instruction->code.address);
    json__u64(json, "size", instruction->code.size);
    json__string(json, "text", instruction->code.text);
    write_text_or_null(json, "target", instruction->target);
    json__begin_array(json, "frames");
    for (u32 level = 0; level < annotations__levels(writer->annotations, instruction); level++) {
        json__begin_object(json, NULL);
        write_place(json, annotations__place(writer->annotations, instruction, level));
        json__end_object(json);
    }
    json__end_array(json);
    write_figures(writer, instruction->tallies);
    json__end_object(json);
}

static void write_function(struct writer *writer, enum annotation_view view)
{
    const struct annotation *function = writer->function;
    struct json *json = &writer->json;

    json__begin_object(json, NULL);
    json__string(json, "symbol", function->name);
    json__string(json, "object", function->object_path);
    json__address(json, "address", function->instructions.items->code.address);
    json__strings(json, "hints", &function->hints);
    write_figures(writer, function->tallies);
    if (view != VIEW_ASSEMBLY)
        write_lines(writer);
    if (view != VIEW_SOURCE) {
        json__begin_array(json, "instructions");
        vec_for_each (instruction, &function->instructions)
            write_instruction(writer, instruction);
        json__end_array(json);
    }
    json__end_object(json);
}

void annotations__write_json(const struct annotations *annotations, enum annotation_view view,
                             FILE *out)
{
    struct writer writer = {.json = {.out = out}, .annotations = annotations};
    struct json *json = &writer.json;

    json__begin_object(json, NULL);
    json__u64(json, "format", FORMAT_VERSION);
    json__string(json, "percent_type", percent_type_names[annotations->query.percent_type]);
    json__strings(json, "warnings", &annotations->warnings);
    json__events(json, annotations->profile, annotations->query.events, annotations->query.rules);
    json__begin_array(json, "functions");
    vec_for_each (function, &annotations->functions) {
        writer.function = function;
        write_function(&writer, view);
    }
    json__end_array(json);
    json__end_object(json);
}
