#include "events/vendor.h"

#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

int vendor__encode(const char *name, struct vendor_event *event, const char **why)
{
    struct perf_event_attr attr = {.size = sizeof(attr)};
    pfm_perf_encode_arg_t request = {.attr = &attr, .size = sizeof(request)};
    int status;

    if (pfm_initialize() != PFM_SUCCESS)
        return -ENOENT;
    status = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
    if (status == PFM_ERR_NOTFOUND)
        return -ENOENT;
    if (status != PFM_SUCCESS) {
        *why = pfm_strerror(status);
        return pfm_find_event(name) == PFM_ERR_NOTFOUND ? -ENOENT : -EINVAL;
    }
    *event = (struct vendor_event){
        .code = {attr.type, {attr.config, attr.config1, attr.config2}},
        .exclude_user = attr.exclude_user,
        .exclude_kernel = attr.exclude_kernel,
    };
    return 0;
}

static bool describe_event(int index, pfm_event_info_t *info)
{
    *info = (pfm_event_info_t){.size = sizeof(*info)};
    return index >= 0 && pfm_get_event_info(index, PFM_OS_NONE, info) == PFM_SUCCESS;
}

static bool describe_mask(int index, int attribute, pfm_event_attr_info_t *info)
{
    *info = (pfm_event_attr_info_t){.size = sizeof(*info)};
    return pfm_get_event_attr_info(index, attribute, PFM_OS_NONE, info) == PFM_SUCCESS &&
           info->type == PFM_ATTR_UMASK;
}

bool vendor__has_mask(const char *name, const char *mask)
{
    pfm_event_attr_info_t attribute;
    pfm_event_info_t event;

    if (pfm_initialize() != PFM_SUCCESS || !describe_event(pfm_find_event(name), &event))
        return false;
    for (int i = 0; i < event.nattrs; i++)
        if (describe_mask(event.idx, i, &attribute) && strcasecmp(attribute.name, mask) == 0)
            return true;
    return false;
}

static void list_event(const pfm_event_info_t *event, string_vec *names, string_vec *descriptions)
{
    pfm_event_attr_info_t mask;
    size_t before = names->count;

    for (int i = 0; i < event->nattrs; i++) {
        if (!describe_mask(event->idx, i, &mask))
            continue;
        vec_push(names, xasprintf("%s.%s", event->name, mask.name));
        if (descriptions)
            vec_push(descriptions, xstrdup(mask.desc ? mask.desc : ""));
    }
    if (names->count > before)
        return;
    vec_push(names, xstrdup(event->name));
    if (descriptions)
        vec_push(descriptions, xstrdup(event->desc ? event->desc : ""));
}

void vendor__list(string_vec *names, string_vec *descriptions)
{
    if (pfm_initialize() != PFM_SUCCESS)
        return;
    for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
        pfm_pmu_info_t pmu = {.size = sizeof(pmu)};
        pfm_event_info_t event;

        if (pfm_get_pmu_info(id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
            pmu.type != PFM_PMU_TYPE_CORE)
            continue;
        for (int i = pmu.first_event; describe_event(i, &event); i = pfm_get_event_next(i))
            list_event(&event, names, descriptions);
    }
}
