// The readers of op/arguments.h, for users' bodies that include them by this path. Each takes a RoutineCall
// as its inputs.
#pragma once

#include "opweave/base/window.h"
#include "opweave/op/arguments.h"

namespace opweave::routines {

using namespace runtime;

using ops::AxisSet;
using ops::CheckSplit;
using ops::Contains;
using ops::DistinctAxisSet;
using ops::IntegerList;
using ops::ReadInteger;
using ops::ReadReal;
using ops::RequireOneElement;

}  // namespace opweave::routines
