/* The report's sections, in the order in which they are read. */
#include "report/charts.h"
#include "report/verdict.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PAIRS_LISTED = 5 };

static const char STYLE[] = {
#embed "style.css" suffix(, 0)
};

constexpr double DARKEST_BITS = 0.25;
constexpr double STABLE = 0.9;
constexpr double UNSTABLE = 0.7;

static const char *tone_of(double value, double good, double fair) {
    return value >= good ? "good" : value >= fair ? "fair" : "poor";
}

static void put_length(page *page, const cubica_signals *x) {
    cubica_put(page, "<div><dt>Length<dd>");
    if (x->sample_rate <= 0) {
        cubica_put(page, "%" PRId64 " samples</div>", x->samples);
        return;
    }
    double seconds = (double)x->samples / x->sample_rate;
    if (seconds < 600)
        cubica_put(page, "%.3g s", seconds);
    else
        cubica_put(page, "%.0f min", seconds / 60);
    cubica_put(page, " <span>at %.6g Hz</span></div>", x->sample_rate);
}

static void put_heading(page *page, const findings *f) {
    const char *title = cubica_escaped(page, f->contents.title ? f->contents.title : "Separation report");
    cubica_put(page,
               "<!doctype html><html lang=en><meta charset=utf-8>"
               "<meta name=viewport content='width=device-width,initial-scale=1'>"
               "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; img-src data:; "
               "media-src data:; style-src 'unsafe-inline'\"><link rel=icon href=data:,><title>%s</title>"
               "<style>%s</style><main><p class=brand>cubica</p><h1>%s</h1><dl><div><dt>Method<dd>%s",
               title, STYLE, title, cubica_escaped(page, cubica_model_method(f->model)));
    const cubica_field *chosen = cubica_model_field(f->model, "chosen");
    if (chosen)
        cubica_put(page, " <span>chose %s</span>",
                   cubica_escaped(page, *(const char *const *)chosen->values));
    int steps = cubica_model_iterations(f->model);
    cubica_put(page, "</div><div><dt>Fit<dd>%s <span>%d step%s</span></div>",
               cubica_model_converged(f->model) ? "converged" : "not converged", steps, plural(steps));
    cubica_put(page, "<div><dt>Channels<dd>%d</div><div><dt>Components<dd>%d</div>", f->x.channels,
               f->components);
    put_length(page, &f->x);
    cubica_put(page, "</dl>");
}

static void put_scores(page *page, const findings *f) {
    const reference_scores *s = &f->scores;
    const char *const names[] = {"SI-SDR", "SDR", "SIR", "SAR"};
    const double *const columns[] = {s->si_sdr, s->sdr, s->sir, s->sar};
    cubica_put(page,
               "<section id=scores><h2>Against the true sources</h2><p class=lead>Signal to distortion, "
               "interference and artifacts, in dB. Higher is better.</p><div class='card scroll'><table>"
               "<tr><th>Source<th>Component");
    for (int column = 0; column < LENGTH(columns); column++)
        if (columns[column])
            cubica_put(page, "<th>%s", names[column]);
    cubica_signals references = *f->contents.references;
    references.count_from = f->x.count_from;
    for (int j = 0; j < s->count; j++) {
        cubica_put(page, "<tr><td><bdi>%s</bdi><td>%d", cubica_channel_text(page, &references, j),
                   s->component[j] + f->x.count_from);
        for (int column = 0; column < LENGTH(columns); column++)
            if (columns[column])
                cubica_put(page, "<td class=%s>%.1f",
                           tone_of(columns[column][j], WELL_SEPARATED, PARTLY_SEPARATED), columns[column][j]);
    }
    cubica_put(page, "</table></div></section>");
}

static void put_mixtures(page *page, const findings *f) {
    cubica_put(page, "<section id=mixtures><h2>What went in</h2><p class=lead>");
    if (f->heard.stop - f->heard.start < f->x.samples)
        cubica_put(page, "Every player holds the same %.3g s, where most goes on. ",
                   (double)(f->heard.stop - f->heard.start) / f->x.sample_rate);
    if (f->mixtures.rows < f->x.channels)
        cubica_put(page, "These are the first %d channels. ", f->mixtures.rows);
    cubica_put(page, "Each player is scaled to its own peak.</p><div class=gallery>");
    for (int i = 0; i < f->mixtures.rows; i++) {
        cubica_put(page, "<div class=card><h3>%s<bdi>%s</bdi></h3>", text_at(f->x.names, i) ? "" : "Channel ",
                   cubica_channel_text(page, &f->x, i));
        cubica_put_clip(page, f, &f->mixtures, i);
        cubica_put(page, "</div>");
    }
    cubica_put(page, "</div></section>");
}

static void put_heads(page *page, const findings *f) {
    cubica_put(page,
               "<section id=scalp><h2>Scalp maps</h2><p class=lead>Seen from above, nose up. Red and blue "
               "are opposite signs.</p><div class='card heads'>");
    for (int i = 0; i < f->shown; i++) {
        const char *label = text_at(f->contents.labels, i);
        cubica_put(page, "<figure%s>", f->removed[i] ? " class=poor" : label ? " class=fair" : "");
        cubica_put_scalp_map(page, i);
        cubica_put(page, "<figcaption>%d %s</figcaption></figure>", i + f->x.count_from,
                   label ? cubica_escaped(page, label) : "");
    }
    cubica_put(page, "</div></section>");
}

static void put_numbers(page *page, const findings *f, int component) {
    const cubica_statistics *s = &f->profiles[component].statistics;
    double share = 100 * cubica_model_variance_shares(f->model)[component];
    cubica_put(page, "<dl><div><dt>Variance<dd>%.*f%%</div>", share < 1 ? 2 : 1, share);
    cubica_put(page, "<div><dt>Skewness<dd>%.2f</div>", fabs(s->skewness) < 0.005 ? 0 : s->skewness);
    cubica_put(page, "<div><dt>Kurtosis<dd>%.2f <span>± %.2f, %s</span></div>", s->kurtosis,
               s->kurtosis_error, cubica_class_name(s->kind));
    if (f->predicted_sir)
        cubica_put(page, "<div><dt>Predicted SIR<dd class=%s>%.0f dB</div>",
                   tone_of(f->predicted_sir[component], WELL_SEPARATED, PARTLY_SEPARATED),
                   f->predicted_sir[component]);
    if (f->stability)
        cubica_put(page, "<div><dt>Stability<dd class=%s>%.2f</div>",
                   tone_of(f->stability[component], STABLE, UNSTABLE), f->stability[component]);
    cubica_put(page, "</dl>");
}

static void put_component(page *page, const findings *f, int i) {
    const char *label = text_at(f->contents.labels, i), *evidence = text_at(f->contents.evidence, i);
    cubica_put(page, "<article class='card%s'><header><h3>Component %d</h3>", f->removed[i] ? " removed" : "",
               i + f->x.count_from);
    if (label)
        cubica_put(page, "<span class='tag fair'>%s</span>", cubica_escaped(page, label));
    if (f->removed[i])
        cubica_put(page, "<span class='tag poor'>removed</span>");
    if (f->arbitrary && f->arbitrary[i])
        cubica_put(page, "<span class='tag poor'>arbitrary within group %" PRId64 "</span>", f->arbitrary[i]);
    put_numbers(page, f, i);
    cubica_put(page, "</header>");
    if (evidence)
        cubica_put(page, "<p class=evidence>%s</p>", cubica_escaped(page, evidence));
    bool heard = i < f->sources.rows;
    if (heard) {
        cubica_put(page, "<div class=pair>");
        cubica_put_clip(page, f, &f->sources, i);
    }
    cubica_put(page, "<div class='figures%s%s'>", heard ? " heard" : "", f->head.count ? " mapped" : "");
    cubica_put_waveform(page, f, i);
    cubica_put_density(page, f, i);
    cubica_put_spectrum(page, f, i);
    cubica_put_weights(page, f, i);
    cubica_put(page, "%s</div></article>", heard ? "</div>" : "");
}

static void put_components(page *page, const findings *f) {
    cubica_put(
        page,
        "<section id=components><h2>Components</h2><p class=lead>%s order of the variance they explain.",
        f->contents.removed_count > 0 ? "The removed ones first, then in" : "In");
    if (f->shown < f->components)
        cubica_put(page, " These are the first %d of %d.", f->shown, f->components);
    if (f->sources.rows > 0 && f->sources.rows < f->shown)
        cubica_put(page, " The first %d have players.", f->sources.rows);
    cubica_put(page, "</p>");
    for (int removed = 1; removed >= 0; removed--)
        for (int i = 0; i < f->shown; i++)
            if (f->removed[i] == removed)
                put_component(page, f, i);
    cubica_put(page, "</section>");
}

static void put_dependence(page *page, const findings *f) {
    int k = f->shown, listed = MIN(PAIRS_LISTED, k * (k - 1) / 2), from = f->x.count_from;
    matrix levels = cubica_zeros(page->job, k, k), pairs = cubica_zeros(page->job, k, k);
    for (int i = 0; i < k; i++)
        for (int j = 0; j < k; j++) {
            AT(levels, k - 1 - i, j) = sqrt(AT(f->dependence, i, j) / DARKEST_BITS);
            AT(pairs, i, j) = j > i ? 1 + AT(f->dependence, i, j) : 0; /* each pair once, even at 0 bits */
        }
    cubica_put(page,
               "<section id=dependence><h2>Dependence left</h2><p class=lead>The mutual information of each "
               "pair of components. Independent ones share none.</p><div class=card><figure>"
               "<img alt='Mutual information of each pair' src='");
    cubica_put_image(page, levels.values, k, k, INK_COLOURS);
    cubica_put(
        page,
        "'><figcaption><span>Component %d at the top left; darkest at %g bits</span></figcaption></figure>"
        "<table><tr><th>Most dependent pairs<th>Bits",
        from, DARKEST_BITS);
    const int *order = cubica_strongest(page->job, pairs.values, k * k, listed);
    for (int i = 0; i < listed; i++)
        cubica_put(page, "<tr><td>%d and %d<td>%.3f", order[i] / k + from, order[i] % k + from,
                   f->dependence.values[order[i]]);
    cubica_put(page, "</table></div></section>");
}

static void write_report(job *job, const cubica_model *model, const cubica_signals *x,
                         const cubica_report_options *contents, char **html) {
    if (!html)
        cubica_fail(job, CUBICA_BAD_INPUT, "there is nowhere to put the report");
    *html = nullptr;
    findings f = cubica_gather_findings(job, model, x, contents);
    page page = {job};
    put_heading(&page, &f);
    cubica_put_verdict(&page, &f);
    if (f.contents.removed_count > 0 && cubica_model_unmixing(model))
        cubica_put_removal(&page, &f);
    if (f.scores.count)
        put_scores(&page, &f);
    if (f.mixtures.rows)
        put_mixtures(&page, &f);
    if (f.head.count) {
        cubica_define_scalp_maps(&page, &f);
        put_heads(&page, &f);
    }
    put_components(&page, &f);
    if (f.shown > 1)
        put_dependence(&page, &f);
    cubica_put(&page,
               "<footer>Made by cubica %s. Kurtosis is 0 for a Gaussian, and ± is its standard error."
               "</footer></main></html>\n",
               cubica_version());
    *html = strdup(page.text);
    if (!*html)
        cubica_fail(job, CUBICA_NO_MEMORY, "out of memory");
}

cubica_status cubica_report(const cubica_model *model, const cubica_signals *x,
                            const cubica_report_options *contents, const cubica_options *options, char **html,
                            cubica_error *error) {
    RETURN_JOB(options, error, write_report, model, x, contents, html);
}

void cubica_report_free(char *html) {
    free(html);
}
