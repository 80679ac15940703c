/** @file
 *  Every encoding of the core library. Model configs are in posenc/config.h.
 */
#ifndef POSENC_POSENC_H
#define POSENC_POSENC_H

#include <posenc/alibi.h>
#include <posenc/common.h>
#include <posenc/learned.h>
#include <posenc/parts.h>
#include <posenc/plan.h>
#include <posenc/relative.h>
#include <posenc/rerope.h>
#include <posenc/rope.h>
#include <posenc/sinusoidal.h>
#include <posenc/t5.h>
#include <posenc/temperature.h>

#endif
