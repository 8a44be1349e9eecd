// Changes models field by field, since most changes of their bytes end in the parser.
#include <algorithm>
#include <cstring>
#include <random>

#include "opweave/core.h"
#include "wire.pb.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace opweave {
namespace {

constexpr int64_t kLengths[] = {
    0, 1, 1, 2, 3, 4, 7, 8, 17, 33, 64, 65, 130, 1 << 16, int64_t{1} << 31, int64_t{1} << 40};
constexpr int64_t kNumbers[] = {0,
                                1,
                                2,
                                3,
                                4,
                                5,
                                7,
                                9,
                                10,
                                64,
                                65,
                                -1,
                                -2,
                                -3,
                                -5,
                                1000,
                                INT32_MAX,
                                INT32_MIN,
                                int64_t{1} << 32,
                                int64_t{1} << 45,
                                int64_t{1} << 62,
                                INT64_MAX,
                                INT64_MIN};

class Mutator {
 public:
  Mutator(wire::Model& model, unsigned seed) : model_(model), random_(seed) {
    Collect(*model.mutable_graph());
    for (wire::Function& function : *model.mutable_functions()) {
      for (wire::Node& node : *function.mutable_node()) Collect(node);
    }
  }

  void Mutate() {
    const size_t choice = Below(21);
    if (choice >= 18 && !nodes_.empty()) return AddAttribute(*Pick(nodes_));
    if (choice < 7 && !tensors_.empty()) return Change(*Pick(tensors_));
    if (choice < 10 && !attributes_.empty()) return Change(*Pick(attributes_));
    if (choice < 13 && !nodes_.empty()) return Change(*Pick(nodes_));
    if (choice == 13 && !tensors_.empty()) return ChangeAllAlike(*Pick(tensors_));
    if (choice >= 16 && !tensors_.empty()) return MakeExtreme(*Pick(tensors_));
    // Without inputs, everything is constant and runs at load.
    if (choice == 14) return model_.mutable_graph()->clear_input();
    for (wire::OpsetImport& opset : *model_.mutable_opset_import())
      opset.set_version(static_cast<int64_t>(Below(30)));
  }

  /// Appends another model, and has one of its nodes read a value of this one.
  void Graft(wire::Model& other) {
    if (other.graph().node().empty()) return;
    wire::Node& node = Pick(*other.mutable_graph()->mutable_node());
    if (!node.input().empty()) Pick(*node.mutable_input()) = Pick(names_);
    if (Below(2) == 0) model_.mutable_graph()->clear_output();
    model_.MergeFrom(other);
  }

 private:
  size_t Below(size_t count) { return random_() % count; }

  template <class List>
  std::ranges::range_reference_t<List> Pick(List& list) {
    return *std::next(std::begin(list), static_cast<int>(Below(std::size(list))));
  }

  void Collect(wire::Graph& graph) {
    for (wire::Tensor& tensor : *graph.mutable_initializer()) {
      tensors_.push_back(&tensor);
      names_.push_back(tensor.name());
    }
    for (wire::Node& node : *graph.mutable_node()) Collect(node);
  }

  void Collect(wire::Node& node) {
    nodes_.push_back(&node);
    names_.insert(names_.end(), node.output().begin(), node.output().end());
    for (wire::Attribute& attribute : *node.mutable_attribute()) {
      attributes_.push_back(&attribute);
      if (attribute.has_t()) tensors_.push_back(attribute.mutable_t());
      if (attribute.has_g()) Collect(*attribute.mutable_g());
    }
  }

  template <class List, class Values>
  void ChangeList(List& list, Values& values) {
    const size_t choice = list.empty() ? 0 : Below(4);
    if (choice == 1) return list.RemoveLast();
    (choice == 0 ? *list.Add() : Pick(list)) = Pick(values);
    if (choice == 0) list.SwapElements(list.size() - 1, static_cast<int>(Below(list.size())));
  }

  /// Makes the data as long as the shape says, if that is short.
  static void Fit(wire::Tensor& tensor) {
    double count = 1;
    for (const int64_t dim : tensor.dims()) count *= static_cast<double>(dim);
    if (!(count >= 0 && count <= 2048)) return;
    if (tensor.data_type() == runtime::kString) {
      tensor.clear_raw_data();
      tensor.clear_string_data();
      while (tensor.string_data_size() < count)
        tensor.add_string_data(std::to_string(tensor.string_data_size()));
    } else {
      const size_t bits =
          runtime::ElementSize(tensor.data_type()) > 0 ? runtime::InfoOf(tensor.data_type()).bits : 0;
      std::string& data = *tensor.mutable_raw_data();
      const std::string before = data.empty() ? std::string(1, 0) : data;
      // Zeros would hide what goes wrong with other values.
      const size_t bytes = (static_cast<size_t>(count) * bits + 7) / 8;
      while (data.size() < bytes) data += before;
      data.resize(bytes);
    }
  }

  void Change(wire::Tensor& tensor) {
    std::string& data = *tensor.mutable_raw_data();
    const size_t width = runtime::ElementSize(tensor.data_type());
    if (Below(2) == 0 && width - 1 < sizeof(int64_t) && data.size() >= width) {
      std::memcpy(&data[Below(data.size() / width) * width], &Pick(kNumbers), width);
    } else {
      ChangeList(*tensor.mutable_dims(), kLengths);
      Fit(tensor);
    }
  }

  /// Changes one length, or one type, wherever it occurs, so that operands still agree.
  void ChangeAllAlike(const wire::Tensor& example) {
    const bool changes_type = example.dims().empty() || Below(3) == 0;
    const int64_t before = changes_type ? example.data_type() : Pick(example.dims());
    const int64_t after = changes_type ? static_cast<int64_t>(Below(27)) : Pick(kLengths);
    for (wire::Tensor* tensor : tensors_) {
      if (!changes_type)
        std::replace(tensor->mutable_dims()->begin(), tensor->mutable_dims()->end(), before, after);
      if (changes_type && tensor->data_type() == before) tensor->set_data_type(static_cast<int32_t>(after));
      Fit(*tensor);
    }
    for (wire::Value& input : *model_.mutable_graph()->mutable_input()) {
      if (!input.type().has_tensor_type()) continue;
      wire::TensorType& type = *input.mutable_type()->mutable_tensor_type();
      if (changes_type && type.elem_type() == before) type.set_elem_type(static_cast<int32_t>(after));
      if (changes_type || !type.has_shape()) continue;
      for (wire::Dimension& dim : *type.mutable_shape()->mutable_dim()) {
        if (dim.has_dim_value() && dim.dim_value() == before) dim.set_dim_value(after);
      }
    }
  }

  /// Gives the tensors of one rank the highest rank, or a vast axis and an empty one, which need no data.
  void MakeExtreme(const wire::Tensor& example) {
    const int rank = example.dims_size();
    const bool is_deep = rank == 0 || Below(4) == 0;
    const auto vast = static_cast<int>(Below(std::max(rank, 1)));
    const auto empty = static_cast<int>(Below(std::max(rank, 1)));
    const int64_t length = int64_t{1} << (20 + Below(30));
    for (wire::Tensor* tensor : tensors_) {
      if (tensor->dims_size() != rank || Below(8) == 0) continue;
      if (is_deep) {
        tensor->mutable_dims()->Resize(std::max<int>(rank, runtime::kMaxRank), 1);
      } else {
        tensor->set_dims(vast, length);
        tensor->set_dims(empty, 0);
        Fit(*tensor);
      }
    }
  }

  void Change(wire::Attribute& attribute) {
    attribute.set_i(Pick(kNumbers));
    attribute.set_f(static_cast<float>(Pick(kNumbers)) / static_cast<float>(Below(3)));
    ChangeList(*attribute.mutable_ints(), kNumbers);
    const float reals[] = {attribute.f(), 0.5F, 1};
    if (!attribute.floats().empty()) ChangeList(*attribute.mutable_floats(), reals);
    if (!attribute.strings().empty()) {
      const std::string texts[] = {"", Pick(attribute.strings())};
      ChangeList(*attribute.mutable_strings(), texts);
    }
  }

  /// Gives a node one of the attributes that its operator has, with a value of the right kind.
  void AddAttribute(wire::Node& node) {
    // The codes of ONNX's AttributeProto.
    enum Type { kFloat = 1, kInt = 2, kString = 3, kFloats = 6, kInts = 7 };
    using runtime::AttributeKind;
    const auto* entry = runtime::KernelDispatchTable().Find(node.domain(), node.op_type(),
                                                            1 + static_cast<int64_t>(Below(40)));
    if (entry == nullptr || entry->row == nullptr || entry->row->attributes.size() == 0) return;
    const runtime::AttributeRow& row = entry->row->attributes[Below(entry->row->attributes.size())];
    const auto found =
        std::ranges::find(*node.mutable_attribute(), std::string(row.name), &wire::Attribute::name);
    wire::Attribute& attribute = found != node.mutable_attribute()->end() ? *found : *node.add_attribute();
    attribute.set_name(row.name);
    if (row.kind == AttributeKind::kFloats) attribute.add_floats(1);
    Change(attribute);
    if (row.choices.size() > 0) {
      attribute.set_type(kString);
      attribute.set_s(row.choices[Below(row.choices.size())]);
    } else if (row.kind == AttributeKind::kInts || row.kind == AttributeKind::kFloats) {
      attribute.set_type(row.kind == AttributeKind::kInts ? kInts : kFloats);
    } else if (!row.is_array()) {
      attribute.set_type(row.kind == AttributeKind::kFloat ? kFloat : kInt);
    }
  }

  void Change(wire::Node& node) {
    static const auto kEntries = runtime::KernelDispatchTable().Entries();
    const size_t choice = Below(4);
    if (choice == 0) {
      const runtime::DispatchEntry& entry = *Pick(kEntries);
      node.set_op_type(entry.name);
      return node.set_domain(entry.domain);
    }
    std::string new_names[] = {"", Concat("v", random_())};
    choice == 1 ? ChangeList(*node.mutable_output(), new_names) : ChangeList(*node.mutable_input(), names_);
  }

  wire::Model& model_;
  std::minstd_rand random_;
  std::vector<std::string> names_ = {""};
  std::vector<wire::Tensor*> tensors_;
  std::vector<wire::Attribute*> attributes_;
  std::vector<wire::Node*> nodes_;
};

bool Read(const uint8_t* data, size_t size, wire::Model& model) {
  return model.ParseFromArray(data, static_cast<int>(size));
}

/// The model's size, or 0 if it does not fit.
size_t Write(const wire::Model& model, uint8_t* data, size_t max_size) {
  return model.SerializeToArray(data, static_cast<int>(max_size)) ? model.ByteSizeLong() : 0;
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  wire::Model model;
  if (seed % 5 == 0 || !Read(data, size, model)) return LLVMFuzzerMutate(data, size, max_size);
  Mutator(model, seed).Mutate();
  return Write(model, data, max_size);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size, const uint8_t* second,
                                            size_t second_size, uint8_t* data, size_t max_size,
                                            unsigned seed) {
  // Otherwise the inputs grow until most have a broken node somewhere, and few reach a kernel.
  constexpr size_t kMostJoinedBytes = 2048;
  wire::Model model;
  wire::Model other;
  if (first_size + second_size > kMostJoinedBytes) return 0;
  if (!Read(first, first_size, model) || !Read(second, second_size, other)) return 0;
  Mutator(model, seed).Graft(other);
  return Write(model, data, max_size);
}

}  // namespace opweave
