/* What only a C caller sees of the file library. The formats themselves are tested through the program. */
#include "cubica_io.h"

#include <ftw.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define assert_ok(call) assert_int_equal(call, CUBICA_OK)

enum { SAMPLES = 100000, CHANNELS = 3 };

static double samples[SAMPLES][CHANNELS];
static char folder[] = "/tmp/cubica-test-XXXXXX";

static int enter_folder(void **) {
    unsigned short seed[3] = {3};
    for (int t = 0; t < SAMPLES; t++)
        for (int c = 0; c < CHANNELS; c++)
            samples[t][c] = (erand48(seed) - 0.5) + (c ? samples[t][c - 1] / 3 : 0);
    return !mkdtemp(folder) || chdir(folder) != 0;
}

static int remove_entry(const char *path, const struct stat *, [[maybe_unused]] int type, struct FTW *) {
    return remove(path);
}

static int remove_folder(void **) {
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static cubica_outputs *new_outputs(const cubica_options *options) {
    cubica_outputs *outputs;
    assert_ok(cubica_outputs_new(options, &outputs, nullptr));
    return outputs;
}

static void commit(cubica_outputs *outputs) {
    assert_ok(cubica_outputs_commit(outputs, nullptr));
    cubica_outputs_free(outputs);
}

static cubica_signals example(void) {
    cubica_signals x = cubica_interleaved_f64(&samples[0][0], SAMPLES, CHANNELS);
    x.sample_rate = 1000;
    return x;
}

static cubica_recording *write_and_open(const char *path) {
    cubica_signals x = example();
    cubica_outputs *outputs = new_outputs(nullptr);
    assert_ok(cubica_write(outputs, path, &x, nullptr, nullptr));
    commit(outputs);
    cubica_recording *recording;
    assert_ok(cubica_recording_open(path, nullptr, &recording, nullptr));
    return recording;
}

static FILE *must_open(const char *path, const char *mode) {
    FILE *stream = fopen(path, mode);
    if (!stream) {
        perror(path);
        abort();
    }
    return stream;
}

static void write_text(const char *path, const char *text) {
    FILE *stream = must_open(path, "w");
    fputs(text, stream);
    fclose(stream);
}

static void assert_same_bytes(const char *first, const char *second) {
    FILE *a = must_open(first, "r"), *b = must_open(second, "r");
    int from_a, from_b;
    do {
        from_a = fgetc(a);
        from_b = fgetc(b);
    } while (from_a == from_b && from_a != EOF);
    assert_int_equal(from_a, from_b);
    fclose(a);
    fclose(b);
}

static void slices_can_be_read_in_any_order(void **) {
    static const char *const paths[] = {"a.npy", "a.wav", "a.flac", "a.edf", "a.bdf", "a.vhdr", "a.csv"};
    static const int channels[] = {2, 0};
    static const int64_t starts[] = {98500, 3, 49999};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        cubica_recording *recording = write_and_open(paths[i]);
        cubica_signals view;
        assert_ok(cubica_recording_signals(recording, channels, 2, &view, nullptr));
        for (int s = 0; s < 3; s++) {
            double got[1500][2];
            cubica_signals slice = cubica_slice(&view, starts[s], 1500);
            cubica_buffer out = cubica_interleaved_buffer(got, CUBICA_F64, 2);
            assert_ok(cubica_copy(&slice, &out, nullptr));
            for (int t = 0; t < 1500; t++)
                for (int c = 0; c < 2; c++)
                    assert_true(fabs(got[t][c] - samples[starts[s] + t][channels[c]]) < 2e-5);
        }
        cubica_recording_close(recording);
    }
}

static void counts_pass_two_to_the_31(void **) {
    const long long count = 5000000000;
    FILE *stream = must_open("sparse.npy", "w");
    fprintf(stream, "\x93NUMPY\1%c%c%c%-118s", 0, 118, 0,
            "{'descr': '|i1', 'fortran_order': False, 'shape': (5000000000,)}");
    assert_int_equal(fseeko(stream, count - 1, SEEK_CUR), 0);
    fputc(42, stream);
    fclose(stream);
    cubica_recording *recording;
    cubica_signals view;
    assert_ok(cubica_recording_open("sparse.npy", nullptr, &recording, nullptr));
    assert_ok(cubica_recording_signals(recording, &(int){}, 1, &view, nullptr));
    double last[2];
    cubica_signals slice = cubica_slice(&view, view.samples - 2, 2);
    cubica_buffer out = cubica_interleaved_buffer(last, CUBICA_F64, 1);
    assert_ok(cubica_copy(&slice, &out, nullptr));
    assert_true(view.samples == count && last[0] == 0 && last[1] == 42);
    cubica_recording_close(recording);
}

static void rewrite(cubica_recording *recording, int channel, const cubica_signals *replacement,
                    const char *path) {
    cubica_outputs *outputs = new_outputs(nullptr);
    assert_ok(cubica_rewrite(outputs, path, recording, &channel, replacement, nullptr, nullptr));
    commit(outputs);
    cubica_recording_close(recording);
}

static void unchanged_samples_keep_their_bytes(void **) {
    static const char *const paths[][4] = {{"b.edf", "c.edf", "b.edf", "c.edf"},
                                           {"b.bdf", "c.bdf", "b.bdf", "c.bdf"},
                                           {"b.vhdr", "c.vhdr", "b.eeg", "c.eeg"},
                                           {"b.wav", "c.wav", "b.wav", "c.wav"}};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        cubica_recording *recording = write_and_open(paths[i][0]);
        cubica_signals view;
        assert_ok(cubica_recording_signals(recording, &(int){1}, 1, &view, nullptr));
        rewrite(recording, 1, &view, paths[i][1]);
        assert_same_bytes(paths[i][2], paths[i][3]);
    }
}

static void a_table_changes_only_in_its_changed_cells(void **) {
    write_text("d.csv", "% by hand\r\nwho;a;b\r\n\"x;y\"; 1,50 ;2,0\r\ngap;;1\r\n\r\nz;-3,250;4\r\n");
    write_text("due.csv", "% by hand\r\nwho;a;b\r\n\"x;y\"; 1,50 ;2,0\r\n\r\nz;0,125;4\r\n");
    cubica_recording *recording;
    assert_ok(cubica_recording_open("d.csv", &(cubica_read_options){.drop_missing = 1}, &recording, nullptr));
    cubica_signals replacement = cubica_interleaved_f64((double[]){1.5, 0.125}, 2, 1);
    rewrite(recording, 1, &replacement, "e.csv");
    assert_same_bytes("e.csv", "due.csv");
}

static int cancel_after(void *calls_left, const cubica_progress *) {
    return --*(int *)calls_left < 0;
}

static void cancelling_at_any_stage_leaves_nothing(void **) {
    cubica_signals x = example();
    cubica_status status = CUBICA_CANCELLED;
    int calls = 0;
    for (; status == CUBICA_CANCELLED; calls++) {
        cubica_outputs *outputs =
            new_outputs(&(cubica_options){.progress = cancel_after, .progress_context = &(int){calls}});
        status =
            cubica_write(outputs, "parts/", &x, &(cubica_write_options){.folder_format = "wav"}, nullptr);
        cubica_outputs_free(outputs);
        assert_int_not_equal(access("parts", F_OK), 0);
    }
    assert_true(status == CUBICA_OK && calls > 4);
}

static void a_model_reloads_to_the_same_bits(void **) {
    cubica_signals x = example();
    x.names = (const char *const[]){"\"a\"", "\u00E9", "</b>"};
    cubica_model *model, *loaded;
    assert_ok(cubica_fit(&x, &(cubica_options){.method = "cubica34"}, &model, nullptr));
    cubica_outputs *outputs = new_outputs(nullptr);
    assert_ok(cubica_model_save(outputs, "model.json", model, nullptr));
    commit(outputs);
    assert_ok(cubica_model_load("model.json", &loaded, nullptr));
    const cubica_field *field;
    for (int i = 0; (field = cubica_model_field_at(model, i)); i++) {
        const cubica_field *again = cubica_model_field(loaded, field->name);
        assert_true(again && again->type == field->type && again->rank == field->rank);
        int64_t count = 1;
        for (int d = 0; d < field->rank; d++)
            count *= field->shape[d];
        if (field->type != CUBICA_FIELD_TEXT)
            assert_memory_equal(again->values, field->values, count * sizeof(double));
        for (int64_t j = 0; field->type == CUBICA_FIELD_TEXT && j < count; j++)
            assert_string_equal(((const char *const *)again->values)[j],
                                ((const char *const *)field->values)[j]);
    }
    cubica_model_free(model);
    cubica_model_free(loaded);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(slices_can_be_read_in_any_order),
                                       cmocka_unit_test(counts_pass_two_to_the_31),
                                       cmocka_unit_test(unchanged_samples_keep_their_bytes),
                                       cmocka_unit_test(a_table_changes_only_in_its_changed_cells),
                                       cmocka_unit_test(cancelling_at_any_stage_leaves_nothing),
                                       cmocka_unit_test(a_model_reloads_to_the_same_bits)};
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
