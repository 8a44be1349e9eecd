// Forwards to memory/scratch.h, for source compatibility.
#pragma once

#include "opweave/memory/scratch.h"
