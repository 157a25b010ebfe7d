/*
 * What an ELF file is and where its parts are loaded. It is read with bounded pread calls alone,
 * so no content, and no change to the file meanwhile, can crash or stall the caller.
 */
#pragma once

#include "util/error.h"
#include "util/vec.h"

#define BUILD_ID_MAX_BYTES 64
#define BUILD_ID_SIZE (BUILD_ID_MAX_BYTES * 2 + 1) /* as text */
/* A fingerprint's first digits hash the code, and survive `strip`. The rest hash the file's end. */
#define FINGERPRINT_CODE_DIGITS 16

struct segment {
    u64 offset, size; /* in the file */
    u64 address;      /* link-time */
    bool executable;
};

/* Owns `segments`; release it with layout__clear(). */
struct layout {
    char build_id[BUILD_ID_SIZE]; /* lower-case hex, or "" */
    char fingerprint[33];         /* if there is no build ID; see below */
    u16 machine;                  /* EM_* */
    bool executable;              /* a program, rather than a library */
    VEC(struct segment) segments; /* PT_LOAD */
};

/* Reads the file behind `fd`, which stays the caller's. `*layout` is empty on failure. */
int layout__read(int fd, struct layout *layout, struct error *error);
void layout__clear(struct layout *layout);

/* The link-time address of the code at a file offset; false if no segment loads that offset. */
bool layout__address(const struct layout *layout, u64 offset, u64 *address);

/* Writes a build ID as hex. */
void layout__format_build_id(const u8 *bytes, size_t size, char build_id[BUILD_ID_SIZE]);

/* Copies the build ID out of ELF notes, as hex, and tells whether they hold one. */
bool layout__note_build_id(const void *notes, size_t size, size_t alignment,
                           char build_id[BUILD_ID_SIZE]);

/* Whether the file has its code; a separate debug file has only the headers that describe it. */
bool layout__holds_code(int fd);
