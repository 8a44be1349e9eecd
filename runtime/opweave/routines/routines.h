// The routines that are the same on every instruction set. A spec's `template: some_name` calls SomeName;
// hot_path_templates.yaml lists the inputs and attributes that each one reads.
#pragma once

#include "opweave/base/routine_call.h"

namespace opweave::routines {

using runtime::RoutineCall;

// reshapes.cc: these copy nothing.
void PassThrough(RoutineCall& call);
void Reshape(RoutineCall& call);
void Flatten(RoutineCall& call);
void Squeeze(RoutineCall& call);
void Unsqueeze(RoutineCall& call);
void ShapeOf(RoutineCall& call);
void SizeOf(RoutineCall& call);
void OnlyGivenInput(RoutineCall& call);

// copies.cc: strided copies.
void Transpose(RoutineCall& call);
void Expand(RoutineCall& call);
void Tile(RoutineCall& call);
void Slice(RoutineCall& call);
void Concatenate(RoutineCall& call);
void Split(RoutineCall& call);
void Pad(RoutineCall& call);

// indexing.cc
void Gather(RoutineCall& call);
void GatherColumns(RoutineCall& call);
void GatherElements(RoutineCall& call);
void GatherSlices(RoutineCall& call);
void ScatterElements(RoutineCall& call);
void ScatterSlices(RoutineCall& call);

// fills.cc
void Fill(RoutineCall& call);
void Range(RoutineCall& call);
void Eye(RoutineCall& call);
void OneHot(RoutineCall& call);
void Triangle(RoutineCall& call);
void Dropout(RoutineCall& call);
void DropoutWithTypedMask(RoutineCall& call);

// scans.cc: one walk along an axis.
void ArgMax(RoutineCall& call);
void ArgMin(RoutineCall& call);
void TopK(RoutineCall& call);
void NonZero(RoutineCall& call);

// sequences.cc
void SequenceOfInputs(RoutineCall& call);
void EmptySequence(RoutineCall& call);
void SequenceAt(RoutineCall& call);
void SequenceInsert(RoutineCall& call);
void SequenceErase(RoutineCall& call);
void SequenceLength(RoutineCall& call);
void SplitToSequence(RoutineCall& call);
void ConcatenateSequence(RoutineCall& call);
void ContentOf(RoutineCall& call);
void HasContent(RoutineCall& call);

}  // namespace opweave::routines
