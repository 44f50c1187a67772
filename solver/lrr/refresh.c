/* Computing a dictionary's missing logarithms, and the rows that it does not hold. */
#include "solver/lrr/slots.h"

static spdlrr_status fill(dictionary *atoms, size_t worker, size_t bases, size_t points,
                          tile_request request, spdlrr_error *error) {
    size_t count = 0;
    request.d = atoms->d;
    request.bases = operand_group(atoms->d, atoms->factors, bases);
    request.points = operand_group(atoms->d, atoms->factors, points);
    TRY(tile_fill(atoms->logarithms, worker, &request, &count, error));
    atoms->computed += count;
    return SPDLRR_OK;
}

static double *spread_of(const dictionary *atoms, size_t bases, size_t points) {
    return &atoms->spreads[(bases - atoms->first) * atoms->capacity + points];
}

/* The cap keeps a few very distant points, such as a covered lens, from raising lambda. */
static double tile_spread(const dictionary *atoms, size_t bases, size_t points, const float *tile) {
    float squares[TILE_ENTRY], cap = 5 * (float)atoms->d;
    double sums[LANES] = {0}, sum = 0;
    atoms->kernel->squares(atoms->m, tile, squares);
    for (size_t point = 0; point < size_min(LANES, atoms->size - points * LANES); point++)
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += squares[point * LANES + lane] < cap ? squares[point * LANES + lane] : cap;
    for (size_t lane = 0; lane < size_min(LANES, atoms->size - bases * LANES); lane++)
        sum += sums[lane];
    return sum;
}

typedef struct refresh_job {
    dictionary *atoms;
    uint32_t (*tiles)[2]; /* the groups of bases and of points */
} refresh_job;

static spdlrr_status refresh_tile(void *argument, size_t item, size_t worker, spdlrr_error *error) {
    const refresh_job *job = argument;
    dictionary *atoms = job->atoms;
    size_t bases = job->tiles[item][0], points = job->tiles[item][1];
    slot_group rows = atoms->groups[bases], columns = atoms->groups[points];
    tile_request request = {.tile = slots_tile(atoms, bases, points)};
    if (points != bases && slots_held(atoms, points))
        request.mirror = slots_tile(atoms, points, bases);
    request.rows = rows.stale;
    request.columns = columns.used;
    TRY(fill(atoms, worker, bases, points, request, error));
    request.rows = rows.used & ~rows.stale;
    request.columns = columns.stale;
    TRY(fill(atoms, worker, bases, points, request, error));

    double spread = tile_spread(atoms, bases, points, request.tile);
    *spread_of(atoms, bases, points) = spread;
    if (request.mirror)
        *spread_of(atoms, points, bases) = spread;
    return SPDLRR_OK;
}

spdlrr_status dictionary_refresh(dictionary *atoms, spdlrr_error *error) {
    TRY(slots_compact(atoms, error));
    size_t groups = slots_groups(atoms), count = 0;
    AUTO_FREE void *list = NEW(uint32_t, 2 * size_min(atoms->held, groups), groups);
    if (!list)
        return FAIL_MEMORY(error);
    bool cold = true;
    for (size_t group = 0; group < groups; group++)
        cold = cold && atoms->groups[group].stale == atoms->groups[group].used;
    if (cold)
        TRY(dictionary_prepare(atoms, atoms->size, error));
    refresh_job job = {atoms, list};
    for (size_t bases = atoms->first; bases < groups && slots_held(atoms, bases); bases++)
        for (size_t points = 0; points < groups; points++) {
            bool mirrored = points < bases && slots_held(atoms, points);
            if (!mirrored && (atoms->groups[bases].changed || atoms->groups[points].changed)) {
                job.tiles[count][0] = (uint32_t)bases;
                job.tiles[count++][1] = (uint32_t)points;
            }
        }
    TRY(pool_run(atoms->threads, count, refresh_tile, &job, error));
    /* Nothing is written to a fresh dictionary, so dictionary_save may run beside a solve. */
    for (size_t group = 0; group < groups; group++)
        if (atoms->groups[group].changed)
            atoms->groups[group] = (slot_group){.used = atoms->groups[group].used};
    return SPDLRR_OK;
}

spdlrr_status slots_row(dictionary *atoms, size_t group, size_t worker, float **scratch,
                        const float **tiles, spdlrr_error *error) {
    if (slots_held(atoms, group)) {
        *tiles = slots_tile(atoms, group, 0);
        return SPDLRR_OK;
    }
    if (!*scratch)
        *scratch = NEW(float, 1, slots_row_size(atoms));
    if (!*scratch)
        return FAIL_MEMORY(error);
    for (size_t points = 0; points < slots_groups(atoms); points++) {
        tile_request request = {.rows = atoms->groups[group].used,
                                .columns = atoms->groups[points].used,
                                .tile = *scratch + points * atoms->m * TILE_ENTRY};
        TRY(fill(atoms, worker, group, points, request, error));
    }
    *tiles = *scratch;
    return SPDLRR_OK;
}

/* Distances are symmetric, so a row that is not held computes only what no other row knows. */
static bool mirror_known(const dictionary *atoms, size_t bases, size_t points) {
    return !slots_held(atoms, bases) && points >= atoms->first && points < bases;
}

static spdlrr_status spread_row(void *argument, size_t item, size_t worker, spdlrr_error *error) {
    dictionary *atoms = argument;
    size_t bases = atoms->first + item;
    if (slots_held(atoms, bases))
        return SPDLRR_OK;
    AUTO_FREE float *tile = NEW(float, atoms->m, TILE_ENTRY);
    if (!tile)
        return FAIL_MEMORY(error);
    for (size_t points = 0; points < slots_groups(atoms); points++) {
        if (mirror_known(atoms, bases, points))
            continue;
        tile_request request = {
            .rows = atoms->groups[bases].used, .columns = atoms->groups[points].used, .tile = tile};
        TRY(fill(atoms, worker, bases, points, request, error));
        *spread_of(atoms, bases, points) = tile_spread(atoms, bases, points, tile);
    }
    return SPDLRR_OK;
}

spdlrr_status slots_spread(dictionary *atoms, double *sum, spdlrr_error *error) {
    size_t groups = slots_groups(atoms), owned = slots_owned(atoms);
    TRY(pool_run(atoms->threads, owned, spread_row, atoms, error));
    *sum = 0;
    for (size_t bases = atoms->first; bases < atoms->first + owned; bases++)
        for (size_t points = 0; points < groups; points++)
            *sum += mirror_known(atoms, bases, points) ? *spread_of(atoms, points, bases)
                                                       : *spread_of(atoms, bases, points);
    return SPDLRR_OK;
}
