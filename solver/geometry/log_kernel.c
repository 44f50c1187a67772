#include "solver/base/simd.h"
