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
// If the spec has `cuda: true`, a header of the same name in cuda/opweave/cuda/ops defines one more:
//
//   RunOnCuda  Run for one main type T, which only queues work on the launch's stream. Infer has run on the
//              host, so each input whose elements it reads must be `host: true`. There is no State.
//
// All report bad input with Fail, and may be called from several threads at once.
#pragma once

#include <memory>

#include "opweave/base/error.h"
#include "opweave/op/arguments.h"
#include "opweave/op/context.h"
#include "opweave/op/inputs.h"
#include "opweave/op/outputs.h"

namespace opweave::cuda {
struct Launch;
}  // namespace opweave::cuda

namespace opweave::ops {

/// The entries of an operator's RoutineRow, and of its CUDA kernels.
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
    InferAnd(call, [&call](const auto& attributes, const Inputs& inputs, Outputs& outputs) {
      if constexpr (requires { typename Op::State; }) {
        Op::Run(Context(call), static_cast<const typename Op::State*>(call.state()), attributes, inputs,
                outputs);
      } else {
        Op::Run(Context(call), attributes, inputs, outputs);
      }
    });
  }

  template <class T>
  static void RunOnCuda(RoutineCall& call, const cuda::Launch& launch) {
    InferAnd(call, [&launch](const auto& attributes, const Inputs& inputs, Outputs& outputs) {
      Op::template RunOnCuda<T>(launch, attributes, inputs, outputs);
    });
  }

 private:
  template <class Action>
  static void InferAnd(RoutineCall& call, const Action& run) {
    const auto attributes = Op::Attributes::From(call.attributes());
    const Inputs inputs(call);
    OutputFacts::Entry inferred[Op::kDeclaredOutputs];
    OutputFacts facts(inferred, call.output_count());
    Op::Infer(attributes, inputs, facts);
    Outputs outputs(call, inferred);
    run(attributes, inputs, outputs);
  }
};

}  // namespace opweave::ops
