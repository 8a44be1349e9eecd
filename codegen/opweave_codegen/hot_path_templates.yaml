# The handwritten templates that a spec may name instead of a formula. For each: the type of each input
# (T for a float), which of them are read on the host or may be left out, and the attributes that it reads.
swap_halves: {inputs: [T, int64], host: [1], optional: [1], attributes: [side]}
scatter_into_zeros: {inputs: [int64, int64, T], host: [0], optional: [], attributes: [reduction]}
transpose_cast: {inputs: [T], host: [], optional: [], attributes: []}
fill_triangles: {inputs: [int64, T], host: [0, 1], optional: [], attributes: []}
