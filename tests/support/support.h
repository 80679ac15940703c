/* All that a test program needs: cmocka, the library and the helpers of this folder. */
#ifndef TESTS_SUPPORT_SUPPORT_H
#define TESTS_SUPPORT_SUPPORT_H

#include "checks.h"
#include "dtype.h"
#include "encoders.h"
#include "guarded.h"
#include "harness.h"
#include "placement.h"
#include "random.h"
#include "tensor.h"

#include <posenc/posenc.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

#endif
