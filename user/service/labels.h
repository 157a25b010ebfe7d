/* The labels of a pushed profile, in forms that Pyroscope and Parca both accept. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

/* Pyroscope allows 30 to a series, some of which it adds itself. */
#define LABELS_MAX 16
#define LABEL_VALUE_LIMIT 2048
/* Tells the parts of a split window apart. */
#define PART_LABEL "profagg_part"

struct label {
    char *name, *value;
};

/* Owns its strings; release it with labels__clear(). Names are unique. */
typedef VEC(struct label) label_vec;

void labels__clear(label_vec *labels);

/* The value of a label, or NULL. */
const char *labels__find(const label_vec *labels, const char *name);

/* Adds a label unless it is there or `value` is empty. The value is made valid and cut to fit. */
void labels__add(label_vec *labels, const char *name, const char *value);

/* Adds the user's labels, each "NAME=VALUE". What a server would refuse is a usage error. */
int labels__parse(label_vec *labels, const string_vec *texts, struct error *error);

/* Adds `cgroup`, and `container` if the path holds a container's ID, unless `taken` has them. */
void labels__add_cgroup(label_vec *labels, const char *path, const label_vec *taken);
