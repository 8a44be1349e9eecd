// Builds the graph of a modifier's formula, one operation at a time.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "opweave/onnx/model.h"

namespace opweave::runtime {

/// Integers are int64, and real numbers have the type of the scores. An integer is promoted where it meets a
/// real number. Errors name the cause; the parser adds the place.
class FormulaGraph {
 public:
  enum class Kind { kBoolean, kInteger, kReal };

  struct Term {
    std::string name;
    Kind kind;
    int position = -1;  ///< The axis, if the term is one of b, h, q and k.
  };

  explicit FormulaGraph(const std::map<std::string, Tensor>& tensors);

  Term Integer(int64_t value) { return {Constant(Tensor::From<int64_t>({}, {value})), Kind::kInteger}; }
  Term Real(double value) { return AsReal({Constant(Tensor::From<double>({}, {value})), Kind::kInteger}); }
  Term Named(const std::string& name);
  void Assign(const std::string& name, const Term& value) { names_[name] = value; }

  Term Unary(std::string_view symbol, const Term& operand);
  Term Binary(std::string_view symbol, Term left, Term right);
  Term Call(const std::string& function, std::vector<Term> arguments, const Attributes& attributes = {});
  Term Cast(const Term& value, const std::string& type);
  Term Element(const std::string& tensor, const std::vector<Term>& indices);

  Graph Finish(const Term& result);

 private:
  std::string Constant(Tensor tensor);
  std::string List(const Shape& values) {
    return Constant(Tensor::From<int64_t>({std::ssize(values)}, values));
  }
  std::string Emit(const std::string& op_type, std::vector<std::string> inputs, Attributes attributes = {},
                   const std::string& domain = {});

  Term AsReal(const Term& term);
  Kind Unify(std::string_view what, std::span<Term> terms);
  Term Position(int axis);
  Term OfTensorType(const std::string& name, int32_t element_type);
  Term AlignedWithScores(const Tensor& tensor, const std::vector<Term>& positions);
  Term CallSpec(const std::string& name, std::vector<Term> arguments, const Attributes& attributes);

  const std::map<std::string, Tensor>& tensors_;
  std::map<std::string, Term> names_;
  std::string shape_;
  Graph graph_;
};

}  // namespace opweave::runtime
