/* Mixing weights on a head seen from above, interpolated by kriging with a Matern 3/2 covariance. */
#include "report/charts.h"

#include <math.h>

/* The head's radius is 100 units. */
enum { PIXELS = 36, REACH = 104 };

constexpr double CORRELATION_LENGTH = 0.4;
constexpr double NUGGET = 1e-4;

static double covariance(const electrode *a, const electrode *b) {
    double distance = hypot(a->x - b->x, a->y - b->y) / CORRELATION_LENGTH;
    return (1 + distance) * exp(-distance);
}

/* The outline passes just outside the lowest electrode. */
static double head_radius(const scalp *head) {
    double radius = 0.8;
    for (int i = 0; i < head->count; i++)
        radius = fmax(radius, hypot(head->electrodes[i].x, head->electrodes[i].y));
    return 1.05 * radius;
}

/* A row of pixels for each component, from -1 to 1 at the electrodes. */
static matrix interpolate(job *job, const findings *f) {
    const scalp *head = &f->head;
    matrix among = cubica_zeros(job, head->count, head->count);
    matrix spread = cubica_zeros(job, head->count, PIXELS * PIXELS);
    matrix weights = cubica_zeros(job, f->shown, head->count);
    double pixel = 2.0 * REACH / 100 * head_radius(head) / PIXELS;
    for (int i = 0; i < head->count; i++) {
        const electrode *at = &head->electrodes[i];
        for (int j = 0; j < head->count; j++)
            AT(among, i, j) = covariance(at, &head->electrodes[j]) + (i == j ? NUGGET : 0);
        for (int y = 0; y < PIXELS; y++)
            for (int x = 0; x < PIXELS; x++)
                AT(spread, i, y * PIXELS + x) = covariance(
                    at, &(electrode){(x - (PIXELS - 1) / 2.0) * pixel, (y - (PIXELS - 1) / 2.0) * pixel});
        for (int component = 0; component < f->shown; component++)
            AT(weights, component, i) = AT(f->patterns, component, at->channel);
    }
    for (int component = 0; component < f->shown; component++) {
        /* Against all channels, so that a component of a channel off the scalp has a pale map. */
        double largest = cubica_largest_entry(matrix_rows(f->patterns, component, 1));
        cubica_scale(matrix_rows(weights, component, 1), largest > 0 ? 1 / largest : 0);
    }
    cubica_solve_positive(among, weights); /* the nugget makes it positive */
    return cubica_times(job, weights, spread);
}

void cubica_define_scalp_maps(page *page, const findings *f) {
    cubica_put(
        page, "<svg class=definitions aria-hidden=true><defs><clipPath id=head><circle r='100'/></clipPath>"
              "<g id=outline fill=none stroke-linecap=round><g stroke=currentColor stroke-width=3>"
              "<circle r='100'/><path d='M-13-99 0-114 13-99M-99-16c-13-4-13 36 0 32M99-16c13-4 13 36 0 32'/>"
              "</g><path stroke=#0007 stroke-width=3 d='");
    double scale = 100 / head_radius(&f->head);
    for (int i = 0; i < f->head.count; i++)
        cubica_put(page, "M%ld %ldh0", lround(scale * f->head.electrodes[i].x),
                   lround(-scale * f->head.electrodes[i].y));
    cubica_put(page, "'/></g>");
    matrix maps = interpolate(page->job, f);
    for (size_t i = 0; i < entries(maps); i++)
        maps.values[i] = (maps.values[i] + 1) / 2;
    for (int component = 0; component < f->shown; component++) {
        cubica_put(page, "<g id=map%d><image clip-path=url(#head) x=-%d y=-%d width=%d height=%d href='",
                   component, REACH, REACH, 2 * REACH, 2 * REACH);
        cubica_put_image(page, &AT(maps, component, 0), PIXELS, PIXELS, SIGNED_COLOURS);
        cubica_put(page, "'/><use href='#outline'/></g>");
    }
    cubica_put(page, "</defs></svg>");
}

void cubica_put_scalp_map(page *page, int component) {
    cubica_put(page,
               "<svg class=scalp role=img aria-label='Scalp map' viewBox='-113 -117 226 221'>"
               "<use href='#map%d'/></svg>",
               component);
}
