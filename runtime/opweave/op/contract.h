// The contract of a handwritten operator. The generator declares a struct for its spec, with its attributes
// and the positions of its operands, and one source file defines these functions of it:
//
//   Infer    Checks the arguments, and describes the outputs as far as they are known. It may be asked before
//            a run, when some lengths and elements are unknown, and must then refuse only what can never run.
//            Every run calls it first.
//   Prepare  Only if the spec has `prepacks`. Makes a State once for a node, from its attributes and those
//            inputs, if they are all constant. Their types have been checked, but not their shapes. It may
//            return null. Where there is a State, Run gets it, and those inputs have only a type and a shape.
//   Run      Makes the outputs, for arguments that Infer has accepted.
//
// All three report bad input with Fail, and may be called from several threads at once.
#pragma once

#include <memory>

#include "opweave/base/error.h"
#include "opweave/op/arguments.h"
#include "opweave/op/context.h"
#include "opweave/op/inputs.h"
#include "opweave/op/outputs.h"

namespace opweave::ops {

/// The entries of an operator's RoutineRow.
template <class Op>
struct Entries {
  static void Infer(const Inputs& inputs, const AttributeValue* attributes, OutputFacts& outputs) {
    Op::Infer(Op::Attributes::From(attributes), inputs, outputs);
  }

  static std::shared_ptr<const void> Prepare(const Inputs& constants, const AttributeValue* attributes,
                                             InstructionSet instruction_set) {
    return Op::Prepare(instruction_set, Op::Attributes::From(attributes), constants);
  }

  static void Run(RoutineCall& call) {
    const auto attributes = Op::Attributes::From(call.attributes());
    const Inputs inputs(call);
    OutputFacts::Entry inferred[Op::kDeclaredOutputs];
    OutputFacts facts(inferred, call.output_count());
    Op::Infer(attributes, inputs, facts);
    Outputs outputs(call, inferred);
    if constexpr (requires { typename Op::State; }) {
      Op::Run(Context(call), static_cast<const typename Op::State*>(call.state()), attributes, inputs,
              outputs);
    } else {
      Op::Run(Context(call), attributes, inputs, outputs);
    }
  }
};

}  // namespace opweave::ops
