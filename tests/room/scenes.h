/* Generated sound for the convolutive tests, and the library's internal calls with a status. */
#ifndef CUBICA_TEST_SCENES_H
#define CUBICA_TEST_SCENES_H

#include "cubica/room.h"
#include "room/room.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { RATE = 8000 };

/* Interleaved samples. Like all memory here, they last until the test ends. */
typedef struct {
    double *values;
    int samples, channels;
} sound;

#define SAMPLE(sound, t, channel) ((sound).values[(size_t)(t) * (sound).channels + (channel)])

#define ROOM_TEST(test) cmocka_unit_test_setup_teardown(test, begin_scene, end_scene)
int begin_scene(void **state);
int end_scene(void **state);
job *scene_job(void);

double uniform(void); /* from -1 to 1; the same in each test */
sound silence(int samples, int channels);
sound noise(int samples, int channels);
sound copy_of(sound x);
/* Syllables of noise through a resonance that moves. */
sound voices(int samples, int count);
/* A direct path and decaying echoes to each microphone. One tap gives an instantaneous mixture. */
sound echoes(int taps, int microphones);

typedef struct {
    sound microphones;
    sound heard; /* each source at the first microphone */
} scene;

scene in_room(sound sources, int microphones, int taps);

cubica_signals view_of(sound x);
cubica_buffer buffer_of(sound x);

/* The options' method is "auxiva", or else ILRMA. The solution outlives the call. */
cubica_status fit_room(const cubica_signals *x, const cubica_options *options, room_solution *solution,
                       cubica_error *error);
room_solution fitted(sound x, cubica_options options);
sound separated(const room_filters *model, sound x);

double largest_difference(sound a, sound b);
/* The worst source's ratio of power to error, against the estimate nearest to it, in dB. */
double worst_sdr(sound sources, sound estimates);

#endif
