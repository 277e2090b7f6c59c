/* The 10-10 system steps by a tenth of the arc from nasion to inion, which on a sphere is 18 degrees. Each
 * row of electrodes is the circle through its midline electrode and its pair on the ring of Fpz, T7 and Oz,
 * cut into equal parts. */
#include "quality/artifacts/scalp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 32, RING = 4, FEWEST_ELECTRODES = 4 };

constexpr double STEP = M_PI / 10;

/* Steps in front of Cz. */
static const struct {
    const char *letters;
    int forward;
} ROWS[] = {{"N", 5}, {"FP", 4},  {"AF", 3},  {"F", 2},  {"FC", 1},  {"FT", 1}, {"C", 0},
            {"T", 0}, {"CP", -1}, {"TP", -1}, {"P", -2}, {"PO", -3}, {"O", -4}, {"I", -5}};

/* The 10-20 system's older names, ears, mastoids, and neighbours of the inion. */
static const char *const ALIASES[][2] = {{"T3", "T7"},  {"T4", "T8"},   {"T5", "P7"},  {"T6", "P8"},
                                         {"A1", "T9"},  {"A2", "T10"},  {"I1", "O9"},  {"I2", "O10"},
                                         {"M1", "TP9"}, {"M2", "TP10"}, {"T1", "FT9"}, {"T2", "FT10"}};

static const char *const REFERENCES[] = {"REF", "LE", "AR", "AV", "AVG", "CAR",
                                         "A1",  "A2", "M1", "M2", "A1A2"};

/* Copies the next word in capitals, and returns what follows it. */
static const char *next_word(const char *text, char word[LONGEST_NAME]) {
    static const char padding[] = " \t._-:'\"";
    text += strspn(text, padding);
    size_t length = strcspn(text, padding), kept = MIN(length, LONGEST_NAME - 1);
    for (size_t i = 0; i < kept; i++)
        word[i] = (char)(text[i] >= 'a' && text[i] <= 'z' ? text[i] - 'a' + 'A' : text[i]);
    word[kept] = '\0';
    return text + length;
}

/* False for a bipolar derivation such as "Fp1-F7", which has no one place. */
static bool bare_name(const char *name, char word[LONGEST_NAME]) {
    char reference[LONGEST_NAME];
    name = next_word(name, word);
    if (strcmp(word, "EEG") == 0)
        name = next_word(name, word);
    next_word(name, reference);
    for (int i = 0; i < LENGTH(REFERENCES); i++)
        if (strcmp(reference, REFERENCES[i]) == 0)
            return true;
    return !*reference;
}

static void place_at(double from_top, double from_nose, electrode *place) {
    place->x = from_top / M_PI_2 * sin(from_nose);
    place->y = from_top / M_PI_2 * cos(from_nose);
}

/* `part` of the way from the midline to the ring, on the right. */
static void place_in_row(int forward, double part, electrode *place) {
    double middle_y = sin(forward * STEP), middle_z = cos(forward * STEP);
    double end_x = sin(RING * STEP) * cos(forward * STEP), end_y = sin(RING * STEP) * sin(forward * STEP);
    double down_y = end_y - middle_y, down_z = cos(RING * STEP) - middle_z, sag = hypot(down_y, down_z);
    double radius = (square(end_x) + square(sag)) / (2 * sag), angle = part * 2 * atan2(sag, end_x);
    double drop = radius * (1 - cos(angle)) / sag;
    place_at(acos(MIN(middle_z + drop * down_z, 1)), atan2(radius * sin(angle), middle_y + drop * down_y),
             place);
}

/* Numbers 1 and 2 are one step from the midline, 7 and 8 four. In the short rows Fp and O, 1 and 2 are on
 * the ring already. */
static bool place_on_right(int forward, int steps, electrode *place) {
    bool short_row = abs(forward) == RING;
    if (steps == 0)
        place_at(forward * STEP, 0, place);
    else if (abs(forward) > RING || (short_row && steps != 1 && steps != RING + 1))
        return false;
    else if (short_row || steps >= RING)
        place_at(MAX(steps, RING) * STEP, M_PI_2 - forward * STEP, place);
    else
        place_in_row(forward, (double)steps / RING, place);
    return true;
}

bool cubica_place_electrode(const char *name, electrode *place) {
    char bare[LONGEST_NAME], *end = nullptr;
    const char *word = bare;
    if (!name || !bare_name(name, bare))
        return false;
    for (int i = 0; i < LENGTH(ALIASES); i++)
        if (strcmp(bare, ALIASES[i][0]) == 0)
            word = ALIASES[i][1];
    size_t letters = strcspn(word, "Z123456789");
    long number = strtol(word + letters, &end, 10);
    if (strcmp(word + letters, "Z") != 0 && (*end || number < 1 || number > 10))
        return false;
    for (int i = 0; i < LENGTH(ROWS); i++)
        if (strlen(ROWS[i].letters) == letters && strncmp(word, ROWS[i].letters, letters) == 0) {
            if (!place_on_right(ROWS[i].forward, (int)(number + 1) / 2, place))
                return false;
            place->x *= number % 2 ? -1 : 1;
            return true;
        }
    return false;
}

const char *cubica_unpadded(job *job, const char *name) {
    if (!cubica_place_electrode(name, &(electrode){}))
        return name ? name : "";
    size_t length = strlen(name);
    while (strchr(". ", name[length - 1]))
        length--;
    return cubica_print(job, "%.*s", (int)length, name);
}

scalp cubica_find_scalp(job *job, const char *const *names, int channels) {
    scalp head = {NEW(job, electrode, channels)};
    bool lettered_alike = true; /* as are columns C1, C2, ..., or features F1, F2, ... */
    for (int channel = 0; names && channel < channels; channel++) {
        electrode place = {.channel = channel};
        if (!cubica_place_electrode(names[channel], &place))
            continue;
        head.electrodes[head.count++] = place;
        const char *first = names[head.electrodes[0].channel];
        lettered_alike &= strncmp(names[channel], first, strcspn(first, "123456789")) == 0;
    }
    /* BioSemi's A1 to H32 hold a few 10-10 names by accident. */
    if (head.count < FEWEST_ELECTRODES || head.count * 3 <= channels || lettered_alike)
        head.count = 0;
    return head;
}
