#include "solvers/pair.h"

#include <float.h>
#include <math.h>

harmonics cubica_pair_harmonics(const pair_moments *moments, contrast_kind kind) {
    harmonics z = {};
    if (kind.third) {
        const double *t = moments->third;
        double a_re = 3 * (t[0] + t[2]) / 4, a_im = 3 * (t[1] + t[3]) / 4;
        double b_re = (t[0] - 3 * t[2]) / 4, b_im = (3 * t[1] - t[3]) / 4;
        z.z4_re = (a_re * b_re - a_im * b_im) / 3;
        z.z4_im = (a_re * b_im + a_im * b_re) / 3;
    }
    if (kind.fourth) {
        const double *m = moments->fourth, q[5] = {m[0] - 3, m[1], m[2] - 1, m[3], m[4] - 3};
        double k0 = 3 * (q[0] + 2 * q[2] + q[4]) / 8;
        double k2_re = (q[0] - q[4]) / 2, k2_im = q[1] + q[3];
        double k4_re = (q[0] - 6 * q[2] + q[4]) / 8, k4_im = (q[1] - q[3]) / 2;
        z.z4_re += (4 * k0 * k4_re + k2_re * k2_re - k2_im * k2_im) / 24;
        z.z4_im += (4 * k0 * k4_im + 2 * k2_re * k2_im) / 24;
        z.z8_re = kind.approximate ? 0 : (k4_re * k4_re - k4_im * k4_im) / 24;
        z.z8_im = kind.approximate ? 0 : 2 * k4_re * k4_im / 24;
    }
    return z;
}

static double length(double x, double y) {
    return sqrt(x * x + y * y);
}

/* Maximises along x + across y + gap (x^2 - y^2) / 4 on the unit circle. The maximum is at
 * (along / m, across / (m + gap)) for the one m >= 0 that gives this unit length, which Newton's method on
 * the reciprocal length approaches from below without overshooting. The point is returned in place. */
static void maximise_on_circle(double *along, double *across, double gap) {
    double m = fmax(fabs(*along), length(*along, *across) - gap);
    if (m <= DBL_EPSILON * gap) {
        *across /= gap;
        *along = copysign(sqrt(fmax(1 - square(*across), 0)), *along);
        return;
    }
    double x = *along / m, y = *across / (m + gap);
    for (int step = 0; step < 50 && x * x + y * y > 1 + 1e-13; step++) {
        m += (length(x, y) - 1) * (x * x + y * y) / (x * x / m + y * y / (m + gap));
        x = *along / m;
        y = *across / (m + gap);
    }
    *along = x;
    *across = y;
}

double cubica_pair_angle(harmonics z) {
    double a8 = length(z.z8_re, z.z8_im);
    if (a8 == 0)
        return z.z4_re == 0 && z.z4_im == 0 ? 0 : atan2(z.z4_im, z.z4_re) / 4;
    /* In the frame of a square root of z8, the contrast is a quadratic on the circle exp(4i phi). */
    double axis_re = z.z8_re >= 0 ? z.z8_re + a8 : z.z8_im, axis_im = z.z8_re >= 0 ? z.z8_im : a8 - z.z8_re;
    double size = length(axis_re, axis_im);
    double x = (z.z4_re * axis_re + z.z4_im * axis_im) / size,
           y = (z.z4_im * axis_re - z.z4_re * axis_im) / size;
    maximise_on_circle(&x, &y, 4 * a8);
    return atan2(x * axis_im + y * axis_re, x * axis_re - y * axis_im) / 4;
}

void cubica_probe_pair(probe *probe, int i, int j, harmonics z) {
    double angle = cubica_pair_angle(z), slope = 2 * z.z4_im + 4 * z.z8_im;
    /* The secant to the pair's own maximum, kept from zero, which it reaches at the pair's minimum. */
    double at_top = 8 * length(z.z4_re, z.z4_im) + 32 * length(z.z8_re, z.z8_im);
    double curvature = fabs(angle) > 1e-9 ? fmax(slope / angle, at_top / 16) : at_top;
    AT(probe->gradient, i, j) = -slope;
    AT(probe->gradient, j, i) = slope;
    AT(probe->curvature, i, j) = AT(probe->curvature, j, i) = curvature;
    AT(probe->angles, i, j) = angle;
    AT(probe->angles, j, i) = -angle;
    probe->residual = fmax(probe->residual, fabs(angle));
}

descent_limits cubica_pair_limits(double tolerance, int max_iterations) {
    return (descent_limits){tolerance, max_iterations, DBL_MIN, .longest_step = M_PI / 4};
}
