#include "opweave/ops/image/image_decoder.h"

#include <utility>

#include "opweave/external/images.h"

namespace opweave::ops {

void ImageDecoderOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  if (inputs[kEncodedStream].rank != 1)
    Fail("encoded_stream must be a list of bytes, but has shape ", DimsText(inputs[kEncodedStream].shape()));
  const int64_t shape[] = {kUnknown, kUnknown,
                           attributes.pixel_format == Attributes::PixelFormat::kGrayscale ? 1 : 3};
  outputs.Set(kImage, kUint8, shape);
}

void ImageDecoderOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                         Outputs& outputs) {
  const TensorView& file = inputs[kEncodedStream];
  Tensor image = external::DecodeImage({file.as<uint8_t>(), static_cast<size_t>(file.size())});
  if (image.element_type() == kUndefinedType) image = context.NewTensor(kUint8, Shape{0, 0, 3});
  const std::span pixels = image.mutable_values<uint8_t>();
  if (attributes.pixel_format == Attributes::PixelFormat::kGrayscale) {
    auto* gray = outputs.Make(kImage, kUint8, Shape{image.shape()[0], image.shape()[1], 1}).as<uint8_t>();
    // The weights of ITU-R BT.601, in 16 bits.
    for (size_t at = 0; at < pixels.size(); at += 3)
      *gray++ = (pixels[at] * 19595 + pixels[at + 1] * 38470 + pixels[at + 2] * 7471 + 32768) >> 16;
    return;
  }
  if (attributes.pixel_format == Attributes::PixelFormat::kBgr) {
    for (size_t at = 0; at < pixels.size(); at += 3) std::swap(pixels[at], pixels[at + 2]);
  }
  outputs.Return(kImage, std::move(image));
}

}  // namespace opweave::ops
