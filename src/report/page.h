/* A growing piece of HTML, and the files that are embedded in it. */
#ifndef CUBICA_REPORT_PAGE_H
#define CUBICA_REPORT_PAGE_H

#include "base/job.h"

/* The text lives in the job's memory, so never release a mark that was taken before writing. */
typedef struct {
    job *job;
    char *text;
    size_t length, capacity;
} page;

/* Markup. Coordinates and lengths must be integers: the caller's locale may write decimal commas. */
[[gnu::format(printf, 2, 3)]]
void cubica_put(page *page, const char *format, ...);

/* Anything that is not ours goes through this. Safe in elements and in quoted attributes. */
const char *cubica_escaped(page *page, const char *text);

typedef enum {
    SIGNED_COLOURS, /* blue through white to red */
    HEAT_COLOURS,   /* black through purple to yellow */
    INK_COLOURS     /* white to blue */
} colour_scale;

/* A data URL of levels from 0 to 1, in rows from the bottom up. */
void cubica_put_image(page *page, const double *levels, int width, int height, colour_scale colours);

/* A data URL of one channel, centred and scaled to just under full scale. */
void cubica_put_sound(page *page, const double *samples, int count, double sample_rate);

#endif
