/* With Cholesky factors and M = C_base^-1 C_point:
 *
 *     forward = Log(M M'),   backward = -Log(M'M) = -M^-1 forward M.
 *
 * No eigenvalue is computed. Reflections take M M' to a tridiagonal T, and Log T is a short sum of
 * inverses (T + s I)^-1 (log_rules.h), each of which costs only d^2. Nothing iterates or branches
 * on the data, so every lane holds its own pair, and repeated eigenvalues are no special case.
 * Matrices here are lower triangles, row by row, of vectors. */
#include "solver/geometry/log_kernel.h"

#include <float.h>

#include "solver/base/simd.h"
#include "solver/geometry/log_rules.h"

/* Rounding leaves an error of DBL_EPSILON times the condition of M M'. */
static const double MAX_CONDITION = 1e10;

enum {
    SHORT = 9, /* up to this size the code is unrolled whole, and blocks only get in its way */
};

typedef struct tridiagonal {
    vdouble *diagonal;
    vdouble *below; /* below[i] is entry (i, i - 1) */
} tridiagonal;

SIMD_INLINE size_t row(size_t i) {
    return spd_packed_size(i);
}

SIMD_INLINE void load(size_t d, operand side, size_t lane, vdouble *restrict factor) {
    if (side.single)
        for (size_t k = 0; k < row(d); k++)
            factor[k] = vdouble_splat(side.entries[k * LANES]);
    else
        for (size_t k = 0; k < row(d); k++)
            factor[k] = vdouble_load(side.entries + k * LANES + lane);
}

/* Long sums go four at a time, to hide the latency of each. */
SIMD_INLINE vdouble dot(size_t count, const vdouble *a, const vdouble *b) {
    vdouble sum = a[0] * b[0];
    size_t k = 1;
    if (count > SHORT) {
        vdouble sums[4] = {sum};
        for (; k + 4 <= count; k += 4)
            for (size_t part = 0; part < 4; part++)
                sums[part] += a[k + part] * b[k + part];
        sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
    for (; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

/* Takes `count` rows from `first` on, each times its entry of `factors`, from out[0..length). */
SIMD_INLINE void subtract_rows(size_t length, const vdouble *matrix, size_t first, size_t count,
                               const vdouble *factors, vdouble *out) {
    vdouble held[4];
    for (size_t k = 0; k < count; k++)
        held[k] = factors[k];
    for (size_t j = 0; j < length; j++) {
        vdouble sum = out[j];
        for (size_t k = 0; k < count; k++)
            sum -= held[k] * matrix[row(first + k) + j];
        out[j] = sum;
    }
}

/* Replaces `point` with M = base^-1 point. */
SIMD_INLINE void divide(size_t d, const vdouble *restrict base, vdouble *restrict point) {
    for (size_t i = 0; i < d; i++) {
        const vdouble *factors = base + row(i);
        vdouble *out = point + row(i), reciprocal = 1 / factors[i];
        size_t k = 0;
        for (; d > SHORT && k + 4 <= i; k += 4) {
            subtract_rows(k + 1, point, k, 4, factors + k, out);
            for (size_t extra = 1; extra < 4; extra++)
                for (size_t j = k + 1; j <= k + extra; j++)
                    out[j] -= factors[k + extra] * point[row(k + extra) + j];
        }
        for (; k < i; k++)
            subtract_rows(k + 1, point, k, 1, factors + k, out);
        for (size_t j = 0; j <= i; j++)
            out[j] *= reciprocal;
    }
}

SIMD_INLINE void square(size_t d, const vdouble *restrict ratio, vdouble *restrict product) {
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j <= i; j++)
            product[row(i) + j] = dot(j + 1, ratio + row(i), ratio + row(j));
}

/* p += A v, for the part of the symmetric A in `count` rows from `top` on. Sets p in those rows. */
SIMD_INLINE void multiply_rows(size_t top, size_t count, const vdouble *restrict a,
                               const vdouble *restrict v, vdouble *restrict p) {
    vdouble sums[3];
    for (size_t i = 0; i < count; i++)
        sums[i] = a[row(top + i) + top + i] * v[top + i];
    for (size_t j = 0; j < top; j++) {
        vdouble sum = p[j];
        for (size_t i = 0; i < count; i++) {
            sums[i] += a[row(top + i) + j] * v[j];
            sum += a[row(top + i) + j] * v[top + i];
        }
        p[j] = sum;
    }
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++) {
            sums[i] += a[row(top + i) + top + j] * v[top + j];
            sums[j] += a[row(top + i) + top + j] * v[top + i];
        }
    for (size_t i = 0; i < count; i++)
        p[top + i] = sums[i];
}

/* A -= v p' + p v', in `count` rows from `top` on. */
SIMD_INLINE void update_rows(size_t top, size_t count, vdouble *restrict a,
                             const vdouble *restrict v, const vdouble *restrict p) {
    for (size_t j = 0; j < top; j++)
        for (size_t i = top; i < top + count; i++)
            a[row(i) + j] = a[row(i) + j] - v[i] * p[j] - p[i] * v[j];
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j <= i; j++)
            a[row(top + i) + top + j] =
                a[row(top + i) + top + j] - v[top + i] * p[top + j] - p[top + i] * v[top + j];
}

/* A <- H A H on the leading size x size block, with H = I - gain v v'. `p` is scratch. */
SIMD_INLINE void reflect(bool blocked, size_t size, vdouble *restrict a, const vdouble *restrict v,
                         vdouble gain, vdouble *restrict p) {
    size_t odd = blocked ? size % 3 : size;
    for (size_t top = 0; top < odd; top++)
        multiply_rows(top, 1, a, v, p);
    for (size_t top = odd; top < size; top += 3)
        multiply_rows(top, 3, a, v, p);
    vdouble half = dot(size, p, v) * (gain * 0.5);
    for (size_t i = 0; i < size; i++)
        p[i] = (p[i] - half * v[i]) * gain;
    for (size_t top = 0; top < odd; top++)
        update_rows(top, 1, a, v, p);
    for (size_t top = odd; top < size; top += 3)
        update_rows(top, 3, a, v, p);
}

/* Row k of `a` is left holding reflection k: its v, and its gain on the diagonal. */
SIMD_INLINE void tridiagonalise(size_t d, vdouble *a, tridiagonal t, vdouble *scratch) {
    for (size_t k = d - 1; k >= 2; k--) {
        vdouble *v = a + row(k), last = v[k - 1];
        vdouble squares = dot(k, v, v);
        vdouble length = (vdouble)((vlong)vdouble_sqrt(squares) | ((vlong)last & INT64_MIN));
        t.diagonal[k] = v[k];
        t.below[k] = -length;
        v[k - 1] = last + length;
        /* A row that is zero to working precision needs no reflection. */
        vlong needed = (vlong)(squares > v[k] * v[k] * (DBL_EPSILON * DBL_EPSILON * 1e-8));
        v[k] = (vdouble)(needed & (vlong)(1 / (squares + last * length)));
        reflect(d > SHORT, k, a, v, v[k], scratch);
    }
    t.diagonal[0] = a[0];
    t.below[0] = (vdouble){0};
    if (d > 1) {
        t.below[1] = a[1];
        t.diagonal[1] = a[2];
    }
}

/* Undoes tridiagonalise on `f`, a function of T. */
SIMD_INLINE void reflect_back(size_t d, const vdouble *reflections, vdouble *f, vdouble *scratch) {
    for (size_t k = 2; k < d; k++) {
        const vdouble *v = reflections + row(k);
        reflect(d > SHORT, k, f, v, v[k], scratch);
        for (size_t i = k; i < d; i++) {
            vdouble along = dot(k, f + row(i), v) * v[k];
            for (size_t j = 0; j < k; j++)
                f[row(i) + j] -= along * v[j];
        }
    }
}

/* The largest row sums of |T| and |T^-1|, which bound the eigenvalues. The second is infinite
 * where T is not positive definite. */
SIMD_INLINE void bound(size_t d, tridiagonal t, vdouble *scratch, vdouble *norm,
                       vdouble *inverse_norm) {
    vdouble *reciprocals = scratch, *sums = scratch + d;
    vdouble reciprocal = {0}, sum = {0}, next = {0};
    vlong definite = ~(vlong){0};
    for (size_t i = 0; i < d; i++) {
        vdouble coupling = vdouble_abs(t.below[i]);
        vdouble pivot = t.diagonal[i] - coupling * coupling * reciprocal;
        definite &= (vlong)(pivot > 0);
        sums[i] = sum = 1 + coupling * reciprocal * sum;
        reciprocals[i] = reciprocal = 1 / pivot;
    }
    *norm = *inverse_norm = sum = (vdouble){0};
    for (size_t i = d; i-- > 0;) {
        sum = (sums[i] + next * sum) * reciprocals[i];
        *inverse_norm = vdouble_max(*inverse_norm, sum);
        *norm = vdouble_max(*norm, t.diagonal[i] + next + vdouble_abs(t.below[i]));
        next = vdouble_abs(t.below[i]);
    }
    *inverse_norm = vdouble_select(definite, *inverse_norm, vdouble_splat(INFINITY));
}

/* Scales T by the power of two that centres its spectrum on 1, and picks the shortest rule that
 * serves the wanted lanes. `offset` gets the logarithm of that power. */
SIMD_INLINE const log_rule *centre(size_t d, tridiagonal t, lane_set wanted, vdouble *scratch,
                                   vdouble *offset, lane_set *failed) {
    vdouble norm, inverse_norm;
    bound(d, t, scratch, &norm, &inverse_norm);
    typedef uint64_t vbits __attribute__((vector_size(SIMD_BYTES)));
    /* The bits of a double are nearly its logarithm, so this rounds log2(norm / inverse_norm) / 2.
     */
    const uint64_t one = 1023ULL << 52;
    vbits exponent = (((vbits)norm + 2 * one - (vbits)inverse_norm) / 2 + (1ULL << 51)) >> 52;
    vdouble power = (vdouble)(exponent << 52), scale = (vdouble)(2 * one - (exponent << 52));
    *offset = ((vdouble)(exponent | (vbits)vdouble_splat(0x1p52)) - (0x1p52 + 1023)) * M_LN2;
    for (size_t i = 0; i < d; i++) {
        t.diagonal[i] *= scale;
        t.below[i] *= scale;
    }

    vdouble reaches = vdouble_max(norm * scale, inverse_norm * power);
    vlong usable = (vlong)(norm * inverse_norm <= MAX_CONDITION) & (vlong)(norm > 1e-100) &
                   (vlong)(norm < 1e100);
    double reach = 0;
    *failed = 0;
    for (int lane = 0; lane < DOUBLE_LANES; lane++) {
        double needed = usable[lane] && wanted >> lane & 1 ? reaches[lane] : 0;
        reach = needed > reach ? needed : reach;
        *failed |= (lane_set)!usable[lane] << lane;
    }
    size_t shortest = 0;
    for (size_t k = 0; k + 1 < LOG_RULES; k++)
        shortest += log_rules[k].reach < reach;
    return &log_rules[shortest];
}

/* f -= the terms `first` and `first + 1` of the rule. With
 * T + s I = U D U', row i of the inverse is row i - 1 times -U[i-1,i], and a diagonal entry. */
SIMD_INLINE void subtract_two_poles(size_t d, tridiagonal t, const log_rule *rule, size_t first,
                                    vdouble *restrict f, vdouble *restrict scratch) {
    vdouble *reciprocals = scratch, *rows = scratch + 2 * d;
    const double *shifts = rule->shifts + first, *weights = rule->weights + first;
    for (size_t i = d; i-- > 0;)
        for (size_t p = 0; p < 2; p++) {
            vdouble pivot = t.diagonal[i] + shifts[p];
            if (i + 1 < d)
                pivot -= t.below[i + 1] * t.below[i + 1] * reciprocals[2 * i + 2 + p];
            reciprocals[2 * i + p] = 1 / pivot;
        }
    for (size_t i = 0; i < d; i++) {
        vdouble steps[2] = {-t.below[i] * reciprocals[2 * i], -t.below[i] * reciprocals[2 * i + 1]};
        for (size_t j = 0; j < i; j++) {
            rows[2 * j] *= steps[0];
            rows[2 * j + 1] *= steps[1];
            f[row(i) + j] -= rows[2 * j] + rows[2 * j + 1];
        }
        for (size_t p = 0; p < 2; p++) {
            rows[2 * i + p] = weights[p] * reciprocals[2 * i + p];
            if (i > 0)
                rows[2 * i + p] += steps[p] * rows[2 * i - 2 + p];
        }
        f[row(i) + i] -= rows[2 * i] + rows[2 * i + 1];
    }
}

/* Replaces `f` with M^-1 f M, which is symmetric too. Row j needs only rows j and up of f. */
SIMD_INLINE void transport(size_t d, const vdouble *restrict ratio, vdouble *restrict f,
                           vdouble *restrict scratch) {
    vdouble *reciprocals = scratch, *column = scratch + d;
    for (size_t i = 0; i < d; i++)
        reciprocals[i] = 1 / ratio[row(i) + i];
    for (size_t j = 0; j < d; j++) {
        vdouble *out = f + row(j);
        for (size_t i = 0; i <= j; i++)
            out[i] *= ratio[row(j) + j];
        for (size_t k = j + 1; k < d; k++)
            column[k] = -ratio[row(k) + j];
        size_t k = j + 1;
        for (; d > SHORT && k + 4 <= d; k += 4)
            subtract_rows(j + 1, f, k, 4, column + k, out);
        for (; k < d; k++)
            subtract_rows(j + 1, f, k, 1, column + k, out);
    }
    /* Each row is a substitution of its own, so going across the rows keeps them from waiting. */
    for (size_t i = 0; i < d; i++)
        for (size_t j = i; j < d; j++) {
            if (i > 0)
                f[row(j) + i] -= dot(i, ratio + row(i), f + row(j));
            f[row(j) + i] *= reciprocals[i];
        }
}

SIMD_INLINE void pack(size_t d, const vdouble *f, double sign, vlong kept, float *group) {
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j <= i; j++) {
            vdouble entry = f[row(i) + j] * (i == j ? sign : sign * M_SQRT2);
            vdouble_narrow(group + (row(i) + j) * LANES, (vdouble)((vlong)entry & kept));
        }
}

/* One vector of pairs, from `lane` on. `wanted` and the result count from that lane. */
SIMD_INLINE lane_set compute_vector(size_t d, operand base, operand point, size_t lane,
                                    lane_set wanted, float *forward, float *backward,
                                    vdouble *space) {
    vdouble *ratio = space, *a = ratio + row(d), *f = a + row(d), *scratch = f + row(d) + 2 * d;
    tridiagonal t = {.diagonal = f + row(d), .below = f + row(d) + d};
    load(d, base, lane, a);
    load(d, point, lane, ratio);
    divide(d, a, ratio);
    square(d, ratio, a);
    tridiagonalise(d, a, t, scratch);

    vdouble offset;
    lane_set failed;
    const log_rule *rule = centre(d, t, wanted, scratch, &offset, &failed);
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j <= i; j++)
            f[row(i) + j] = (offset + rule->constant) * (double)(i == j);
    for (size_t pole = 0; pole < rule->poles; pole += 2)
        subtract_two_poles(d, t, rule, pole, f, scratch);
    reflect_back(d, a, f, scratch);

    vlong kept = {0};
    for (int k = 0; k < DOUBLE_LANES; k++)
        kept[k] = -(int64_t)(wanted >> k & 1);
    pack(d, f, 1, kept, forward + lane);
    if (backward) {
        transport(d, ratio, f, scratch);
        pack(d, f, -1, kept, backward + lane);
    }
    return failed & wanted;
}

SIMD_INLINE lane_set compute_sized(size_t d, operand base, operand point, lane_set wanted,
                                   float *forward, float *backward, void *scratch) {
    lane_set failed = 0;
    for (size_t lane = 0; lane < LANES; lane += DOUBLE_LANES) {
        lane_set here = wanted >> lane & lanes_first(DOUBLE_LANES);
        if (here) {
            failed |= compute_vector(d, base, point, lane, here, forward, backward, scratch)
                      << lane;
            continue;
        }
        for (size_t k = 0; k < row(d); k++) {
            vdouble_narrow(forward + k * LANES + lane, (vdouble){0});
            if (backward)
                vdouble_narrow(backward + k * LANES + lane, (vdouble){0});
        }
    }
    return failed;
}

/* At small sizes the loops cost more than the arithmetic, so each gets code of its own. */
#define SIZED(d)                                                                                   \
    case d:                                                                                        \
        return compute_sized(d, base, point, wanted, forward, backward, scratch)

static lane_set compute(size_t d, operand base, operand point, lane_set wanted, float *forward,
                        float *backward, void *scratch) {
    switch (d) {
        SIZED(2);
        SIZED(3);
        SIZED(4);
        SIZED(5);
        SIZED(6);
        SIZED(7);
        SIZED(8);
        SIZED(9);
    default:
        return compute_sized(d, base, point, wanted, forward, backward, scratch);
    }
}

const log_kernel SIMD_NAME(log_kernel) = {compute};
