/* The parsers of outside files, run in this process so that the sanitizers see every fault. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "profile/check.h"
#include "symbols/object_files.h"
#include "symbols/perf_map.h"
#include "tests/unit/unit.h"
#include "util/file.h"

#define ROUNDS 300

/* A profile of one object, and an answer about it that is being written. */
struct trial {
    struct profile *profile;
    struct addresses addresses;
    struct answer answer;
    char *data;
    size_t size;
};

static void begin(struct trial *trial, u32 kind, u64 first, u64 step, u32 count)
{
    u32_vec locations = {0};

    *trial = (struct trial){.profile = profile__new()};
    vec_push(&trial->profile->objects, (struct profile_object){.kind = kind});
    for (u32 i = 0; i < count; i++) {
        vec_push(&locations, i);
        vec_push(&trial->profile->locations,
                 (struct profile_location){.address = first + i * step, .symbol = NONE});
    }
    trial->addresses = addresses__of(trial->profile, &locations);
    trial->answer.out = open_memstream(&trial->data, &trial->size);
    vec_free(&locations);
}

static void take_answer(struct trial *trial)
{
    struct answer_reader *reader = answer_reader__new(trial->profile);

    answer__finish(&trial->answer);
    fflush(trial->answer.out);
    answer_reader__apply(reader, 0, &trial->addresses, trial->data, trial->size);
    answer_reader__free(reader);
    assert_null(profile__fault(trial->profile));
    assert_int_equal(fseek(trial->answer.out, 0, SEEK_SET), 0);
}

static void end(struct trial *trial)
{
    fclose(trial->answer.out);
    free(trial->data);
    addresses__clear(&trial->addresses);
    profile__free(trial->profile);
}

/* Names the code around a function of this program, from a copy of its file. */
static size_t count_frames(int fd, u64 first)
{
    struct trial trial;
    struct naming_options options = {0};
    struct search search;
    struct object_files files;
    struct layout layout;
    struct error error;
    size_t frames;

    if (layout__read(fd, &layout, &error) == 0)
        layout__clear(&layout);
    begin(&trial, OBJECT_FILE, first, 61, 200);
    search = search__for(trial.profile, 0, &options, -1);
    for (int lines = 0; lines < 2; lines++) {
        files = object_files__open(&search, fd);
        (lines ? object_files__answer_lines
               : object_files__answer_symbols)(&files, &trial.addresses.values, &trial.answer);
        object_files__close(&files);
        take_answer(&trial);
    }
    frames = trial.profile->frames.count;
    end(&trial);
    return frames;
}

TEST(a_corrupt_elf_file_gives_a_valid_profile)
{
    static const char *const targets[] = {
        ".debug_info", ".debug_abbrev", ".debug_line", ".debug_aranges", ".debug_rnglists",
        ".symtab",     ".eh_frame_hdr", ".rela.plt",   ".shstrtab",      "headers"};
    int fd = memfd_create("copy", 0);
    size_t size, whole, harmed = 0;
    struct elf_file *original;
    u64 seed = 1, first;
    char *image;

    assert_int_equal(file__read("/proc/self/exe", SIZE_MAX, &image, &size), 0);
    assert_int_equal(write(fd, image, size), size);
    original = elf_file__open(fd);
    first = elf_file__header(elf_file__find(original, ".plt")).sh_addr;
    whole = count_frames(fd, first);
    assert_true(whole > 50);
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
        GElf_Shdr target = elf_file__header(elf_file__find(original, targets[i]));
        u64 start = target.sh_size ? target.sh_offset : ((Elf64_Ehdr *)image)->e_shoff;
        u64 span = min_u64(target.sh_size ? target.sh_size : size - start, 16384);

        for (size_t round = 0; round < ROUNDS / ARRAY_SIZE(targets); round++) {
            for (int change = 0; change < 8; change++) {
                u8 byte = next_random(&seed) % 2 ? 0xff : next_random(&seed);
                u64 reach = max_u64(span >> next_random(&seed) % 8, 1);

                assert_int_equal(pwrite(fd, &byte, 1, start + next_random(&seed) % reach), 1);
            }
            harmed += count_frames(fd, first) != whole;
            assert_int_equal(pwrite(fd, image + start, span, start), span);
        }
    }
    assert_true(harmed > ROUNDS / 10);
    elf_file__free(original);
    free(image);
    close(fd);
}

TEST(a_false_answer_is_not_believed)
{
    struct trial trial;

    begin(&trial, OBJECT_FILE, 0x100, 1, 1);
    answer__symbol(&trial.answer, 1, "no such slot", 0x100, 1);
    answer__symbol(&trial.answer, 0, "before", 0xf0, 0x10);
    answer__symbol(&trial.answer, 0, "after", 0x101, 0x10);
    answer__symbol(&trial.answer, 0, "wraps", 0x100, UINT64_MAX);
    for (int i = 0; i <= PROFILE_MAX_FRAMES; i++)
        answer__frame(&trial.answer, 0, &(struct source_frame){.function = "", .file = ""});
    take_answer(&trial);
    assert_int_equal(trial.profile->symbols.count, 0);
    assert_int_equal(trial.profile->frames.count, PROFILE_MAX_FRAMES);
    end(&trial);
}

/* The map is several times the size of the blocks in which it is read. */
TEST(the_last_entry_of_a_long_jit_map_wins)
{
    enum {
        ADDRESSES = 40000,
        ENTRIES = 60000
    };
    static u32 expected[ADDRESSES];
    FILE *map = tmpfile();
    struct trial trial;
    u64 seed = 2;

    assert_non_null(map);
    for (u32 entry = 1; entry <= ENTRIES; entry++) {
        u64 start = next_random(&seed) % (ADDRESSES - 4), size = next_random(&seed) % 4;

        fprintf(map, "%" PRIx64 " %" PRIx64 " %u\n", start, size, entry);
        while (size--)
            expected[start + size] = entry;
    }
    fflush(map);
    begin(&trial, OBJECT_GENERATED, 0, 1, ADDRESSES);
    assert_true(perf_map__name(fileno(map), ftell(map), &trial.addresses.values, &trial.answer) >
                0);
    take_answer(&trial);
    for (u32 i = 0; i < ADDRESSES; i++) {
        u32 symbol = trial.profile->locations.items[i].symbol;
        string_id name = symbol == NONE ? 0 : trial.profile->symbols.items[symbol].name;

        assert_int_equal(strtoul(profile__string(trial.profile, name), NULL, 10), expected[i]);
    }
    end(&trial);
    fclose(map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_corrupt_elf_file_gives_a_valid_profile),
        cmocka_unit_test(a_false_answer_is_not_believed),
        cmocka_unit_test(the_last_entry_of_a_long_jit_map_wins),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
