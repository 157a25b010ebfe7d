#include "output/figures_json.h"

#include "analysis/sums.h"
#include "analysis/warnings.h"

static void write_event(struct json *json, const struct profile *profile, u32 index, enum rule rule,
                        const struct tally *all, u64 truncated)
{
    const struct profile_event *event = &profile->events.items[index];

    json__begin_object(json, NULL);
    json__string(json, "name", event__name(profile, index));
    json__string(json, "sampled_as", profile__string(profile, event->sampled_as));
    json__bool(json, "supported", !(event->flags & EVENT_UNSUPPORTED));
    json__string(json, "rule", rule__name(rule));
    json__u64(json, "samples", all->samples);
    json__u64(json, "total", all->total);
    json__u64(json, "lost", event->lost);
    json__u64(json, "count", event->count);
    json__u64(json, "gap", event->gap);
    json__u64(json, "throttles", event->throttles);
    json__u64(json, "truncated", truncated);
    json__u64(json, "period", event->period);
    json__u64(json, "frequency", event->frequency);
    json__u64(json, "group", event->group);
    json__u64(json, "time_enabled", event->time_enabled);
    json__u64(json, "time_running", event->time_running);
    json__bool(json, "counted_only", event->flags & EVENT_COUNTED);
    json__bool(json, "by_leader", event->flags & EVENT_BY_LEADER);
    json__bool(json, "scaled", event->flags & EVENT_SCALED);
    json__bool(json, "never_ran", event->flags & EVENT_NEVER_RAN);
    json__string(json, "meaning", profile__string(profile, event->meaning));
    json__string(json, "opened", profile__string(profile, event->opened));
    json__end_object(json);
}

void json__events(struct json *json, const struct profile *profile, const u32_vec *events,
                  const enum rule *rules)
{
    struct tally *totals = sums__by_event(profile);
    u64 *truncated = warnings__truncated(profile);

    json__begin_array(json, "events");
    vec_for_each (event, events)
        write_event(json, profile, *event, rules[*event], &totals[*event], truncated[*event]);
    json__end_array(json);
    free(truncated);
    free(totals);
}

void json__tally(struct json *json, const struct tally *tally, enum rule rule, double percent)
{
    json__u64(json, "samples", tally->samples);
    json__u64(json, "total", tally->total);
    json__u64(json, "max", tally->max);
    json__u64(json, "peak", tally->peak);
    json__u64(json, "value", tally__value(tally, rule));
    json__double(json, "percent", percent);
}

void json__ratios(struct json *json, const ratio_vec *ratios, const struct tally *tallies)
{
    if (!ratios->count)
        return;
    json__begin_object(json, "ratios");
    vec_for_each (ratio, ratios) {
        double value;

        if (ratio__value(ratio, tallies, &value))
            json__double(json, ratio->name, value);
        else
            json__null(json, ratio->name);
    }
    json__end_object(json);
}

static void write_times(struct json *json, const char *key, const struct call_times *times,
                        u64 count)
{
    json__begin_object(json, key);
    json__u128(json, "sum", times->sum);
    json__u64(json, "min", times->min);
    json__u64(json, "max", times->max);
    json__double(json, "mean", call_times__mean(times, count));
    json__double(json, "stddev", call_times__stddev(times, count));
    json__end_object(json);
}

static void write_origin(struct json *json, const char *key, const struct call_origin *origin)
{
    json__begin_object(json, key);
    json__u64(json, "tid", origin->tid);
    json__u64(json, "start", origin->start);
    json__end_object(json);
}

void json__call_stats(struct json *json, const struct call_stats *stats)
{
    json__begin_object(json, "calls");
    json__u64(json, "count", stats->count);
    write_times(json, "duration", &stats->duration, stats->count);
    write_times(json, "self", &stats->self, stats->count);
    write_origin(json, "longest", &stats->longest);
    write_origin(json, "shortest", &stats->shortest);
    json__u64(json, "unwound", stats->unwound);
    json__u64(json, "unfinished", stats->unfinished);
    json__begin_array(json, "histogram");
    for (size_t i = 0; i < CALL_BUCKETS; i++)
        json__u64(json, NULL, stats->histogram[i]);
    json__end_array(json);
    json__end_object(json);
}
