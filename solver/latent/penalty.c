/* rLRR's terms beta/2 tr(Z H Z') and gamma/2 tr(L X H X' L') in the bases of problem.h:
 *
 *   samples as rows of T      tr(A' H A)    tr(B' S G S B)    with G = V' H V
 *   samples as columns of T   tr(B G B')    tr(A S G S A')    with G = U' H U
 *
 * G is at most |H| times the identity, which gives each form a diagonal bound. */
#include <cblas.h>

#include "solver/latent/problem.h"

/* What smoothness may cost a direction that varies freely between neighbours, beside the 1 that it
 * costs in the nuclear norm. */
#define DEFAULT_SMOOTHING 0.1

static spdlrr_status build_graph(pool *threads, const latent_input *input, size_t k, graph **edges,
                                 spdlrr_error *error) {
    AUTO(neighbours) neighbours *near = NULL;
    if (input->points)
        TRY(neighbours_of_points(threads, input->dimension, input->points, input->count, k, &near,
                                 error));
    else
        TRY(neighbours_of_vectors(threads, input->vectors, input->count, input->length, k, &near,
                                  error));
    return graph_from_neighbours(near, edges, error);
}

/* A bound on |H|: the largest d_i + (sum over neighbours of w_ij d_j) / d_i, which is Gershgorin's
 * bound on the similar matrix D^-1 H D. */
static double laplacian_bound(const graph *edges) {
    double bound = 0;
    for (size_t i = 0; i < edges->count; i++) {
        double around = 0;
        for (size_t edge = edges->starts[i]; edge < edges->starts[i + 1]; edge++)
            around += edges->weights[edge] * edges->degrees[edges->targets[edge]];
        if (around > 0)
            bound = fmax(bound, edges->degrees[i] + around / edges->degrees[i]);
    }
    return bound;
}

static spdlrr_status reduce_laplacian(pool *threads, const latent_problem *problem, double *reduced,
                                      spdlrr_error *error) {
    size_t count = problem->edges->count, side = problem->side;
    AUTO_FREE double *image = NEW(double, count, side);
    AUTO_FREE double *turned = NEW(double, side, side);
    if (!image || !turned)
        return FAIL_MEMORY(error);
    matrix_transpose(side, side, problem->right, turned);
    const double *basis = problem->turned ? turned : problem->left;
    graph_apply_laplacian(problem->edges, basis, side, image);
    return parallel_multiply(threads, ARITHMETIC_DOUBLE, PRODUCT_AtB, side, side, count, basis,
                             image, reduced, error);
}

spdlrr_status penalties_prepare(pool *threads, const latent_input *input,
                                const latent_settings *settings, latent_problem *problem,
                                spdlrr_error *error) {
    TRY(build_graph(threads, input, settings->neighbours, &problem->edges, error));
    size_t side = problem->side;
    penalty *on_z = &problem->penalties[problem->z], *on_l = &problem->penalties[problem->l];
    on_z->bounds = NEW(double, 1, side);
    on_l->bounds = NEW(double, 1, side);
    on_l->form = NEW(double, side, side);
    if (!on_z->bounds || !on_l->bounds || !on_l->form)
        return FAIL_MEMORY(error);
    TRY(reduce_laplacian(threads, problem, on_l->form, error));
    if (problem->turned && !(on_z->form = array_copy(on_l->form, side * side * sizeof(double))))
        return FAIL_MEMORY(error);

    /* The defaults weigh the two terms alike for a direction of typical strength. */
    double degree = cblas_dasum((int)input->count, problem->edges->degrees, 1) / input->count;
    double weight = degree > 0 ? DEFAULT_SMOOTHING / degree : 0;
    on_z->weight = settings->beta < 0 ? weight : settings->beta;
    on_l->weight = settings->gamma < 0 ? weight / (problem->typical * problem->typical)
                                       : settings->gamma * problem->unit * problem->unit;
    double bound = laplacian_bound(problem->edges);
    const double *values = problem->values;
    for (size_t i = 0; i < side; i++) {
        on_z->bounds[i] = on_z->weight * bound;
        on_l->bounds[i] = on_l->weight * bound * values[i] * values[i];
        for (size_t j = 0; j < side; j++)
            on_l->form[i * side + j] *= values[i] * values[j];
    }
    return SPDLRR_OK;
}

spdlrr_status penalty_gradient(pool *threads, arithmetic mode, const latent_problem *problem,
                               latent_part part, const double *x, double *gradient,
                               spdlrr_error *error) {
    const penalty *term = &problem->penalties[part];
    size_t rows = part_rows(problem, part), side = problem->side;
    if (!term->form)
        graph_apply_laplacian(problem->edges, x, side, gradient);
    else
        TRY(parallel_multiply(threads, mode, PRODUCT_AB, rows, side, side,
                              problem->turned ? x : term->form, problem->turned ? term->form : x,
                              gradient, error));
    cblas_dscal((int)(rows * side), term->weight, gradient, 1);
    return SPDLRR_OK;
}
