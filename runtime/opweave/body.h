// All that the C++ body of a spec needs: its call, the facts of its outputs, and Fail for bad input.
#pragma once

#include "opweave/base/error.h"
#include "opweave/base/routine_call.h"
#include "opweave/memory/scratch.h"
#include "opweave/op/inputs.h"
#include "opweave/op/outputs.h"
