#include "opweave/model/modifier/tile_program.h"

#include <algorithm>

#include "opweave/call/checks.h"
#include "opweave/model/modifier/tile_bounds.h"
#include "opweave/model/modifier/tile_diagonals.h"
#include "opweave/model/modifier/tile_evaluator.h"

namespace opweave::runtime {
namespace {

/// Many processors divide 32-bit numbers several times as fast as 64-bit ones.
int64_t Quotient(int64_t position, int64_t tile) {
  return position <= UINT32_MAX ? static_cast<uint32_t>(position) / static_cast<uint32_t>(tile)
                                : position / tile;
}

/// A tensor whose axes run along the given roles; an axis without one stays at its start.
TileProgram::Term TensorTerm(const TensorView& view, const std::vector<int>& roles) {
  TileProgram::Term term{
      .kind = TileProgram::Term::Kind::kTensor, .type = view.element_type, .data = view.bytes()};
  int64_t strides[kMaxRank];
  ByteStrides(view, strides);
  for (size_t axis = 0; axis < view.rank; ++axis) {
    if (roles[axis] < 0 || strides[axis] == 0) continue;
    term.strides[roles[axis]] = strides[axis];
    term.axes |= 1U << roles[axis];
  }
  return term;
}

TileProgram::Term::Meaning MeaningOf(const OperatorRow& row, int32_t input_type, int32_t type) {
  const std::string_view name = *row.domains[0] == '\0' ? row.name : "";
  if (name == "Where") return TileProgram::Term::Meaning::kWhere;
  if (!IsFloatType(type)) return TileProgram::Term::Meaning::kOther;
  if (name == "Add" || name == "Sum") return TileProgram::Term::Meaning::kSum;
  return (name == "Cast" || name == "CastLike") && IsFloatType(input_type)
             ? TileProgram::Term::Meaning::kSameNumber
             : TileProgram::Term::Meaning::kOther;
}

/// Whether its result depends only on the difference of its two inputs.
bool TakesDifference(const OperatorRow& row) {
  constexpr std::string_view kNames[] = {"Sub", "Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Equal"};
  return *row.domains[0] == '\0' && std::ranges::count(kNames, row.name) > 0;
}

}  // namespace

TileProgram::TileProgram(const Program& program, Program::Values captured, const TileGeometry& geometry,
                         const KernelContext& context)
    : geometry_(geometry),
      tile_counts_{geometry.shape[0], geometry.shape[1], DivideUp(geometry.shape[2], geometry.tile_queries),
                   DivideUp(geometry.shape[3], geometry.tile_keys)},
      run_(program, captured, geometry, context),
      result_(Lower(run_.result(), {kBatch, kHead, kQuery, kKey})) {
  CacheUniformityOf(result_);
  for (const Term& term : terms_) {
    if (term.meaning == Term::Meaning::kOther) continue;
    for (const size_t input : term.step.inputs) CacheUniformityOf(input);
  }
}

std::unique_ptr<TileWorker> TileProgram::NewWorker() const { return std::make_unique<TileEvaluator>(*this); }

size_t TileProgram::Lower(const Value* value, Roles roles) {
  const Shape& shape = value->tensor().shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) roles[axis] = shape[axis] == 1 ? -1 : roles[axis];
  if (const auto found = lowered_.find({value, roles}); found != lowered_.end()) return found->second;

  const Deferred* deferred = run_.Find(value);
  size_t index = 0;
  if (deferred == nullptr || deferred->computed != nullptr) {
    index = Add(TensorTerm(HostView((deferred != nullptr ? deferred->computed : value)->tensor()), roles));
  } else if (deferred->kind == Deferred::Kind::kScores) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != 1 && roles[axis] != static_cast<int>(axis))
        throw Obstacle{"it moves scores to other places"};
    }
    index = Add(
        {.kind = Term::Kind::kScores, .type = value->element_type(), .axes = 0b1111, .reads_scores = true});
  } else if (deferred->kind == Deferred::Kind::kView) {
    Roles source(deferred->inputs[0]->tensor().shape().size(), -1);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (deferred->source_axes[axis] >= 0) source[deferred->source_axes[axis]] = roles[axis];
    }
    index = Lower(deferred->inputs[0], source);
  } else {
    index = deferred->kind == Deferred::Kind::kLookup
                ? LowerLookup(*deferred, roles)
                : LowerElementwise(*deferred, value->element_type(), roles);
  }
  return lowered_[{value, roles}] = index;
}

/// For an operand that broadcasts, and so has the last of the roles.
size_t TileProgram::LowerAligned(const Value* value, const Roles& roles) {
  return Lower(value, Roles(roles.end() - std::ssize(value->tensor().shape()), roles.end()));
}

size_t TileProgram::LowerElementwise(const Deferred& deferred, int32_t type, const Roles& roles) {
  const SpecNode& node = *deferred.kernel;
  const OperatorRow& row = node.row();
  std::vector<TensorView> views;
  views.reserve(deferred.inputs.size());
  for (const Value* input : deferred.inputs)
    views.push_back(input != nullptr ? input->tensor().view() : TensorView{});
  const VariantRow& variant = node.bound().SelectVariant(views, node.attributes().values());
  BlockStep step{node.bound().LoopOf(variant), node.LoopAttributes(0, true), {}, {}};
  for (size_t input = 0; input < deferred.inputs.size(); ++input) {
    const Value* value = deferred.inputs[input];
    if (uint64_t storage = 0; value == nullptr)
      value = &defaults_.emplace_back(
          Tensor::CopyOf(DefaultInput(row.inputs[input], variant.types[input], storage)));
    step.inputs.push_back(LowerAligned(value, roles));
  }
  for (size_t output = 0; output < row.outputs.size(); ++output)
    step.outputs.push_back(
        output == deferred.output ? 0 : Add({.kind = Term::Kind::kDiscarded, .type = kUint64}));
  if (!row.is_variadic()) return AddStep(deferred, type, std::move(step));

  // A variadic formula takes two at a time.
  const std::vector<size_t> operands = std::move(step.inputs);
  size_t total = operands[0];
  for (size_t next = 1; next < operands.size(); ++next) {
    step.inputs = {total, operands[next]};
    step.attributes =
        node.LoopAttributes(deferred.inputs[1] != nullptr ? operands.size() : 1, next + 1 == operands.size());
    total = AddStep(deferred, type, step);
  }
  return total;
}

size_t TileProgram::AddStep(const Deferred& deferred, int32_t type, BlockStep step) {
  const int32_t input_type = terms_[step.inputs[0]].type;
  const Term::Meaning meaning = MeaningOf(deferred.kernel->row(), input_type, type);
  if (meaning == Term::Meaning::kSameNumber && input_type == type) return step.inputs[0];
  step.outputs[deferred.output] = terms_.size();
  const bool follows_diagonals =
      FollowsDiagonals(TakesDifference(deferred.kernel->row()), step.inputs, *this);
  return Add({.kind = Term::Kind::kStep,
              .type = type,
              .step = std::move(step),
              .meaning = meaning,
              .rule = IntervalRuleOf(deferred.kernel->row(), input_type, type),
              .follows_diagonals = follows_diagonals});
}

size_t TileProgram::LowerLookup(const Deferred& deferred, const Roles& roles) {
  const TensorView table = HostView(deferred.inputs[0]->tensor());
  const auto first = roles.begin() + static_cast<ptrdiff_t>(deferred.axis);
  const auto last = first + std::ssize(deferred.inputs[1]->tensor().shape());
  Roles table_roles(roles.begin(), first);
  table_roles.push_back(-1);
  table_roles.insert(table_roles.end(), last, roles.end());
  Term term = TensorTerm(table, table_roles);
  int64_t strides[kMaxRank];
  ByteStrides(table, strides);
  term.kind = Term::Kind::kLookup;
  term.table_length = table.dims[deferred.axis];
  term.table_stride = strides[deferred.axis];
  term.step.inputs = {Lower(deferred.inputs[1], Roles(first, last))};
  return Add(std::move(term));
}

size_t TileProgram::Add(Term term) {
  constexpr size_t kMaxTerms = 2000;
  if (terms_.size() == kMaxTerms) throw Obstacle{"it has too many steps"};
  if (term.kind == Term::Kind::kTensor) term.rule = IntervalRuleOf(term, geometry_);
  term.is_bounded = term.rule != IntervalRule::kNone;
  for (const size_t input : term.step.inputs) {
    term.is_bounded = term.is_bounded && terms_[input].is_bounded;
    term.axes |= terms_[input].axes;
    term.reads_scores = term.reads_scores || terms_[input].reads_scores;
  }
  terms_.push_back(std::move(term));
  return terms_.size() - 1;
}

void TileProgram::CacheUniformityOf(size_t index) {
  Term& term = terms_[index];
  const auto [batch, heads, queries, keys] = geometry_.shape;
  if (term.reads_scores || term.is_bounded || term.uniformity_cache ||
      (term.Varies(kBatch) ? batch : 1) * (term.Varies(kHead) ? heads : 1) == batch * heads)
    return;
  if (queries == 0 || keys == 0 || batch * heads == 0) return;
  const int64_t count = CacheIndexOf(term, {batch - 1, heads - 1, queries - 1, 1, keys - 1, 1}) + 1;
  term.uniformity_cache.reset(new std::atomic<Uniformity>[count]());
}

int64_t TileProgram::CacheIndexOf(const Term& term, const ScoreTile& tile) const {
  const int64_t places[] = {tile.batch, tile.head, Quotient(tile.first_query, geometry_.tile_queries),
                            Quotient(tile.first_key, geometry_.tile_keys)};
  int64_t index = 0;
  for (const Axis axis : {kBatch, kHead, kQuery, kKey}) {
    if (term.Varies(axis)) index = index * tile_counts_[axis] + places[axis];
  }
  return index;
}

}  // namespace opweave::runtime
