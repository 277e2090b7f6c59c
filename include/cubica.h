/* cubica: blind source separation. This header brings in all of the numerics; files are in cubica_io.h.
 *
 * The library never prints, exits or keeps mutable global state. Any number of threads may call it at
 * once, and may share signals and fitted models. */
#ifndef CUBICA_H
#define CUBICA_H

#include "cubica/artifacts.h"
#include "cubica/cluster.h"
#include "cubica/model.h"
#include "cubica/options.h"
#include "cubica/quality.h"
#include "cubica/report.h"
#include "cubica/room.h"
#include "cubica/signals.h"
#include "cubica/status.h"

#endif
