/* Tells times, row numbers, markers and text from a table's signals. */
#include "table.h"

#include <math.h>

enum { LEAST_ROWS = 8 }; /* to judge a column by its values alone */

typedef struct {
    int64_t count, zeros;
    int64_t falls, unit_steps; /* among the steps from one number to the next */
    double first, last, shortest, longest;
    bool natural; /* all numbers are whole, and none is negative */
} column_shape;

/* Stops early at a column that is plainly a signal, unless `whole` is set. */
static column_shape shape_of(const table_file *table, int column, bool whole) {
    column_shape shape = {.shortest = INFINITY, .longest = -INFINITY, .natural = true};
    for (int64_t row = 0; row < table->rows; row++) {
        double value = table->values[row * table->dialect.columns + column], step = value - shape.last;
        if (isnan(value))
            continue;
        if (shape.count++ == 0) {
            shape.first = value;
        } else {
            shape.falls += step < 0;
            shape.unit_steps += step == 1;
            shape.shortest = fmin(shape.shortest, step);
            shape.longest = fmax(shape.longest, step);
        }
        shape.last = value;
        shape.zeros += value == 0;
        shape.natural &= value >= 0 && value == floor(value);
        if (!whole && !shape.natural && shape.falls > 0)
            break;
    }
    return shape;
}

static cubica_channel_kind kind_from_values(const table_file *table, int column, const char *name,
                                            bool fractions) {
    bool time_name =
        cubica_name_has(name, "time times t seconds sec secs s ms date datetime zeit temps tiempo elapsed");
    bool index_name =
        cubica_name_has(name, "index idx sample samples row id frame n no nr number packet unnamed");
    column_shape shape = shape_of(table, column, time_name);
    bool rising = shape.falls == 0 && shape.last > shape.first;
    bool mostly_rising = shape.falls * 20 <= shape.count && shape.last != shape.first; /* epochs start anew */
    bool leading = column < 2 && shape.count >= LEAST_ROWS;
    if (time_name && (rising || (mostly_rising && cubica_name_has(name, "time times") && column < 2)))
        return CUBICA_KIND_TIME;
    if (shape.natural && index_name && (rising || 2 * shape.unit_steps > shape.count))
        return CUBICA_KIND_INDEX;
    if (rising && (leading || (column == 0 && !*name && table->dialect.names.at)))
        return shape.natural && shape.unit_steps == shape.count - 1 ? CUBICA_KIND_INDEX : CUBICA_KIND_TIME;
    if (shape.natural && fractions && shape.zeros < shape.count && 10 * shape.zeros >= 9 * shape.count)
        return CUBICA_KIND_TRIGGER;
    return CUBICA_KIND_SIGNAL;
}

void cubica_table_classify(cubica_file *file) {
    const table_file *table = file->state;
    cubica_channel *channels = file->recording.channels;
    bool fractions = false; /* in a table of nothing but integers, a sparse column is no sign of a marker */
    for (int c = 0; c < file->recording.channel_count && !fractions; c++) {
        column_shape shape = shape_of(table, c, false);
        fractions = !shape.natural && shape.falls > 0;
    }
    for (int c = 0; c < file->recording.channel_count; c++) {
        if (table->columns[c].numbers <= table->columns[c].words)
            channels[c].kind = CUBICA_KIND_TEXT;
        else if (channels[c].kind == CUBICA_KIND_SIGNAL)
            channels[c].kind = kind_from_values(table, c, channels[c].name, fractions);
    }
}

/* Seconds in one unit of a column of times; 0 if there is no telling. */
static double time_unit(const cubica_channel *channel, const column_shape *shape) {
    static const struct {
        const char *words;
        double seconds;
    } units[] = {{"ms msec millis milliseconds", 1e-3},
                 {"us usec micros microseconds", 1e-6},
                 {"ns nanoseconds", 1e-9},
                 {"min minutes", 60},
                 {"s sec secs seconds", 1}};
    for (int i = 0; i < COUNT_OF(units); i++)
        if (cubica_name_has(channel->name, units[i].words) || cubica_name_has(channel->unit, units[i].words))
            return units[i].seconds;
    for (int i = 0; i < COUNT_OF(units); i++) /* time since 1970 */
        if (shape->first * units[i].seconds > 1e9 && shape->first * units[i].seconds < 4e9)
            return units[i].seconds;
    return (shape->last - shape->first) / (double)(shape->count - 1) < 0.5 ? 1 : 0;
}

double cubica_table_rate(const cubica_file *file, int column, double *gap) {
    const table_file *table = file->state;
    column_shape shape = shape_of(table, column, true);
    double unit = time_unit(&file->recording.channels[column], &shape), elapsed = 0, steps = 0;
    if (shape.count < 2 || unit == 0)
        return 0;
    /* Wireless devices stamp samples in bursts, so a pause must be long by the clock too. */
    *gap = fmax(20 * fabs(shape.last - shape.first) / (double)(shape.count - 1), 1.5 / unit);
    for (int64_t row = 1; row < table->rows; row++) {
        const double *time = &table->values[row * table->dialect.columns + column];
        double step = time[0] - time[-table->dialect.columns];
        if (!isnan(step) && !clock_jumps(step, *gap)) {
            elapsed += step;
            steps++;
        }
    }
    /* Times are rounded or jitter, so the rate is only known within the spread of the steps. */
    double rate = steps / (elapsed * unit);
    double doubt = fmin((fmin(shape.longest, *gap) - fmax(shape.shortest, 0)) / elapsed * 4, 2e-3) + 1e-9;
    if (!isnormal(rate))
        return 0;
    return fabs(rint(rate) / rate - 1) <= doubt ? rint(rate) : rate;
}
