#include "collect/kernel_types.h"

#include <bpf/btf.h>
#include <string.h>

#include "collect/advice.h"
#include "util/alloc.h"

#define BTF_PATH "/sys/kernel/btf/vmlinux"

struct kernel_types {
    struct btf *btf;
};

struct field {
    int type;
    u32 offset;
};

int kernel_types__new(struct kernel_types **types, struct error *error)
{
    struct btf *btf = btf__parse_raw(BTF_PATH);
    int result;

    *types = NULL;
    if (!btf) {
        result = error__errno(error, "cannot read the kernel's types from " BTF_PATH);
        advice__add_kernel(error);
        return result;
    }
    *types = xcalloc(1, sizeof(**types));
    (*types)->btf = btf;
    return 0;
}

void kernel_types__free(struct kernel_types *types)
{
    if (types)
        btf__free(types->btf);
    free(types);
}

/* Moves `field` to its member `name`, looking inside unnamed structs and unions. */
static bool enter_member(const struct btf *btf, struct field *field, const char *name)
{
    const struct btf_type *type = btf__type_by_id(btf, btf__resolve_type(btf, field->type));

    if (!type || !btf_is_composite(type))
        return false;
    for (u32 i = 0; i < btf_vlen(type); i++) {
        const struct btf_member *member = &btf_members(type)[i];
        struct field inner = {member->type, field->offset + btf_member_bit_offset(type, i) / 8};

        if (member->name_off ? strcmp(btf__name_by_offset(btf, member->name_off), name) == 0
                             : enter_member(btf, &inner, name)) {
            *field = inner;
            return true;
        }
    }
    return false;
}

static bool find_field(const struct btf *btf, const char *path, struct field *field)
{
    char *copy = xstrdup(path), *rest = copy;
    bool found;

    *field = (struct field){btf__find_by_name_kind(btf, strsep(&rest, "."), BTF_KIND_STRUCT), 0};
    found = field->type > 0;
    while (found && rest)
        found = enter_member(btf, field, strsep(&rest, "."));
    free(copy);
    return found;
}

u32 kernel_types__offset(const struct kernel_types *types, const char *path)
{
    struct field field;

    return find_field(types->btf, path, &field) ? field.offset : NONE;
}

u32 kernel_types__size(const struct kernel_types *types, const char *path)
{
    struct field field;

    return find_field(types->btf, path, &field) ? btf__resolve_size(types->btf, field.type) : NONE;
}
