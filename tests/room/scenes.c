#include "scenes.h"

static job *arena;
static uint64_t seed;

int begin_scene(void **) {
    seed = 1;
    arena = cubica_job_begin(nullptr);
    return arena ? 0 : -1;
}

int end_scene(void **) {
    return cubica_job_end(arena, nullptr);
}

job *scene_job(void) {
    return arena;
}

double uniform(void) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return ldexp((double)(seed >> 11), -52) - 1;
}

sound silence(int samples, int channels) {
    return (sound){NEW(arena, double, (size_t)samples *channels), samples, channels};
}

sound noise(int samples, int channels) {
    sound x = silence(samples, channels);
    for (int i = 0; i < samples * channels; i++)
        x.values[i] = uniform();
    return x;
}

sound copy_of(sound x) {
    x.values = cubica_duplicate(arena, x.values, (size_t)x.samples * x.channels, sizeof *x.values);
    return x;
}

sound voices(int samples, int count) {
    sound x = silence(samples, count);
    for (int k = 0; k < count; k++)
        for (int start = 0, length = 0; start < samples; start += length) {
            length = (int)(RATE * (0.2 + 0.1 * uniform()));
            double loudness = pow(uniform(), 2), feedback = 1.2 * uniform(), last = 0, before = 0;
            for (int t = 0; t < length && start + t < samples; t++) {
                double now = uniform() + feedback * last - 0.5 * before;
                before = last;
                last = now;
                SAMPLE(x, start + t, k) = now * loudness * square(sin(M_PI * t / length));
            }
        }
    return x;
}

sound echoes(int taps, int microphones) {
    sound response = noise(taps, microphones);
    for (int m = 0; taps > 1 && m < microphones; m++) {
        for (int t = 0; t < taps; t++)
            SAMPLE(response, t, m) *= 3 / sqrt(taps) * exp(-6.0 * t / taps);
        SAMPLE(response, (int)(4 + 4 * uniform()), m) += 1;
    }
    return response;
}

scene in_room(sound sources, int microphones, int taps) {
    scene made = {silence(sources.samples, microphones), silence(sources.samples, sources.channels)};
    sound image = silence(sources.samples, microphones);
    for (int k = 0; k < sources.channels; k++) {
        cubica_signals source = view_of(sources), response = view_of(echoes(taps, microphones));
        source.data = sources.values + k;
        source.channels = 1;
        cubica_buffer out = buffer_of(image);
        assert_int_equal(cubica_convolve(&source, &response, &out, nullptr, nullptr), CUBICA_OK);
        for (int i = 0; i < image.samples * microphones; i++)
            made.microphones.values[i] += image.values[i];
        for (int t = 0; t < image.samples; t++)
            SAMPLE(made.heard, t, k) = SAMPLE(image, t, 0);
    }
    return made;
}

cubica_signals view_of(sound x) {
    cubica_signals view = cubica_interleaved_f64(x.values, x.samples, x.channels);
    view.sample_rate = RATE;
    return view;
}

cubica_buffer buffer_of(sound x) {
    return cubica_interleaved_buffer(x.values, CUBICA_F64, x.channels);
}

static void fit_and_keep(job *job, const cubica_signals *x, room_solution *kept) {
    *kept = job->options->method ? cubica_fit_auxiva(job, x) : cubica_fit_ilrma(job, x);
    room_filters *model = &kept->filters;
    size_t count = (size_t)(model->frame_length + 2) * model->channels * model->components;
    model->mean = cubica_duplicate(arena, model->mean, model->channels, sizeof(double));
    model->filters = cubica_duplicate(arena, model->filters, count, sizeof(double));
    model->responses = cubica_duplicate(arena, model->responses, count, sizeof(double));
    kept->variance_shares = cubica_duplicate(arena, kept->variance_shares, model->components, sizeof(double));
    kept->warning = cubica_print(arena, "%s", kept->warning ? kept->warning : "");
    for (size_t i = 0; i < count; i++)
        assert_true(isfinite(model->filters[i]) && isfinite(model->responses[i]));
}

cubica_status fit_room(const cubica_signals *x, const cubica_options *options, room_solution *solution,
                       cubica_error *error) {
    RETURN_JOB(options, error, fit_and_keep, x, solution);
}

room_solution fitted(sound x, cubica_options options) {
    cubica_signals view = view_of(x);
    room_solution solution = {};
    cubica_error error = {};
    fit_room(&view, &options, &solution, &error);
    assert_string_equal(error.message, "");
    return solution;
}

sound separated(const room_filters *model, sound x) {
    sound y = silence(x.samples, model->components);
    cubica_signals view = view_of(x);
    cubica_buffer out = buffer_of(y);
    cubica_room_transform(arena, model, &view, &out);
    return y;
}

double largest_difference(sound a, sound b) {
    double largest = 0;
    for (int i = 0; i < a.samples * a.channels; i++)
        largest =
            isfinite(a.values[i] - b.values[i]) ? fmax(largest, fabs(a.values[i] - b.values[i])) : INFINITY;
    return largest;
}

double worst_sdr(sound sources, sound estimates) {
    double worst = INFINITY;
    for (int k = 0; k < sources.channels; k++) {
        double best = -INFINITY;
        for (int j = 0; j < estimates.channels; j++) {
            double power = 0, error = 0;
            for (int t = 0; t < sources.samples; t++) {
                power += square(SAMPLE(sources, t, k));
                error += square(SAMPLE(sources, t, k) - SAMPLE(estimates, t, j));
            }
            best = fmax(best, 10 * log10(power / error));
        }
        worst = fmin(worst, best);
    }
    return worst;
}
