/* What the report opens with: a verdict in plain words, then warnings and notes. */
#ifndef CUBICA_REPORT_VERDICT_H
#define CUBICA_REPORT_VERDICT_H

#include "report/findings.h"
#include "report/page.h"

/* In dB: interference under a thirtieth of a component's power, and under a fifth. */
enum { WELL_SEPARATED = 15, PARTLY_SEPARATED = 7 };

void cubica_put_verdict(page *page, const findings *f);

/* An entry of a list that may be absent, or null if it is or the entry is empty. */
static inline const char *text_at(const char *const *texts, int index) {
    return texts && texts[index] && *texts[index] ? texts[index] : nullptr;
}

#endif
