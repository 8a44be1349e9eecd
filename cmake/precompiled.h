// What every generated shard includes.
#pragma once

#include "opweave/dispatch/operator_kernel.h"
#include "opweave/op/contract.h"
#include "opweave/rowwise/inference.h"
#include "opweave/simd/loops.h"
