// Another path to memory/scratch.h.
#pragma once

#include "opweave/memory/scratch.h"
