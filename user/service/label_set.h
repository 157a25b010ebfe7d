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

/* Owns its strings; release it with label_set__clear(). Names are unique. */
typedef VEC(struct label) label_set;

void label_set__clear(label_set *labels);

/* The value of a label, or NULL. */
const char *label_set__find(const label_set *labels, const char *name);

/* Adds a label unless it is there or `value` is empty. The value is made valid and cut to fit. */
void label_set__add(label_set *labels, const char *name, const char *value);

/* Adds the user's labels, each "NAME=VALUE". What a server would refuse is a usage error. */
int label_set__parse(label_set *labels, const string_vec *texts, struct error *error);

/* Adds `cgroup`, and `container` if the path holds a container's ID, unless `taken` has them. */
void label_set__add_cgroup(label_set *labels, const char *path, const label_set *taken);
