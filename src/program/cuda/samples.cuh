/* Calls that look around in a tensor, an element of the result at a time. Their windows are
 * constants, so the divisions and most of the tests are compiled away. */

PLA_INLINE float thinned(int row, int column, const Matrix &x) {
    float sum = 0;
#pragma unroll 16
    for (int r = 0; r < PLA_THINNING; r++)
        if (row * PLA_THINNING + r < x.rows)
            sum += x(row * PLA_THINNING + r, column);
    return sum;
}

/* The other side of a copy. `row` counts the pieces of all samples. */
PLA_INLINE float &copied(int row, int column, pla_spot spot, int pieces, int round,
                         const Matrix &other) {
    const int piece = row % pieces;
    return other(row / pieces * other.positions + spot.row + piece * spot.down + round * spot.tick,
                 spot.column + piece * spot.across + column);
}

/* An element of a tensor shaped `like`, among its planes. A weight's rows are [taps, inputs] and
 * its planes [inputs, taps]. */
PLA_INLINE float &in_planes(int row, int column, const Matrix &like, int taps,
                            const Matrix &planes) {
    const int positions = like.positions ? like.positions : like.rows;
    const int position = row % positions, inputs = positions / taps;
    return planes.at[((size_t)(row / positions) * like.columns + column) * positions +
                     position % inputs * taps + position / inputs];
}

/* ---- Windows ---- */

struct Spot {
    int sample, y, x, channel;
};

PLA_INLINE int tap_on(pla_slide slide, int place, int tap) {
    return place * slide.stride + tap * slide.dilation - slide.before;
}

PLA_INLINE bool is_inside(const pla_window &w, Spot at) {
    return (unsigned)at.y < (unsigned)w.down.size && (unsigned)at.x < (unsigned)w.across.size;
}

PLA_INLINE float &pixel(const pla_window &w, const Matrix &picture, Spot at) {
    const int position = at.y * w.across.size + at.x;
    return w.packed ? picture(at.sample, position * w.channels + at.channel)
                    : picture(at.sample * w.down.size * w.across.size + position, at.channel);
}

/* The inverse of `pixel`. */
PLA_INLINE Spot pixel_at(const pla_window &w, unsigned row, unsigned column) {
    const unsigned positions = w.down.size * w.across.size;
    const unsigned position = w.packed ? column / w.channels : row % positions;
    return {(int)(w.packed ? row : row / positions), (int)(position / w.across.size),
            (int)(position % w.across.size), (int)(w.packed ? column % w.channels : column)};
}

/* What tap (i, j) is on, when the window is at the place of that row. */
PLA_INLINE Spot under(const pla_window &w, unsigned row, int i, int j, int channel) {
    return {(int)(row / PLA_PLACES(w)), tap_on(w.down, row / w.across.places % w.down.places, i),
            tap_on(w.across, row % w.across.places, j), channel};
}

PLA_INLINE float unfolded(int row, unsigned column, const pla_window &w, const Matrix &picture) {
    const unsigned tap = column / w.channels;
    const Spot at = under(w, row, tap / w.across.taps, tap % w.across.taps, column % w.channels);
    return is_inside(w, at) ? pixel(w, picture, at) : 0;
}

PLA_INLINE float pooled(int row, int column, const pla_window &w, int pooling, const Matrix &x,
                        Optional move, Optional before, Scalar scale) {
    float result = pooling == PLA_POOL_SUM ? 0 : -0x1.fffffep127f, winner = 0;
    for (int i = 0; i < w.down.taps; i++)
        for (int j = 0; j < w.across.taps; j++) {
            const Spot at = under(w, row, i, j, column);
            if (!is_inside(w, at))
                continue;
            float value = pixel(w, x, at);
            if (pooling == PLA_POOL_CHANGE)
                value = (value - before(row, column)) + (move.present ? pixel(w, move, at) : 0);
            winner = value > result ? i * w.across.taps + j : winner;
            result =
                pooling == PLA_POOL_SUM ? result + scale.value * value : maximum(result, value);
        }
    return pooling == PLA_POOL_WINNER ? winner : result;
}

/* Calls visit(place, tap) wherever a tap is on that position. It tries the places that reach so
 * far, from the last. */
template <class Function> PLA_INLINE void taps_on(pla_slide slide, int position, Function visit) {
    const unsigned reach = position + slide.before, own = reach / slide.stride;
    const int most = (slide.taps - 1) * slide.dilation / slide.stride + 1;
    const int last = own < slide.places ? own : slide.places - 1;
    for (int back = 0; back < most && back < slide.places; back++) {
        const unsigned offset = reach - (last - back) * slide.stride;
        if (back <= last && offset % slide.dilation == 0 && offset / slide.dilation < slide.taps)
            visit(last - back, offset / slide.dilation);
    }
}

/* The sum of term(the row of a place, tap) over the taps that are on a pixel. */
template <class Function>
PLA_INLINE float over_taps_on(const pla_window &w, Spot at, Function term) {
    float sum = 0;
    taps_on(w.down, at.y, [&](int y, int i) {
        taps_on(w.across, at.x, [&](int x, int j) {
            sum +=
                term((at.sample * w.down.places + y) * w.across.places + x, i * w.across.taps + j);
        });
    });
    return sum;
}

PLA_INLINE float folded(int row, int column, const pla_window &w, const Matrix &rows) {
    const Spot at = pixel_at(w, row, column);
    return over_taps_on(
        w, at, [&](int place, int tap) { return rows(place, tap * w.channels + at.channel); });
}

PLA_INLINE float unpooled(int row, int column, const pla_window &w, const Matrix &errors,
                          Optional winners, Scalar scale) {
    const Spot at = pixel_at(w, row, column);
    return over_taps_on(w, at, [&](int place, int tap) {
        const float share = scale.value * errors(place, at.channel);
        return !winners.present || winners(place, at.channel) == tap ? share : 0;
    });
}
