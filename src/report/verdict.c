#include "report/verdict.h"

#include <math.h>

/* The ratios that the verdict rests on. */
typedef struct {
    const char *name, *basis;
    int count, good, poor;
    interval range;
} tally;

static tally count_ratios(const findings *f) {
    const reference_scores *s = &f->scores;
    const double *measured = s->sir ? s->sir : s->si_sdr ? s->si_sdr : s->sdr;
    const double *ratios = measured ? measured : f->predicted_sir;
    tally t = {!measured || s->sir ? "signal-to-interference ratio" : "signal-to-distortion ratio",
               measured ? "Measured against the true sources" : "Predicted without references",
               .range = {INFINITY, -INFINITY}};
    t.count = measured ? s->count : ratios ? f->components : 0;
    for (int i = 0; i < t.count; i++) {
        bool arbitrary = !measured && f->arbitrary && f->arbitrary[i];
        t.good += ratios[i] >= WELL_SEPARATED && !arbitrary;
        t.poor += ratios[i] < PARTLY_SEPARATED || arbitrary;
        t.range = (interval){MIN(t.range.least, ratios[i]), MAX(t.range.greatest, ratios[i])};
    }
    return t;
}

static void put_headline(page *page, const findings *f, const tally *t) {
    const char *noun = f->scores.count ? "source" : "component";
    if (!cubica_model_converged(f->model))
        cubica_put(page, "The fit did not converge, so treat these components with care.");
    else if (t->count == 0 || f->components == 1)
        cubica_put(page, "Found %d component%s.", f->components, plural(f->components));
    else if (t->poor == t->count)
        cubica_put(page, "The sources were not separated.");
    else if (t->good == 0)
        cubica_put(page, "The sources are only partly separated.");
    else if (t->good < t->count)
        cubica_put(page, "%d of %d %ss %s well separated.", t->good, t->count, noun,
                   t->good == 1 ? "is" : "are");
    else if (t->count == 1)
        cubica_put(page, "The source is well separated.");
    else if (t->count == 2)
        cubica_put(page, "Both %ss are well separated.", noun);
    else
        cubica_put(page, "All %d %ss are well separated.", t->count, noun);
}

static void put_removed(page *page, const findings *f) {
    int count = 0;
    double share = 0;
    for (int i = 0; i < f->components; i++) {
        count += f->removed[i];
        share += f->removed[i] ? cubica_model_variance_shares(f->model)[i] : 0;
    }
    cubica_put(page, "<h2>Removed %d of %d component%s, with %.1f%% of the variance.</h2><ul>", count,
               f->components, plural(f->components), 100 * share);
    for (int i = 0; i < f->components; i++) {
        const char *label = text_at(f->contents.labels, i), *evidence = text_at(f->contents.evidence, i);
        if (f->removed[i])
            cubica_put(page, "<li><b>Component %d%s%s.</b> %s", i + f->x.count_from, label ? ": " : "",
                       label ? cubica_escaped(page, label) : "",
                       evidence ? cubica_escaped(page, evidence) : "");
    }
    cubica_put(page, "</ul>");
}

static void put_grounds(page *page, const findings *f, const tally *t) {
    if (t->count > 0 && f->components > 1) {
        cubica_put(page, "%s, the %s is ", t->basis, t->name);
        if (round(t->range.least) != round(t->range.greatest))
            cubica_put(page, "%.0f to ", t->range.least);
        cubica_put(page, "%.0f dB; %d dB counts as well separated. ", t->range.greatest, WELL_SEPARATED);
    } else if (f->components > 1)
        cubica_put(page,
                   "This model does not predict its own quality. The most dependent pair shares %.3f bits. ",
                   cubica_largest_entry(f->dependence));
    int arbitrary = 0;
    for (int i = 0; f->arbitrary && i < f->components; i++)
        arbitrary += f->arbitrary[i] != 0;
    if (arbitrary)
        cubica_put(page, "%d components are arbitrary: another rotation of their group would fit as well. ",
                   arbitrary);
}

static void put_sentences(page *page, const char *const *sentences, int64_t count) {
    for (int i = 0; i < count; i++)
        if (text_at(sentences, i))
            cubica_put(page, "<li>%s", cubica_escaped(page, sentences[i]));
}

static void put_remarks(page *page, const findings *f) {
    const cubica_field *warnings = cubica_model_field(f->model, "warnings");
    const cubica_field *notes = cubica_model_field(f->model, "notes");
    if (warnings) {
        cubica_put(page, "<section id=warnings class='card fair'><h3>Warning%s</h3><ul>",
                   plural(warnings->shape[0]));
        put_sentences(page, warnings->values, warnings->shape[0]);
        cubica_put(page, "</ul></section>");
    }
    if (notes || f->contents.note_count > 0) {
        cubica_put(page, "<ul id=notes>");
        put_sentences(page, f->contents.notes, f->contents.note_count);
        if (notes)
            put_sentences(page, notes->values, notes->shape[0]);
        cubica_put(page, "</ul>");
    }
}

void cubica_put_verdict(page *page, const findings *f) {
    tally t = count_ratios(f);
    bool warned = cubica_model_warning(f->model, 0), removal = f->contents.removed_count > 0;
    const char *tone = t.good == t.count && !warned ? "good" : "fair";
    if (!cubica_model_converged(f->model) || (t.count > 0 && t.poor == t.count))
        tone = "poor";
    else if (t.count == 0 || removal)
        tone = "plain";
    cubica_put(page, "<section id=verdict class='card %s'>", tone);
    if (removal)
        put_removed(page, f);
    cubica_put(page, "%s", removal ? "<p>" : "<h2>");
    put_headline(page, f, &t);
    cubica_put(page, "%s", removal ? " " : "</h2><p>");
    put_grounds(page, f, &t);
    cubica_put(page, "%s</p></section>", warned ? "<b>Read the warnings before relying on this.</b>" : "");
    put_remarks(page, f);
}
