#include "tests/tasks/blobs.h"

#include "solver/base/random.h"
#include "solver/tasks/matching.h"

double *blobs_new(uint64_t seed, size_t count, size_t width, size_t classes, double separation) {
    double *vectors = NEW(double, count, width);
    uint64_t noise = seed;
    for (size_t i = 0; i < count; i++) {
        uint64_t centre = random_hash(random_hash(seed) + i % classes);
        for (size_t k = 0; k < width; k++)
            vectors[i * width + k] = separation * random_normal(&centre) + random_normal(&noise);
    }
    return vectors;
}

int *blobs_classes(size_t count, size_t classes) {
    int *labels = NEW(int, 1, count);
    for (size_t i = 0; i < count; i++)
        labels[i] = (int)(i % classes);
    return labels;
}

double blobs_accuracy(const int *labels, size_t count, size_t classes) {
    size_t right = 0;
    for (size_t i = 0; i < count; i++)
        right += labels[i] == (int)(i % classes);
    return (double)right / (double)count;
}

double blobs_matched_accuracy(const int *labels, size_t count, size_t classes) {
    AUTO_FREE int *truth = blobs_classes(count, classes);
    double accuracy = 0;
    CHECK_OK(matching_accuracy(labels, truth, count, &accuracy, &failure));
    return accuracy;
}

pool *threads_new(size_t count) {
    pool *threads = NULL;
    CHECK_OK(pool_new(count, &threads, &failure));
    return threads;
}
