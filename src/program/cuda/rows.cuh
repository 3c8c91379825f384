/* Calls in which a warp goes along a row. */

#define ALONG(c, matrix) for (int c = threadIdx.x % 32; c < (matrix).columns; c += 32)

PLA_INLINE int warp_row(unsigned block) {
    return block * PLA_BLOCK_WARPS + threadIdx.x / 32;
}

PLA_INLINE void totals_of_rows(unsigned block, const Matrix &in, const Matrix &out) {
    const int row = warp_row(block);
    if (row >= in.rows)
        return;
    float sum = 0;
    ALONG(c, in) sum += in(row, c);
    sum = lane_sum<32>(sum);
    ALONG(c, out) out(row, c) = sum;
}

PLA_INLINE void log_softmax_of_rows(unsigned block, const Matrix &in, const Matrix &out) {
    const int row = warp_row(block);
    if (row >= in.rows)
        return;
    float most = LOWEST, sum = 0;
    ALONG(c, in) most = maximum(most, in(row, c));
    most = lane_maximum<32>(most);
    ALONG(c, in) sum += exponential(in(row, c) - most);
    const float shift = logarithm(lane_sum<32>(sum));
    ALONG(c, in) out(row, c) = (in(row, c) - most) - shift;
}

/* An element's rank in its row, as one number: by its value, with NaN last, and then by its place.
 */
PLA_INLINE unsigned long long rank_of(float x, int column) {
    const float least = -0x1.fffffep127f;
    const unsigned bits = x == 0 ? 0 : __float_as_uint(maximum(x, least));
    return (unsigned long long)(bits >> 31 ? ~bits : bits | 1u << 31) << 32 | ~(unsigned)column;
}

PLA_INLINE void tops_of_rows(unsigned block, const Matrix &in, const Matrix &out, int count) {
    const int row = warp_row(block);
    if (row >= in.rows)
        return;
    unsigned long long last = ~0ull;
    for (int i = 0; i < count && i < in.columns; i++) {
        unsigned long long best = 0;
        ALONG(c, in) {
            const unsigned long long rank = rank_of(in(row, c), c);
            best = rank < last && rank > best ? rank : best;
        }
        UNROLL for (int bit = 1; bit < 32; bit *= 2) {
            const unsigned long long other = __shfl_xor_sync(~0u, best, bit);
            best = other > best ? other : best;
        }
        last = best;
    }
    ALONG(c, in) out(row, c) = rank_of(in(row, c), c) >= last;
}
