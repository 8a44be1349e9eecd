name: ImageDecoder
domain: ai.onnx
since: 20
doc: >-
  Decodes a BMP, JPEG, JPEG 2000, PNG, PNM, TIFF or WebP file to [height, width, channels]. A file that cannot be decoded
  gives an image without pixels.
inputs: {encoded_stream: uint8}
outputs: {image: uint8}
attributes:
  pixel_format: {type: string, choices: [RGB, BGR, Grayscale], default: RGB}
handwritten: true
examples:
  - doc: A PPM file of one pixel.
    attributes: {pixel_format: BGR}
    inputs: {encoded_stream: [80, 54, 32, 49, 32, 49, 32, 50, 53, 53, 10, 200, 100, 0]}
    outputs: {image: [[[0, 100, 200]]]}
