// Everything in opweave::core: tensors, dispatch, models and tuning. It declares no operator.
#pragma once

#include "opweave/base/error.h"
#include "opweave/base/tensor.h"
#include "opweave/dispatch/dispatch_table.h"
#include "opweave/dispatch/library_loader.h"
#include "opweave/dispatch/operator_kernel.h"
#include "opweave/model/explain.h"
#include "opweave/model/modifier/formula_modifier.h"
#include "opweave/model/session.h"
#include "opweave/platform/instruction_set.h"
#include "opweave/platform/thread_pool.h"
#include "opweave/tuning/cache.h"
#include "opweave/tuning/crossover.h"
#include "opweave/tuning/registry.h"
