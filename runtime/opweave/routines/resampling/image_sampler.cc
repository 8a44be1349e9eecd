#include "opweave/routines/resampling/image_sampler.h"

#include "opweave/base/error.h"
#include "opweave/base/strided_copy.h"
#include "opweave/routines/resampling/elements.h"
#include "opweave/routines/resampling/tap_table.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::Matrix;

constexpr int64_t kSampledChannels = 64;

/// For matrices of one type and any strides.
void CopySampledBlock(const Matrix& source, const Matrix& target, int64_t rows, int64_t columns) {
  const int64_t width = source.width;
  CopyAxis axes[] = {{rows, source.row_stride * width, target.row_stride * width},
                     {columns, source.column_stride * width, target.column_stride * width}};
  StridedCopy(source.data, target.data, width, axes);
}

}  // namespace

void CheckPixelCount(Dims shape) {
  if (ElementCount(shape.subspan(2)) > kMostPlaces)
    Fail("cannot sample an image of ", ShapeText(shape.subspan(2)), " pixels: the limit is ", kMostPlaces);
}

ImageSampler::ImageSampler(const ops::Context& context, const TensorView& x, double reads,
                           int64_t channels_at_once)
    : context_(context),
      computed_type_(InterpolatedType(x.element_type)),
      channels_(x.dims[1]),
      pixels_(ElementCount(x.shape().subspan(2))),
      // Moving an element costs about as much as gathering two.
      is_channels_last_(channels_at_once >= 8 && reads >= 2 * static_cast<double>(x.dims[0] * pixels_)),
      // With a multiple of 1 KiB, the pixels of a few channels would compete for a few sets of the cache.
      pixel_stride_(channels_ % 256 == 0 ? channels_ + 16 : channels_),
      images_(x) {
  if (is_channels_last_ || x.element_type != computed_type_) Copy(x);
}

void ImageSampler::Copy(const TensorView& x) {
  constexpr int64_t kBlock = 256;
  const int64_t shape[] = {x.dims[0], pixels_, is_channels_last_ ? pixel_stride_ : channels_};
  copy_ = context_.NewTensor(computed_type_, shape);
  images_ = copy_.view();
  const int64_t blocks = DivideUp(pixels_, kBlock);
  context_.TeamFor(images_).ForRanges(x.dims[0] * blocks, [&](int64_t begin, int64_t end) {
    const auto buffer = context_.Scratch<double>(kSampledChannels * kBlock);
    for (int64_t block = begin; block < end; ++block) {
      context_.CheckStop();
      const int64_t image = block / blocks;
      const int64_t left = block % blocks * kBlock;
      const int64_t count = std::min(kBlock, pixels_ - left);
      for (int64_t first = 0; first < channels_; first += kSampledChannels) {
        const int64_t channels = std::min(kSampledChannels, channels_ - first);
        Matrix source = Matrix(x.data, x.element_type, pixels_).From(image * channels_ + first, left);
        if (source.type != computed_type_) {
          const Matrix wide =
              is_channels_last_
                  ? Matrix(buffer.data(), computed_type_, kBlock)
                  : Matrix(images_.data, computed_type_, pixels_).From(image * channels_ + first, left);
          ConvertBlock(context_, source, wide, channels, count);
          source = wide;
        }
        if (!is_channels_last_) continue;
        const Matrix target(images_.data, computed_type_, pixel_stride_);
        CopySampledBlock(source.Transposed(), target.From(image * pixels_ + left, first), count, channels);
      }
    }
  });
}

void ImageSampler::Sample(const microkernels::TapFolds& folds, const microkernels::Taps& taps, int64_t image,
                          Interval channels, const Matrix& target) const {
  const Matrix source = is_channels_last_
                            ? Matrix(images_.data, computed_type_, 1, pixel_stride_).From(0, image * pixels_)
                            : Matrix(images_.data, computed_type_, pixels_).From(image * channels_);
  const void* source_end = images_.bytes() + images_.size() * source.width;
  const int64_t block_bytes = kSampledChannels * taps.outputs * source.width;
  const auto buffer = context_.Scratch<std::byte>(2 * block_bytes);
  const Matrix by_output(buffer.data(), computed_type_, 1, kSampledChannels);
  const Matrix unrounded(buffer.data() + block_bytes, computed_type_, taps.outputs);
  for (int64_t done = 0; done < channels.size(); done += kSampledChannels) {
    if (done > 0) context_.CheckStop();
    const int64_t lines = std::min(kSampledChannels, channels.size() - done);
    const Matrix result = target.type == computed_type_ ? target.From(done) : unrounded;
    if (is_channels_last_) {
      folds.across({taps, source.From(channels.begin + done), by_output, lines, source_end});
      CopySampledBlock(by_output, result, lines, taps.outputs);
    } else {
      folds.along({taps, source.From(channels.begin + done), result, lines, source_end});
    }
    if (target.type != computed_type_)
      ConvertBlock(context_, unrounded, target.From(done), lines, taps.outputs);
  }
}

}  // namespace opweave::routines
